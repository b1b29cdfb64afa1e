package train

import (
	"cmp"
	"context"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/primal"
	"github.com/svmtree/svmtree/internal/smo"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// A machine fitted only to score a recipe gets this many steps, so that a slow
// corner of the search cannot stall it.
const trialSteps, trialStepsPerRow = 50_000, 50

// needless is the change in a decision value, as a root mean square, that costs no accuracy.
const needless = 0.05

// solveExactly fits a machine by SMO.
func (s Fitter) solveExactly(ctx context.Context, t task) (Machine, error) {
	p := smo.Problem{
		Kernel: s.KernelInSpace(), Data: s.X, Rows: t.rows, Positive: t.positive, Bound: t.costs, SquaredHinge: s.Loss == modelv1.Loss_LOSS_SQUARED_HINGE,
		Tolerance: s.Tolerance, MaxIterations: s.MaxIterations, Progress: t.progress,
	}
	if limit := trialSteps + trialStepsPerRow*len(p.Rows); s.Trial {
		p.MaxIterations = min(cmp.Or(s.MaxIterations, limit), limit)
	}
	if s.likely != nil {
		p.Likely = make([]bool, len(p.Rows))
		for i, row := range p.Rows {
			p.Likely[i] = s.likely[row]
		}
	}
	if t.earlier != nil {
		t.earlier.seed(&p, s.Recipe)
	}
	solution, err := smo.Solve(ctx, s.Compute, p)
	if err != nil {
		return Machine{}, err
	}
	m := Machine{Machine: model.Machine{Bias: solution.Bias, Converged: solution.Stop == smo.Converged}, gap: solution.Gap, drowned: solution.Stop == smo.Rounding}
	m.dual = newDual(t, solution.Alpha, s.Cost)
	m.SupportVectors = len(m.support)
	m.Expand(s.KernelInSpace(), s.X, m.support, m.alphas)
	if s.Budget == Needed && !s.Trial && len(m.Centres) > 0 {
		m.Centres, m.Coefficients, err = primal.Reduce(ctx, s.Compute, s.KernelInSpace(), s.X, m.Centres, m.Coefficients, needless)
	}
	return m, err
}
