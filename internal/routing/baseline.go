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
	vectors *kernel.Panels // nil for a linear model
	order   []int32        // the classes; the earlier wins a tie
	pairOf  []int32        // for classes a and b, at a × classes + b
}

func newBaseline(m *model.Model) *baseline {
	classes := len(m.Classes)
	b := &baseline{Model: m, order: m.TieOrder}
	if m.Vectors.Rows > 0 {
		b.vectors = kernel.Pack(m.Vectors, nil)
	}
	if len(b.order) == 0 {
		b.order = kernel.Sequence(classes)
	}
	if m.Scheme == model.OneVsOneDAG {
		b.pairOf = make([]int32, classes*classes)
		for i, pair := range m.Pairs {
			b.pairOf[int(pair.Left)*classes+int(pair.Right)] = int32(i)
			b.pairOf[int(pair.Right)*classes+int(pair.Left)] = int32(i)
		}
	}
	return b
}

// voter answers with a baseline, one row at a time.
type voter struct {
	*baseline
	batch  kernel.Batch
	values [kernel.Group][]float32
	scores []float64 // by class
	ranked []Candidate

	chunk *chunk
	row   int
	err   error
}

func (b *baseline) newAnswerer() answerer {
	v := &voter{baseline: b, scores: make([]float64, len(b.Classes))}
	for r := range v.values {
		v.values[r] = make([]float32, kernel.Padded(b.Vectors.Rows))
	}
	return v
}

func (v *voter) answer(c *chunk) error {
	v.chunk = c
	for v.row = 0; v.row < c.x.Rows && v.err == nil; v.row++ {
		if v.row%kernel.Group == 0 && v.vectors != nil {
			v.batch.Reset()
			for r := range min(kernel.Group, c.x.Rows-v.row) {
				v.batch.Add(c.x.Row(v.row+r), v.values[r])
			}
			v.Kernel.Values(&v.batch, v.vectors, 0)
		}
		c.KernelValues += int64(v.Vectors.Rows)

		clear(v.scores)
		switch v.Scheme {
		case model.OneVsOneDAG:
			v.eliminate()
		case model.OneVsRest:
			v.softmax()
		default:
			v.vote()
		}
		c.record(v.row, v.rank())
	}
	return v.err
}

// decide returns a machine's decision value for the row.
func (v *voter) decide(m *model.Machine, leftClass, rightClass int32) float64 {
	f := m.Bias + kernel.Dot(v.chunk.x.Row(v.row)[:len(m.Weights)], m.Weights) +
		kernel.GatheredDot(v.values[v.row%kernel.Group], m.Vectors, m.Coefficients)
	v.chunk.Machines++
	if v.err == nil {
		v.err = v.chunk.check(v.row, f)
	}
	if v.chunk.Trace {
		step := Step{-1, leftClass, rightClass, f, 0, 1}
		if f > 0 {
			step.Left, step.Right = 1, 0
		}
		v.chunk.trace(v.row, step)
	}
	return f
}

// winner follows LIBSVM in giving f = 0 to the right.
func (v *voter) winner(pair *model.Pair) int32 {
	if v.decide(&pair.Machine, pair.Left, pair.Right) > 0 {
		return pair.Left
	}
	return pair.Right
}

// vote scores each class by its share of the votes.
func (v *voter) vote() {
	for i := range v.Pairs {
		v.scores[v.winner(&v.Pairs[i])]++
	}
	v.normalise(float64(len(v.Pairs)))
}

// eliminate walks the DAG: the first and last classes left meet, and one goes.
func (v *voter) eliminate() {
	left := v.order
	for len(left) > 1 {
		first, last := left[0], left[len(left)-1]
		if v.winner(&v.Pairs[v.pairOf[int(first)*len(v.order)+int(last)]]) == first {
			left = left[:len(left)-1]
		} else {
			left = left[1:]
		}
	}
	v.scores[left[0]] = 1
}

func (v *voter) softmax() {
	for class := range v.Machines {
		v.scores[class] = v.decide(&v.Machines[class], int32(class), -1)
	}
	var total float64
	highest := slices.Max(v.scores)
	for class, f := range v.scores {
		v.scores[class] = math.Exp(f - highest)
		total += v.scores[class]
	}
	v.normalise(total)
}

func (v *voter) normalise(total float64) {
	for class := range v.scores {
		v.scores[class] /= total
	}
}

// rank lists the classes by score, and equal ones in the model's tie order.
func (v *voter) rank() []Candidate {
	v.ranked = v.ranked[:0]
	for _, class := range v.order {
		v.ranked = append(v.ranked, Candidate{class, v.scores[class]})
	}
	higher := func(a, b Candidate) int { return cmp.Compare(b.Membership, a.Membership) }
	if v.chunk.TopK == 1 {
		v.ranked[0] = slices.MinFunc(v.ranked, higher)
	} else {
		slices.SortStableFunc(v.ranked, higher)
	}
	return v.ranked
}
