package model

import (
	"errors"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func sparseMessage(weights *kernel.Vector) *modelv1.SparseWeights {
	if weights == nil {
		return nil
	}
	return &modelv1.SparseWeights{ColumnSteps: kernel.Steps(weights.Columns), Values: weights.Values}
}

// sparseFrom leaves out columns that are not sound, which validating then finds.
func sparseFrom(stored *modelv1.SparseWeights) *kernel.Vector {
	if stored == nil {
		return nil
	}
	columns, _ := kernel.FromSteps(stored.GetColumnSteps(), 1<<31-1)
	return &kernel.Vector{Columns: columns, Values: stored.GetValues()}
}

func (m *Model) validateSparse(machine *Machine) error {
	w := machine.SparseWeights
	switch {
	case (w != nil) != m.Schema.Sparse() || w != nil && m.Kernel.Kind != kernel.Linear:
		return errors.New("sparse weights go with sparse rows and the linear kernel, and only with those")
	case w == nil:
		return nil
	case len(w.Columns) != len(w.Values) || len(w.Columns) > 0 && int(w.Columns[len(w.Columns)-1]) >= m.Schema.Width():
		return errors.New("its sparse weights are not at rising columns of the schema")
	case slices.ContainsFunc(w.Values, func(value float32) bool { return !inRange(value) }):
		return errors.New("its weights are out of range")
	}
	return nil
}

// DenseRoom is the most bytes that a classifier may spend on a dense copy of a
// machine's sparse weights: its share of the copy budget, or twice their own size.
func (m *Model) DenseRoom(machine *Machine) int {
	const leastSharers = 64 // or a few machines of very wide rows would take it all
	return max(m.CopyBudget()/max(len(m.Machines)+len(m.Pairs), leastSharers), 16*len(machine.SparseWeights.Values))
}

// sparseBytes is the memory of a machine's sparse weights in the model and its classifier.
func (m *Model) sparseBytes(machine *Machine) int {
	if machine.SparseWeights == nil {
		return 0
	}
	if dense := float32Size * m.Schema.Width(); dense <= m.DenseRoom(machine) {
		return 8*len(machine.SparseWeights.Values) + dense
	}
	return 12 * len(machine.SparseWeights.Values)
}
