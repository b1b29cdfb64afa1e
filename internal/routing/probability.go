package routing

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
)

// Threshold makes a class the answer exactly when it is at least this probable.
type Threshold struct {
	Class       int32
	Probability float64
}

// ErrUncalibrated refuses probabilities and thresholds from a model that has none.
var ErrUncalibrated = problem.Conflict.Errorf(
	"the model gives no probabilities, since it was not cross-validated: train it again with %v", problem.Option("calibrate"))

// surest bounds log odds, so that neither side's probability rounds to 0 or 1.
const surest = 36

// odds returns the odds of a machine's left side at decision value f.
func (c *chunk) odds(machine int, f float64) float64 {
	logOdds := c.model.Calibration.Slopes[machine]*f + c.model.Calibration.Offsets[machine]
	return math.Exp(min(max(logOdds, -surest), surest))
}

func (c *chunk) probabilitiesOf(row int) []float64 {
	classes := len(c.model.Classes)
	return c.result.Probabilities[(c.first+row)*classes:][:classes]
}

// reconcile makes a row's label and probabilities agree. Memberships and
// probabilities can order two close classes differently: then the two share
// their probability, and the label gets slightly more than half.
func (c *chunk) reconcile(row int) {
	p, label := c.probabilitiesOf(row), c.result.Class[c.first+row]
	if !c.model.Calibration.Leaning {
		const lead = 1e-5
		for rival := floats.MaxIdx(p); rival != int(label); rival = floats.MaxIdx(p) {
			mean := (p[label] + p[rival]) / 2
			p[label], p[rival] = mean*(1+lead), mean*(1-lead)
		}
	}
	if moved := thresholded(p, label, c.Thresholds); moved != label {
		c.relabel(c.first+row, Candidate{moved, p[moved]})
	}
}

// thresholded returns the likeliest class that reaches its threshold. Failing
// that, it returns the label or, if that fell short, the likeliest class with no threshold.
func thresholded(p []float64, label int32, thresholds []Threshold) int32 {
	best := int32(-1)
	consider := func(class int32) {
		if best < 0 || p[class] > p[best] {
			best = class
		}
	}
	hasThreshold := func(class int32) bool {
		return slices.ContainsFunc(thresholds, func(t Threshold) bool { return t.Class == class })
	}
	for _, t := range thresholds {
		if p[t.Class] >= t.Probability {
			consider(t.Class)
		}
	}
	if best < 0 && hasThreshold(label) {
		for class := range int32(len(p)) {
			if !hasThreshold(class) {
				consider(class)
			}
		}
	}
	if best < 0 {
		return label
	}
	return best
}

// relabel changes a row's answer. The old one becomes the first runner-up.
func (c *chunk) relabel(row int, answer Candidate) {
	r := c.result
	if c.TopK > 1 {
		others := slices.Insert(r.RunnersUp[row], 0, Candidate{r.Class[row], r.Membership[row]})
		others = slices.DeleteFunc(others, func(other Candidate) bool { return other.Class == answer.Class })
		r.RunnersUp[row] = others[:min(len(others), c.TopK-1)]
	}
	r.Class[row], r.Membership[row] = answer.Class, answer.Membership
}

// spread is the scratch space in which a walker passes probability down the tree.
type spread struct {
	decisions []float64 // by node and then row; NaN where the search did not go
	rows      []int32
}

func (s *spread) forget(size int) {
	s.decisions = slices.Grow(s.decisions[:0], size)[:size]
	for i := range s.decisions {
		s.decisions[i] = math.NaN()
	}
}

// remember keeps the decision values that a node just gave these rows.
func (w *walker) remember(c *chunk, node int32, rows []int32) {
	for i, row := range rows {
		w.spread.decisions[int(node)*c.x.Rows+int(row)] = w.decisions[i]
	}
}

// A node splits a negligible probability evenly, without evaluating its machine.
const negligible = 1e-4

// probabilities gives each class the product of the probabilities on its path.
// A subtree's probability waits at its first class until its node divides it.
func (w *walker) probabilities(c *chunk) error {
	for row := range c.x.Rows {
		c.probabilitiesOf(row)[w.branchTo(0).firstClass] = 1
	}
	for i, n := range w.nodes {
		first := min(n.left.firstClass, n.right.firstClass)
		decisions, rows := w.spread.decisions[i*c.x.Rows:][:c.x.Rows], w.spread.rows[:0]
		for row, f := range decisions {
			if math.IsNaN(f) && c.probabilitiesOf(row)[first] > negligible {
				rows = append(rows, int32(row))
			}
		}
		if err := w.decide(c, int32(i), rows); err != nil {
			return err
		}
		w.remember(c, int32(i), rows)
		w.spread.rows = rows
		for row, f := range decisions {
			p, odds := c.probabilitiesOf(row), 1.0
			if p[first] > negligible {
				odds = c.odds(i, f)
			}
			right := p[first] / (1 + odds)
			p[n.left.firstClass], p[n.right.firstClass] = right*odds, right
		}
	}
	for row := range c.x.Rows {
		w.shareByRunoff(c, row)
		c.reconcile(row)
	}
	return nil
}

// shareByRunoff divides the joint probability of a row's runoff between its two
// classes, at the geometric mean of the tree's odds and the pair's.
func (w *walker) shareByRunoff(c *chunk, row int) {
	s, p := &w.searches[row], c.probabilitiesOf(row)
	if s.settledBy < 0 {
		return
	}
	pair := &w.pairs[s.settledBy]
	left := math.Sqrt(p[pair.Left] * c.odds(len(w.nodes)+s.settledBy, s.settledAt))
	right := math.Sqrt(p[pair.Right])
	if joint := p[pair.Left] + p[pair.Right]; joint > 0 {
		p[pair.Left], p[pair.Right] = joint*left/(left+right), joint*right/(left+right)
	}
}

// probabilities couples a baseline's machines: the odds against a class are the sum
// of the odds against it in each of them. See Price, Knerr, Personnaz and Dreyfus,
// "Pairwise neural network classifiers with probabilistic outputs" (1994).
func (v *voter) probabilities(row *rowState) {
	p := v.chunk.probabilitiesOf(row.row)
	for i := range v.machines {
		m := &v.machines[i]
		odds := v.chunk.odds(i, v.decision(m, row))
		p[m.left] += 1 / odds
		if v.Scheme != model.OneVsRest {
			p[m.right] += odds
		}
	}
	if v.err != nil {
		return
	}
	for class, against := range p {
		p[class] = 1 / (1 + against)
	}
	normalise(p)
	v.chunk.reconcile(row.row)
}
