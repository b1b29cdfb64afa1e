package features

import (
	"fmt"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// wide encodes LIBSVM's rows without ever holding their zeros.
type wide struct {
	first     uint32 // the index of a dense row's first cell
	indices   []int32
	positions kernel.Positions
	reaches   []float32
	scaled    bool
}

// WideSchema is the schema of a linear model that takes the values at some rising
// LIBSVM indices as they are.
func WideSchema(indices []int32) (*Schema, error) {
	return SchemaFromProto(&modelv1.Schema{Wide: &modelv1.WideFeatures{IndexSteps: kernel.Steps(indices)}})
}

// newWide returns nil if the features are absent or not sound.
func newWide(stored *modelv1.WideFeatures) *wide {
	indices, ok := kernel.FromSteps(stored.GetIndexSteps(), table.MaxIndex+1)
	reaches := stored.GetReaches()
	if !ok || len(indices) == 0 || len(reaches) != len(indices) && (len(reaches) > 0 || stored.GetScaled()) ||
		slices.ContainsFunc(reaches, func(reach float32) bool { return !(reach > 0 && reach <= maxScaled) }) {
		return nil
	}
	return &wide{uint32(min(1, indices[0])), indices, kernel.NewPositions(indices), reaches, stored.GetScaled()}
}

// WideFeatures returns the number of LIBSVM indices that a model of wide rows
// spans, or 0 for another model.
func (s *Schema) WideFeatures() int {
	if s.wide == nil {
		return 0
	}
	return int(s.wide.indices[len(s.wide.indices)-1]) + 1 - int(s.wide.first)
}

// staysSparse reports whether sparse rows of this width are to be kept so.
// tooLarge is the refusal of their dense form, if any.
func (c *Columns) staysSparse(width int, tooLarge error) bool {
	const leastWidth, mostFilled = 1000, 0.1
	o, t := c.options, c.table
	if tooLarge == nil && c.limits.Bytes == 0 { // no limit is no reason to fill the memory
		tooLarge = table.DefaultLimits().CheckSize(t.Rows, width)
	}
	if !allowsLinear(o) || tooLarge != nil {
		return allowsLinear(o)
	}
	if width < leastWidth || float64(len(t.Sparse.Values)) >= mostFilled*float64(t.Rows)*float64(width) || slices.ContainsFunc(t.Sparse.Values, math.IsNaN) {
		return false
	}
	impliesRBF := o.GetKernel() == modelv1.Kernel_KERNEL_UNSPECIFIED &&
		(o.GetCost() > 0 || len(o.GetTune().GetCosts()) > 0 || o.GetTune().GetSearch() == modelv1.TuneSearch_TUNE_SEARCH_FULL)
	if impliesRBF {
		c.findings = append(c.findings, &modelv1.Finding{Kind: "mostly_zeros", Option: "kernel", Message: fmt.Sprintf(
			"the %d features are mostly zeros, but a cost or a full search without a kernel means RBF, which holds them densely: linear is far quicker", width)})
	}
	return !impliesRBF
}

// surveyWide lists the indices in use, each with its greatest magnitude.
func (c *Columns) surveyWide(last int) error {
	if last > table.MaxIndex {
		return problem.Limit.Errorf("the data has the index %d, over the limit of %d", last, table.MaxIndex)
	}
	if c.options.GetGroupColumn() != "" {
		return problem.Invalid.Errorf("%v names a column, and sparse rows have none", problem.Option("group"))
	}
	reaches := make([]float32, last+1)
	for i := range c.table.Rows {
		indices, values := c.table.Sparse.Row(i)
		for k, index := range indices {
			if !(math.Abs(values[k]) <= maxScaled) {
				return entryError(i, index, fmt.Sprintf("the value is missing (NaN) or past ±%g, the limit for wide sparse rows", maxScaled))
			}
			if size := float32(math.Abs(values[k])); size > reaches[index] {
				reaches[index] = size
			}
		}
	}
	var used kernel.Vector
	for index, reach := range reaches {
		used.Append(int32(index), reach)
	}
	if len(used.Columns) == 0 {
		return problem.Invalid.Errorf("the rows have no features")
	}
	c.wide = &modelv1.WideFeatures{IndexSteps: kernel.Steps(used.Columns), Reaches: used.Values}
	return nil
}

// fitWide keeps zeros as zeros, so every scale but none divides by the greatest magnitude.
func (c *Columns) fitWide(scale modelv1.Scale) (*Schema, error) {
	return SchemaFromProto(&modelv1.Schema{Wide: &modelv1.WideFeatures{
		IndexSteps: c.wide.GetIndexSteps(), Reaches: c.wide.GetReaches(), Scaled: scale != modelv1.Scale_SCALE_NONE,
	}})
}

// checkWide accepts sparse rows, and dense rows of numbers that span the indices.
func (s *Schema) checkWide(t *table.Table) error {
	if t.Sparse == nil && (len(t.Columns) < s.WideFeatures() || slices.ContainsFunc(t.Columns, func(c table.Column) bool { return c.Text })) {
		return problem.Invalid.Errorf("the model takes sparse rows, or rows of %d numbers", s.WideFeatures())
	}
	return nil
}

// entries counts the values of a row that are not zero.
type entries struct{ all, known, far int }

// append adds row i's values at known indices to out.
func (w *wide) append(t *table.Table, i int, out *kernel.Vector, v *verdict) {
	var count entries
	if t.Sparse != nil {
		indices, values := t.Sparse.Row(i)
		for k, index := range indices {
			w.appendEntry(index, values[k], out, &count, v)
		}
	} else {
		for j, value := range t.Row(i) {
			w.appendEntry(w.first+uint32(j), value, out, &count, v)
		}
	}
	// Training saw a rare feature too seldom to know its range, so one value proves nothing.
	if count.all > 0 && count.known == 0 {
		v.noteEntry(0, unknownIndices)
	} else if 2*count.far > count.known {
		v.noteEntry(0, farLarger)
	}
}

func (w *wide) appendEntry(index uint32, value float64, out *kernel.Vector, count *entries, v *verdict) {
	const farReaches = 3
	if value == 0 {
		return
	}
	count.all++
	switch column := w.positions.Of(index); {
	case !isFinite(value):
		v.noteEntry(index, refusedEntry)
	case index < w.first:
		v.noteEntry(index, offByOne)
	case column >= 0:
		count.known++
		if len(w.reaches) > 0 && math.Abs(value) > farReaches*float64(w.reaches[column]) {
			count.far++
		}
		if w.scaled {
			value /= float64(w.reaches[column])
		}
		if math.Abs(value) > maxScaled {
			value = math.Copysign(maxScaled, value)
		}
		out.Append(column, float32(value))
	}
}
