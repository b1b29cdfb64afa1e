package train

import (
	"math"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/smo"
)

// StillSolves reports whether f is also the solution at another setting. A cost
// that no α reaches has no say, so any other such cost gives the same machine.
func (f Machine) StillSolves(k kernel.Params, cost float64) bool {
	return f.Converged && f.kernel == k && f.neededCost < min(f.cost, cost)
}

// seed starts p from f, which solved the same rows at another cost. A start
// from another gamma saves less than it takes to apply.
func (f Machine) seed(p *smo.Problem, cost float64) {
	if f.kernel != p.Kernel {
		return
	}
	// Scaling every α alike keeps them feasible. Growing them pays only if most are at their bound.
	scale := min(cost/f.neededCost, 1)
	if 2*f.bounded > len(f.support) {
		scale = cost / f.cost
	}
	p.Start, p.Likely = make([]float64, len(p.Rows)), make([]bool, len(p.Rows))
	next := 0
	for i, row := range p.Rows {
		if next < len(f.support) && f.support[next] == row {
			p.Start[i], p.Likely[i] = math.Abs(f.alphas[next])*scale, true
			next++
		}
	}
}
