package routing

import (
	"math"
	"slices"
	"testing"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
)

func TestSharedKernelValuesGiveTheSameDecisions(t *testing.T) {
	forEachSample(t, func(t *testing.T, s sample) {
		s.coarse = false
		m, x := s.model(model.Tree, 0.5), s.matrix(9)
		m.Kernel = kernel.Params{Kind: kernel.Laplace, Gamma: 1, Grid: []*kernel.Grid{nil, {Step: 0.01}}[s.IntN(2)]}
		apart := New(m)
		m.Machines[0].Rows, m.Machines[len(m.Machines)-1].Rows = 1, 1000
		if !m.SharesCentres() {
			return // a tree of one node
		}
		shared, o := New(m), Options{Trace: true}
		got, want := classify(t, shared, x, o), classify(t, apart, x, o)
		for row := range x.Rows {
			near := func(a, b Step) bool { return a.Node == b.Node && math.Abs(a.Decision-b.Decision) < 1e-12 }
			if !slices.EqualFunc(got.Trace[row], want.Trace[row], near) || !slices.Equal(got.Trace[row], classify(t, shared, x.Slice(row, row+1), o).Trace[0]) {
				t.Fatalf("row %d took the steps %v, want %v, and the same alone", row, got.Trace[row], want.Trace[row])
			}
		}
		if got.KernelValues != int64(x.Rows*m.Centres.Rows) {
			t.Errorf("computed %d kernel values", got.KernelValues)
		}
	})
}
