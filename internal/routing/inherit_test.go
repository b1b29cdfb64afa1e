package routing

import (
	"math"
	"slices"
	"testing"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// inheritingTree returns a tree whose nodes are all visited often and have many centres in common.
func (s sample) inheritingTree(classes int) *model.Model {
	m := &model.Model{Classes: make([]string, classes), Kernel: kernel.Params{Gamma: 1 / float64(s.width)}, Centres: s.matrix(1 + s.IntN(700))}
	s.subtree(m, s.Perm(classes))
	m.Centres = s.matrix(classes * m.Centres.Rows) // so that sharing them all does not pay
	for node := range m.Machines {
		m.Machines[node].Rows = 1
	}
	m.Calibration = &modelv1.Calibration{Slopes: slices.Repeat([]float64{1}, classes), Offsets: make([]float64, classes)}
	return m
}

func TestInheritedSumsGiveTheSameDecisionsWithFewerKernelValues(t *testing.T) {
	var computed, listed int64
	forEachSample(t, func(t *testing.T, s sample) {
		s.coarse, s.width = false, []int{3, 20, 70}[s.IntN(3)]
		m, x := s.inheritingTree([]int{3, 6, 12, mostHeirs + 9}[s.IntN(4)]), s.matrix(6)
		c, o := New(m), Options{Trace: true, Probabilities: true}
		got := classify(t, c, x, o)
		computed += got.KernelValues
		for row := range x.Rows {
			alone := classify(t, c, x.Slice(row, row+1), o)
			if !slices.Equal(alone.Trace[0], got.Trace[row]) || !slices.Equal(alone.Probabilities, got.Probabilities[row*len(m.Classes):][:len(m.Classes)]) {
				t.Fatalf("row %d differs alone and in a batch", row)
			}
		}
		apart := *m
		apart.Machines = slices.Clone(m.Machines)
		for node := range apart.Machines[1:] {
			apart.Machines[1+node].Rows = 0 // and so not worth a further sum
		}
		want := classify(t, New(&apart), x, o)
		listed += want.KernelValues
		near := func(a, b float64) bool { return math.Abs(a-b) < 1e-10 }
		sameStep := func(a, b Step) bool { return a.Node == b.Node && near(a.Decision, b.Decision) }
		if !slices.EqualFunc(slices.Concat(got.Trace...), slices.Concat(want.Trace...), sameStep) || !slices.EqualFunc(got.Probabilities, want.Probabilities, near) {
			t.Errorf("got %v and %v, want %v and %v", got.Trace, got.Probabilities, want.Trace, want.Probabilities)
		}
	})
	if 5*computed > 4*listed {
		t.Errorf("computed %d of %d kernel values", computed, listed)
	}
}
