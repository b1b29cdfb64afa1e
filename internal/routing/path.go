package routing

import (
	"iter"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
)

// machinesTo yields the machines that lead to a class, each with the sign of the
// decision values that favour it: a tree's path, or a baseline's machines for that class.
func machinesTo(m *model.Model, class int32) iter.Seq2[*model.Machine, float64] {
	sign := map[bool]float64{true: 1, false: -1}
	return func(yield func(*model.Machine, float64) bool) {
		switch m.Scheme {
		case model.Tree:
			child := model.Leaf(class)
			for node, split := range slices.Backward(m.Tree) {
				if split.Left == child || split.Right == child {
					if !yield(&m.Machines[node], sign[split.Left == child]) {
						return
					}
					child = model.Child(node)
				}
			}
		case model.OneVsRest:
			yield(&m.Machines[class], 1)
		default:
			for i := range m.Pairs {
				if pair := &m.Pairs[i]; (pair.Left == class || pair.Right == class) && !yield(&pair.Machine, sign[pair.Left == class]) {
					return
				}
			}
		}
	}
}

// path is the signed sum of the machines that lead to a class, without their
// biases. Summed first, a centre that they share is met once.
type path struct {
	class        int32
	weights      []float64 // nil if no machine has any
	centres      []int32
	coefficients []float64
	expansion    *kernel.Expansion // of those two
}

func pathTo(m *model.Model, class int32) (p path) {
	p.class = class
	coefficients := make([]float64, m.Centres.Rows)
	for machine, sign := range machinesTo(m, class) {
		for i, centre := range machine.Centres {
			coefficients[centre] += sign * machine.Coefficients[i]
		}
		if p.weights == nil && machine.Weights != nil {
			p.weights = make([]float64, len(machine.Weights))
		}
		for column, weight := range machine.Weights {
			p.weights[column] += sign * weight
		}
	}
	for centre, coefficient := range coefficients {
		if coefficient != 0 {
			p.centres, p.coefficients = append(p.centres, int32(centre)), append(p.coefficients, coefficient)
		}
	}
	p.expansion = kernel.NewExpansion(m.Kernel, m.Centres, p.centres, p.coefficients)
	return p
}

func (p path) decide(batch *kernel.Batch, x kernel.Matrix, decisions []float64) {
	clear(decisions)
	for row := 0; row < x.Rows && p.weights != nil; row++ {
		decisions[row] = kernel.Dot(x.Row(row), p.weights)
	}
	p.expansion.AddTo(batch, x, kernel.Sequence(x.Rows), decisions)
}
