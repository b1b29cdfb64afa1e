package model

import (
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// sideBytes bounds the labels listed for one side of a node. Listing them all
// would be quadratic in the classes of a chain.
const sideBytes = 1024

// Summary describes the model. It shares the model's memory, so is read-only.
func (m *Model) Summary() *modelv1.Summary {
	s := &modelv1.Summary{
		Features:             m.Schema.Features(),
		Reading:              m.Schema.Proto().GetReading(),
		WideFeatures:         int32(m.Schema.WideFeatures()),
		Classes:              m.Classes,
		Nodes:                m.nodeSummaries(),
		Machines:             int32(len(m.Machines) + len(m.Pairs)),
		UniqueSupportVectors: int64(m.Centres.Rows + m.FoldedVectors),
		Calibrated:           m.Calibration != nil,
		Training:             m.Training,
	}
	for _, machine := range m.AllMachines() {
		s.TotalSupportVectors += int64(machine.SupportVectors)
	}
	return s
}

func (m *Model) nodeSummaries() []*modelv1.NodeSummary {
	if len(m.Tree) == 0 {
		return nil
	}
	nodes := make([]*modelv1.NodeSummary, len(m.Tree))
	// Every side's labels are a run of the leaves, read from left to right.
	leaves := make([]string, 0, len(m.Classes))
	var describe func(Child) *modelv1.Side
	describe = func(c Child) *modelv1.Side {
		if c.IsLeaf() {
			leaves = append(leaves, m.Classes[c.Class()])
			return &modelv1.Side{Classes: []string{m.Classes[c.Class()]}, ClassCount: 1}
		}
		first, machine := len(leaves), &m.Machines[c]
		nodes[c] = &modelv1.NodeSummary{
			Left: describe(m.Tree[c].Left), Right: describe(m.Tree[c].Right),
			Rows: int64(machine.Rows), SupportVectors: int64(machine.SupportVectors), Converged: machine.Converged,
		}
		return &modelv1.Side{Classes: firstFew(leaves[first:]), ClassCount: int32(len(leaves) - first), Node: new(int32(c))}
	}
	describe(0)
	return nodes
}

func firstFew(labels []string) []string {
	const framing = 2
	count, size := 0, 0
	for ; count < len(labels); count++ {
		if size += len(labels[count]) + framing; size > sideBytes {
			break
		}
	}
	return labels[:count:count]
}
