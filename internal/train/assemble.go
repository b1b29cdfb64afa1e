package train

import (
	"cmp"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
)

// Assemble makes a model of a plan's machines.
func (s Fitter) Assemble(p Plan, machines []Machine) *model.Model {
	m := &model.Model{Schema: s.Schema, Classes: s.Classes, Kernel: s.KernelInSpace(), Scheme: p.Scheme, Tree: p.Tree}
	rows, position := s.uniqueCentres(machines)
	m.Centres, m.FoldedVectors = s.X.Select(rows), max(s.SupportVectors(machines)-len(rows), 0)

	firstPair := cmp.Or(len(p.Tree), len(machines))
	if p.Scheme == model.OneVsOne || p.Scheme == model.OneVsOneDAG {
		firstPair, m.TieOrder = 0, kernel.Sequence(len(s.Classes))
	}
	for _, f := range machines[:firstPair] {
		m.Machines = append(m.Machines, f.placed(position))
	}
	for _, f := range machines[firstPair:] {
		m.Pairs = append(m.Pairs, model.Pair{Left: f.Left[0], Right: f.Right[0], Machine: f.placed(position)})
	}
	m.Kernel = m.Kernel.ForCentres(m.Centres) // loading does the same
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
func (m Machine) placed(position []int32) model.Machine {
	m.Centres = slices.Clone(m.Centres)
	for i, row := range m.Centres {
		m.Centres[i] = position[row]
	}
	return m.Machine
}
