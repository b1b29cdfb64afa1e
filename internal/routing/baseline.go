package routing

import (
	"cmp"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
)

// baseline is a one-vs-one or one-vs-rest model. Its machines share most of
// their support vectors, so a row's kernel values are computed once for all.
type baseline struct {
	*model.Model
	vectors   *kernel.Panels // nil for a linear model
	machines  []classMachine
	order     []int32 // the classes; the earlier wins a tie
	machineOf []int32 // for classes a and b, at a × classes + b
}

// classMachine is a machine that sets one class against another, or against the rest (-1).
type classMachine struct {
	*model.Machine
	left, right int32
	terms       kernel.Combination
	sparse      *kernel.Weights
}

func newBaseline(m *model.Model) *baseline {
	classes := len(m.Classes)
	b := &baseline{Model: m, order: m.TieOrder}
	if m.Centres.Rows > 0 && m.Float64 == nil {
		b.vectors = kernel.Pack(m.Kernel, m.Centres, nil)
	}
	if len(b.order) == 0 {
		b.order = kernel.Sequence(classes)
	}
	for class := range m.Machines {
		b.addMachine(&m.Machines[class], int32(class), -1)
	}
	for i, pair := range m.Pairs {
		b.addMachine(&m.Pairs[i].Machine, pair.Left, pair.Right)
	}
	if m.Scheme != model.OneVsRest {
		b.machineOf = make([]int32, classes*classes)
		for i, d := range b.machines {
			b.machineOf[int(d.left)*classes+int(d.right)] = int32(i)
			b.machineOf[int(d.right)*classes+int(d.left)] = int32(i)
		}
	}
	return b
}

func (b *baseline) addMachine(m *model.Machine, left, right int32) {
	b.machines = append(b.machines, classMachine{m, left, right, kernel.NewCombination(m.Centres, m.Coefficients), sparseWeights(b.Model, m)})
}

// voter answers with a baseline, a few rows at a time, so that each machine's
// coefficients are fetched from memory once for all of them.
type voter struct {
	*baseline
	batch  kernel.Batch
	rows   [2 * kernel.Group]rowState
	ranked []Candidate

	chunk *chunk
	err   error
}

// rowState is the state of one row.
type rowState struct {
	row     int
	values  []float32 // of the kernel, by support vector
	exact   []float64 // for a model in float64: the row, and then those values
	scores  []float64 // by class
	margins []float64 // by class: the sum of its decision values, if they settle ties
}

func (b *baseline) newAnswerer() answerer {
	v := &voter{baseline: b}
	for i := range v.rows {
		v.rows[i] = rowState{values: make([]float32, kernel.Padded(b.Centres.Rows)), scores: make([]float64, len(b.Classes))}
		v.rows[i].margins = make([]float64, len(b.Classes))
	}
	return v
}

func (v *voter) answer(c *chunk) error {
	v.chunk = c
	for first := 0; first < c.x.Rows && v.err == nil; first += len(v.rows) {
		rows := v.open(first)
		switch v.Scheme {
		case model.OneVsOneDAG:
			v.eliminate(rows)
		case model.OneVsRest:
			v.softmax(rows)
		default:
			v.vote(rows)
		}
		for _, b := range rows {
			c.record(b.row, v.rank(&b))
			if c.Probabilities {
				v.probabilities(&b)
			}
		}
	}
	return v.err
}

// open returns the rows from first on, with their kernel values.
func (v *voter) open(first int) []rowState {
	rows := v.rows[:min(len(v.rows), v.chunk.x.Rows-first)]
	for i := range rows {
		rows[i].row = first + i
		clear(rows[i].scores)
		clear(rows[i].margins)
		if v.Float64 != nil {
			v.openFloat64(&rows[i])
		}
	}
	if v.vectors != nil {
		v.Kernel.Fill(&v.batch, v.vectors, 0, len(rows), func(i int) (x, out []float32) { return v.chunk.x.Row(first + i), rows[i].values })
	}
	v.chunk.KernelValues += int64(len(rows) * v.Centres.Rows)
	return rows
}

// decision returns a machine's decision value for a row.
func (v *voter) decision(d *classMachine, b *rowState) float64 {
	f := d.Bias + d.terms.Of(b.values)
	switch {
	case v.Float64 != nil:
		f = d.Decision(b.exact[:v.Centres.Width], b.exact[v.Centres.Width:])
	case d.sparse != nil:
		f += d.sparse.Dot(v.chunk.x.Sparse[b.row])
	case d.Weights != nil:
		f += kernel.Dot(v.chunk.x.Row(b.row), d.Weights)
	}
	if !finite(f) && v.err == nil {
		v.err = v.chunk.overflow(b.row)
	}
	return f
}

// decide is decision for a machine that counts toward the label.
func (v *voter) decide(d *classMachine, b *rowState) float64 {
	f := v.decision(d, b)
	v.chunk.Machines++
	if v.chunk.Trace {
		step := Step{-1, d.left, d.right, f, 0, 1}
		if f > 0 {
			step.Left, step.Right = 1, 0
		}
		v.chunk.trace(b.row, step)
	}
	return f
}

// winner follows LIBSVM in giving f = 0 to the right.
func (v *voter) winner(d *classMachine, b *rowState) int32 {
	winner, left, f := d.right, d.left, v.decide(d, b)
	if v.TiesByDecision {
		b.margins[d.left] += f
		b.margins[d.right] -= f
	}
	if f > 0 {
		winner = left
	}
	return winner
}

// vote scores each class by its share of the votes.
func (v *voter) vote(rows []rowState) {
	if len(v.Classes) >= manyClasses && v.chunk.TopK == 1 && !v.chunk.Trace {
		for r := range rows {
			v.voteForWinner(&rows[r])
		}
		return
	}
	for i := range v.machines {
		for r := range rows {
			rows[r].scores[v.winner(&v.machines[i], &rows[r])]++
		}
	}
	for _, b := range rows {
		normalise(b.scores)
	}
}

// eliminate walks the DAG: the first and last classes left meet, and one goes.
func (v *voter) eliminate(rows []rowState) {
	for r := range rows {
		left := v.order
		for len(left) > 1 {
			first, last := left[0], left[len(left)-1]
			if v.winner(&v.machines[v.machineOf[int(first)*len(v.order)+int(last)]], &rows[r]) == first {
				left = left[:len(left)-1]
			} else {
				left = left[1:]
			}
		}
		rows[r].scores[left[0]] = 1
	}
}

func (v *voter) softmax(rows []rowState) {
	for class := range v.machines {
		for r := range rows {
			rows[r].scores[class] = v.decide(&v.machines[class], &rows[r])
		}
	}
	for _, b := range rows {
		highest := slices.Max(b.scores)
		for class, f := range b.scores {
			b.scores[class] = math.Exp(f - highest)
		}
		normalise(b.scores)
	}
}

func normalise(scores []float64) {
	var total float64
	for _, score := range scores {
		total += score
	}
	for class := range scores {
		scores[class] /= total
	}
}

// rank lists the classes by score, and equal ones by margin and then in the model's tie order.
func (v *voter) rank(row *rowState) []Candidate {
	v.ranked = v.ranked[:0]
	for _, class := range v.order {
		v.ranked = append(v.ranked, Candidate{class, row.scores[class]})
	}
	higher := func(a, b Candidate) int {
		if a.Membership == b.Membership {
			return cmp.Compare(row.margins[b.Class], row.margins[a.Class])
		}
		return cmp.Compare(b.Membership, a.Membership)
	}
	if v.chunk.TopK == 1 {
		v.ranked[0] = slices.MinFunc(v.ranked, higher)
	} else {
		slices.SortStableFunc(v.ranked, higher)
	}
	return v.ranked
}
