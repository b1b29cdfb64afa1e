package routing

import (
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
)

// Decisions returns the decision values at some rows of x, of a machine whose centres are rows of x too.
func Decisions(k kernel.Params, x kernel.Matrix, m *model.Machine, rows []int32) []float64 {
	var t tree
	t.addMachine(&model.Model{Kernel: k, Centres: x}, m, nil)
	decisions := make([]float64, len(rows))
	t.machines[0].decide(new(kernel.Batch), x, rows, decisions)
	return decisions
}
