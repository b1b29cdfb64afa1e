package routing

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
)

// sample draws models and rows from a seed.
type sample struct {
	*rand.Rand
	width int
	// coarse makes linear machines on a grid of halves, where ties are common.
	coarse bool
}

func forEachSample(t *testing.T, test func(t *testing.T, s sample)) {
	t.Helper()
	for seed := range uint64(60) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			test(t, sample{random, 1 + random.IntN(5), seed%2 == 0})
		})
	}
}

func (s sample) number() float64 {
	if s.coarse {
		return float64(s.IntN(3)-1) / 2
	}
	return 2*s.Float64() - 1
}

func (s sample) matrix(rows int) kernel.Matrix {
	m := kernel.NewMatrix(rows, s.width)
	for i := range m.Data {
		m.Data[i] = float32(s.number())
	}
	return m
}

func (s sample) machine(m *model.Model) model.Machine {
	machine := model.Machine{Bias: s.number()}
	if s.coarse {
		for range s.width {
			machine.Weights = append(machine.Weights, 2*s.number())
		}
		return machine
	}
	for _, vector := range s.Perm(m.Centres.Rows)[:1+s.IntN(m.Centres.Rows)] {
		machine.Centres, machine.Coefficients = append(machine.Centres, int32(vector)), append(machine.Coefficients, s.number()/2)
	}
	return machine
}

func (s sample) subtree(m *model.Model, classes []int) model.Child {
	if len(classes) == 1 {
		return model.Leaf(int32(classes[0]))
	}
	node, cut := len(m.Tree), 1+s.IntN(len(classes)-1)
	m.Tree, m.Machines = append(m.Tree, model.Split{}), append(m.Machines, s.machine(m))
	split := model.Split{Left: s.subtree(m, classes[:cut]), Right: s.subtree(m, classes[cut:])}
	m.Tree[node] = split
	return model.Child(node)
}

// model gives a tree runoff machines for the given share of its pairs.
func (s sample) model(scheme model.Scheme, pairShare float64) *model.Model {
	classes := 2 + s.IntN(10)
	m := &model.Model{Scheme: scheme, Classes: make([]string, classes), Kernel: kernel.Params{Gamma: 1}, Centres: s.matrix(80)}
	if scheme == model.Tree {
		s.subtree(m, s.Perm(classes))
	}
	for a := range int32(classes) {
		if scheme == model.OneVsRest {
			m.Machines = append(m.Machines, s.machine(m))
			continue
		}
		for b := a + 1; b < int32(classes); b++ {
			if scheme != model.Tree || s.Float64() < pairShare {
				m.Pairs = append(m.Pairs, model.Pair{Left: a, Right: b, Machine: s.machine(m)})
			}
		}
	}
	return m
}

func (s sample) options(m *model.Model) Options {
	return Options{Rule: Rule(s.IntN(3)), Band: float64(1+s.IntN(4)) / 2, TopK: 1 + s.IntN(len(m.Classes))}
}

func classify(t *testing.T, c *Classifier, x kernel.Matrix, o Options) *Result {
	t.Helper()
	result, err := c.ClassifyScaled(t.Context(), x, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (r *Result) ranking(row int) []Candidate {
	best := []Candidate{{r.Class[row], r.Membership[row]}}
	if r.RunnersUp == nil {
		return best
	}
	return append(best, r.RunnersUp[row]...)
}

// fullWalk visits every node, ranks every leaf and then holds the runoff.
func fullWalk(m *model.Model, x kernel.Matrix, row int32, o Options) []Candidate {
	machines := newTree(m).machines
	left := func(machine int) float64 {
		f := []float64{0}
		machines[machine].decide(new(kernel.Batch), x, []int32{row}, f)
		return o.Rule.left(f[0] / o.Band)
	}
	var leaves []Candidate
	var descend func(c model.Child, membership float64)
	descend = func(c model.Child, membership float64) {
		if c.IsLeaf() {
			leaves = append(leaves, Candidate{c.Class(), membership})
			return
		}
		descend(m.Tree[c].Left, membership*left(int(c)))
		descend(m.Tree[c].Right, membership*(1-left(int(c))))
	}
	descend(0, 1)
	rank := func() {
		slices.SortFunc(leaves, func(a, b Candidate) int {
			return cmp.Or(cmp.Compare(b.Membership, a.Membership), cmp.Compare(a.Class, b.Class))
		})
	}
	rank()
	first, second := leaves[0], leaves[1]
	for i, pair := range m.Pairs {
		if second.Membership > 0.1*first.Membership && pair.Left == min(first.Class, second.Class) && pair.Right == max(first.Class, second.Class) {
			joint, share := first.Membership+second.Membership, left(len(m.Tree)+i)
			leaves[0], leaves[1] = Candidate{pair.Left, joint * share}, Candidate{pair.Right, joint * (1 - share)}
			rank()
		}
	}
	return slices.DeleteFunc(leaves[:o.TopK], func(c Candidate) bool { return c.Membership == 0 })
}

func TestBestFirstEqualsTheFullWalk(t *testing.T) {
	forEachSample(t, func(t *testing.T, s sample) {
		for _, pairShare := range []float64{0, 0.5} {
			m, x := s.model(model.Tree, pairShare), s.matrix(20)
			for _, o := range []Options{s.options(m), {Band: 1, TopK: 1}, {Band: 1, TopK: 2}} {
				result := classify(t, New(m), x, o)
				for row := range x.Rows {
					if got, want := result.ranking(row), fullWalk(m, x, int32(row), o); !slices.Equal(got, want) {
						t.Fatalf("%+v, row %d: got %v, want %v", o, row, got, want)
					}
				}
			}
		}
	})
}

func TestMembershipsSumToOne(t *testing.T) {
	forEachSample(t, func(t *testing.T, s sample) {
		m, x := s.model(model.Scheme(max(s.IntN(6)-2, 0)), 0.5), s.matrix(20)
		o := s.options(m)
		o.TopK = len(m.Classes)
		result := classify(t, New(m), x, o)
		for row := range x.Rows {
			var sum float64
			for _, c := range result.ranking(row) {
				sum += c.Membership
			}
			if math.Abs(sum-1) > 1e-12 {
				t.Fatalf("scheme %d, row %d: %v sums to %v", m.Scheme, row, result.ranking(row), sum)
			}
		}
	})
}

func TestAnAnswerDoesNotDependOnItsBatch(t *testing.T) {
	forEachSample(t, func(t *testing.T, s sample) {
		m, x := s.model(model.Scheme(max(s.IntN(6)-2, 0)), 0.5), s.matrix(1+s.IntN(3*chunkRows))
		c, o := New(m), s.options(m)
		c.rowCost, o.Trace = workerCost, true
		together := classify(t, c, x, o)

		var work Work
		visits := make([]Visits, len(m.Tree))
		for row := range x.Rows {
			alone := classify(t, c, x.Slice(row, row+1), o)
			if !slices.Equal(alone.ranking(0), together.ranking(row)) || !slices.Equal(alone.Trace[0], together.Trace[row]) {
				t.Fatalf("row %d: %v alone, %v in the batch", row, alone.Trace[0], together.Trace[row])
			}
			work = work.plus(alone.Work)
			for _, v := range alone.Nodes {
				visits[v.Node] = visits[v.Node].plus(v)
			}
		}
		visits = slices.DeleteFunc(visits, func(v Visits) bool { return v == Visits{} })
		if diff := gocmp.Diff(visits, together.Nodes, cmpopts.EquateEmpty()); diff != "" || work != together.Work {
			t.Errorf("the rows' tallies come to %+v and the batch's to %+v\n%s", work, together.Work, diff)
		}
	})
}
