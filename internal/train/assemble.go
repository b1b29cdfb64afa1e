package train

import (
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
)

// assemble makes a model of a plan's machines, followed by any runoff machines.
func (s solver) assemble(p plan, machines []fitted) *model.Model {
	m := &model.Model{Schema: s.schema, Classes: s.classes, Kernel: s.kernel, Scheme: p.scheme, Tree: p.tree}
	rows, position := s.uniqueVectors(machines)
	if s.kernel.Kind == kernel.Linear {
		m.FoldedVectors, rows = len(rows), nil
	}
	m.Vectors = s.x.Select(rows)

	firstPair := len(p.contests)
	if p.scheme == model.OneVsOne || p.scheme == model.OneVsOneDAG {
		firstPair, m.TieOrder = 0, kernel.Sequence(len(s.classes))
	}
	for _, f := range machines[:firstPair] {
		m.Machines = append(m.Machines, s.machine(f, position))
	}
	for _, f := range machines[firstPair:] {
		m.Pairs = append(m.Pairs, model.Pair{Left: f.left[0], Right: f.right[0], Machine: s.machine(f, position)})
	}
	return m
}

// uniqueVectors lists each support vector once, class by class, and gives each
// listed row's position in that list.
func (e *examples) uniqueVectors(machines []fitted) (rows, position []int32) {
	marked := e.supportRows(machines)
	position = make([]int32, e.x.Rows)
	for _, members := range e.byClass {
		for _, row := range members {
			if marked[row] {
				position[row] = int32(len(rows))
				rows = append(rows, row)
			}
		}
	}
	return rows, position
}

func (s solver) machine(f fitted, position []int32) model.Machine {
	m := model.Machine{
		Vectors: f.vectors, Coefficients: f.coefficients, Bias: f.bias,
		Rows: f.rows, SupportVectors: len(f.vectors), Converged: f.converged,
	}
	if s.kernel.Kind == kernel.Linear {
		m.Fold(s.x)
		return m
	}
	m.Vectors = make([]int32, len(f.vectors))
	for i, row := range f.vectors {
		m.Vectors[i] = position[row]
	}
	return m
}
