package train

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/smo"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// dual is a machine's solution in the dual, from which one at another cost can start.
type dual struct {
	support    []int32   // the support vectors, as rows of X
	alphas     []float64 // of the support vectors, negated on the right side
	neededCost float64   // the least that leaves every α within the hinge's bound
	bounded    int       // how many α are at that bound
}

func newDual(t task, alphas []float64, cost float64) dual {
	count := floats.Count(func(alpha float64) bool { return alpha > 0 }, alphas)
	d := dual{support: make([]int32, 0, count), alphas: make([]float64, 0, count)}
	for i, alpha := range alphas {
		if alpha <= 0 {
			continue
		}
		used := alpha / t.costs[i]
		if used >= 1-1e-6 {
			used = 1
			d.bounded++
		}
		d.neededCost = max(d.neededCost, used*cost)
		if !t.positive[i] {
			alpha = -alpha
		}
		d.support, d.alphas = append(d.support, t.rows[i]), append(d.alphas, alpha)
	}
	return d
}

// StillSolves reports whether m is also the solution at a recipe's cost. Under the
// hinge the cost only bounds α, so all costs that no α reaches give the same machine.
func (m *Machine) StillSolves(r Recipe) bool {
	return m.cost == r.Cost || m.Converged && r.Loss == modelv1.Loss_LOSS_HINGE && m.neededCost < min(m.cost, r.Cost)
}

// seed starts p from m, which solved the same rows at another cost.
func (m *Machine) seed(p *smo.Problem, r Recipe) {
	// Scaling every α alike keeps them feasible. Growing them pays only if most are at their bound.
	scale := min(r.Cost/m.neededCost, 1)
	switch {
	case p.SquaredHinge:
		scale = math.Sqrt(r.Cost / m.cost)
	case 2*m.bounded > len(m.support):
		scale = r.Cost / m.cost
	}
	p.Start, p.Likely = m.alphasAt(p.Rows, scale), make([]bool, len(p.Rows))
	for i, alpha := range p.Start {
		p.Likely[i] = alpha > 0
	}
}

// alphasAt returns a multiple of each α, for the rows that d solved.
func (d dual) alphasAt(rows []int32, scale float64) []float64 {
	alphas, next := make([]float64, len(rows)), 0
	for i, row := range rows {
		if next < len(d.support) && d.support[next] == row {
			alphas[i] = math.Abs(d.alphas[next]) * scale
			next++
		}
	}
	return alphas
}
