package train

import (
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
)

// Assemble makes a model of a plan's machines, followed by any runoff machines.
func (s Fitter) Assemble(p Plan, machines []Machine) *model.Model {
	m := &model.Model{Schema: s.Schema, Classes: s.Classes, Kernel: s.Kernel, Scheme: p.Scheme, Tree: p.Tree}
	rows, position := s.uniqueCentres(machines)
	_, supportVectors := s.markRows(machines, Machine.supportRows)
	m.Centres, m.FoldedVectors = s.X.Select(rows), supportVectors-len(rows)

	firstPair := len(p.Sides)
	if p.Scheme == model.OneVsOne || p.Scheme == model.OneVsOneDAG {
		firstPair, m.TieOrder = 0, kernel.Sequence(len(s.Classes))
	}
	for _, f := range machines[:firstPair] {
		m.Machines = append(m.Machines, f.placed(position))
	}
	for _, f := range machines[firstPair:] {
		m.Pairs = append(m.Pairs, model.Pair{Left: f.left[0], Right: f.right[0], Machine: f.placed(position)})
	}
	return m
}

// uniqueCentres lists each centre once, class by class, and gives each
// listed row's position in that list.
func (e *Examples) uniqueCentres(machines []Machine) (rows, position []int32) {
	marked, _ := e.markRows(machines, Machine.centreRows)
	position = make([]int32, e.X.Rows)
	for _, members := range e.ByClass {
		for _, row := range members {
			if marked[row] {
				position[row] = int32(len(rows))
				rows = append(rows, row)
			}
		}
	}
	return rows, position
}

// placed returns the machine with its centres as rows of the model's.
func (f Machine) placed(position []int32) model.Machine {
	m := f.Machine
	m.Centres = slices.Clone(m.Centres)
	for i, row := range m.Centres {
		m.Centres[i] = position[row]
	}
	return m
}
