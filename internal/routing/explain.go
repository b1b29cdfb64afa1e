package routing

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// MaxReasons bounds Options.Explain.
const MaxReasons = 100

// Reason is a column that bore on a row's label.
type Reason struct {
	Column string
	Word   string // in a column of free text
	// Push is how far the decision values on the way to the label would fall, in
	// sum, if the column held other rows' values. Under 0 it spoke against the label.
	Push float64
}

// explain gives each answered row its o.Explain strongest reasons.
func (c *Classifier) explain(ctx context.Context, t *table.Table, result *Result, o Options) error {
	if o.Explain < 0 || o.Explain > MaxReasons {
		return problem.Invalid.Errorf("%v is %d; it must be from 0 to %d", problem.Option("explain"), o.Explain, MaxReasons)
	}
	const partRows = 16
	result.Reasons = make([][]Reason, t.Rows)
	encoder, err := c.model.Schema.Bind(t)
	if err != nil {
		return err
	}
	parts := (t.Rows + partRows - 1) / partRows
	return o.Budget.For(ctx, parts, parts, func(_, part int) error {
		e, ok := c.explainers.Get().(*Explainer)
		if !ok {
			e = NewExplainer(c.model)
		}
		defer c.explainers.Put(e)
		first := part * partRows
		x, err := encoder.Rows(first, min(first+partRows, t.Rows), &e.scratch, nil)
		if err != nil {
			return err
		}
		for i := range x.Rows {
			class, reasons := result.Class[first+i], &result.Reasons[first+i]
			if x.Sparse != nil {
				*reasons = strongest(e.sparseReasons(encoder, first+i, x.Sparse[i], class), o.Explain, func(r Reason) float64 { return r.Push })
				continue
			}
			pushes := e.typicalPushes(x.Slice(i, i+1), class, c.typical(), &c.blends()[class], o.Explain)
			for _, push := range strongest(pushes, o.Explain, func(p Push) float64 { return p.Size }) {
				*reasons = append(*reasons, Reason{Column: c.model.Schema.Name(int(push.Feature)), Push: push.Size})
			}
		}
		return nil
	})
}

// strongest returns the count items that push most, in that order. The earlier wins a tie.
func strongest[T Reason | Push](all []T, count int, push func(T) float64) []T {
	best := make([]T, 0, count+1)
	for _, item := range all {
		at := len(best)
		for at > 0 && push(item) > push(best[at-1]) {
			at--
		}
		if at < count {
			best = slices.Insert(best, at, item)[:min(len(best)+1, count)]
		}
	}
	return best
}

// Push is a Reason before it has a name.
type Push struct {
	Feature int32
	Size    float64
}

// Explainer measures what a row's features do to its decision values, by putting
// other values in their place. See Robnik-Šikonja and Kononenko, "Explaining
// classifications for individual instances" (2008). It is for one goroutine.
type Explainer struct {
	model    *model.Model
	features []encodedFeature
	last     path          // the one that was last asked for
	panels   kernel.Panels // of that path

	scratch   features.Scratch
	batch     kernel.Batch
	factors   kernel.FactorScratch
	changed   []float32
	decisions []float64
}

// encodedFeature is a source column and the columns that encode it.
type encodedFeature struct {
	feature int32
	columns []int32
}

func encodedFeatures(m *model.Model) (all []encodedFeature) {
	position := map[int32]int{}
	for column, feature := range m.Schema.Sources() {
		if _, known := position[feature]; !known && feature >= 0 {
			position[feature], all = len(all), append(all, encodedFeature{feature: feature})
		}
		if at, known := position[feature]; known {
			all[at].columns = append(all[at].columns, int32(column))
		}
	}
	return all
}

// NewExplainer returns an explainer of a model that has a schema.
func NewExplainer(m *model.Model) *Explainer {
	return &Explainer{model: m, features: encodedFeatures(m), last: path{class: -1}}
}

// typicalPushes is Pushes against rows that are the same in every call.
func (e *Explainer) typicalPushes(x kernel.Matrix, class int32, typical kernel.Matrix, b *lazyBlend, wanted int) []Push {
	b.once.Do(func() { b.blend = e.newBlend(pathTo(e.model, class), typical) })
	if b.blend == nil {
		return e.Pushes(x, class, typical, wanted)
	}
	return e.blendedPushes(b.blend, x.Row(0))
}

// Pushes compares the one row of x with itself when a feature has the values of
// the others' rows instead. A wide row's features are tried in groups, and only
// the strongest groups are split, so some are left out, but at least wanted remain.
func (e *Explainer) Pushes(x kernel.Matrix, class int32, others kernel.Matrix, wanted int) []Push {
	if x.Sparse != nil {
		return e.sparsePushes(x.Sparse[0], class, others.Sparse)
	}
	if e.last.class != class {
		e.last = pathTo(e.model, class)
		e.last.expansion.Pack(&e.panels)
	}
	const leastKept, splitInto = 16, 8
	candidates, kept := e.features, max(wanted, leastKept)
	if differing := differingFeatures(e.features, x.Row(0), others); len(differing) >= wanted {
		candidates = differing
	}
	for {
		groups := make([][]encodedFeature, min(len(candidates), kept*splitInto))
		for g := range groups {
			groups[g] = candidates[g*len(candidates)/len(groups) : (g+1)*len(candidates)/len(groups)]
		}
		pushes := e.pushGroups(e.last, x.Row(0), others, groups)
		if len(groups) == len(candidates) {
			for g := range pushes {
				pushes[g].Feature = candidates[g].feature
			}
			return pushes
		}
		slices.SortStableFunc(pushes, func(a, b Push) int { return cmp.Compare(math.Abs(b.Size), math.Abs(a.Size)) })
		candidates = nil
		for _, strong := range pushes[:kept] {
			candidates = append(candidates, groups[strong.Feature]...)
		}
	}
}

// differingFeatures leaves out those that can push nothing, as the others have the row's value.
func differingFeatures(all []encodedFeature, row []float32, others kernel.Matrix) []encodedFeature {
	return slices.DeleteFunc(slices.Clone(all), func(f encodedFeature) bool {
		for other := range others.Rows {
			if slices.ContainsFunc(f.columns, func(column int32) bool { return others.Row(other)[column] != row[column] }) {
				return false
			}
		}
		return true
	})
}

// pushGroups returns a Push for each group, with its index as the Feature.
func (e *Explainer) pushGroups(toward path, row []float32, others kernel.Matrix, groups [][]encodedFeature) []Push {
	const floatsAtOnce = 1 << 18
	pushes := make([]Push, 0, len(groups))
	for some := range slices.Chunk(groups, max(1, floatsAtOnce/len(others.Data))) {
		e.changed = append(e.changed[:0], row...)
		for _, group := range some {
			for other := range others.Rows {
				e.changed = append(e.changed, row...)
				replace(e.changed[len(e.changed)-len(row):], others.Row(other), group)
			}
		}
		x := kernel.Matrix{Rows: 1 + len(some)*others.Rows, Width: len(row), Data: e.changed}
		e.decisions = slices.Grow(e.decisions[:0], x.Rows)[:x.Rows]
		toward.decide(&e.batch, x, e.decisions)
		for changed := range slices.Chunk(e.decisions[1:], others.Rows) {
			push := Push{Feature: int32(len(pushes))}
			for _, f := range changed {
				if fall := e.decisions[0] - f; finite(fall) {
					push.Size += fall / float64(others.Rows)
				}
			}
			pushes = append(pushes, push)
		}
	}
	return pushes
}

func replace(row, other []float32, group []encodedFeature) {
	for _, feature := range group {
		for _, column := range feature.columns {
			row[column] = other[column]
		}
	}
}

// typicalRows returns rows in which each feature has its values from the middle
// of each quarter of the centres. A model without centres gets a row of zeros.
func typicalRows(m *model.Model) kernel.Matrix {
	const quarters, sampled = 4, 64
	if m.Centres.Rows == 0 {
		return kernel.NewMatrix(1, m.Schema.Width())
	}
	sample := make([][]float32, min(m.Centres.Rows, sampled))
	for i := range sample {
		sample[i] = m.Centres.Row(i * m.Centres.Rows / len(sample))
	}
	typical := kernel.NewMatrix(quarters, m.Centres.Width)
	for _, feature := range encodedFeatures(m) {
		slices.SortFunc(sample, func(a, b []float32) (order int) {
			for i := 0; i < len(feature.columns) && order == 0; i++ {
				order = cmp.Compare(a[feature.columns[i]], b[feature.columns[i]])
			}
			return order
		})
		for q := range quarters {
			replace(typical.Row(q), sample[(2*q+1)*len(sample)/(2*quarters)], []encodedFeature{feature})
		}
	}
	return typical
}
