package train

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/primal"
)

// budgetSolver returns the solver for machines that share a budget of centres,
// and what frees its memory.
func (s Fitter) budgetSolver(ctx context.Context) (solver, func(), error) {
	centres := s.drawCentres(int(s.Budget))
	basis, err := primal.NewBasis(ctx, s.Compute, s.KernelInSpace(), s.X, centres, s.rowsInUse())
	if err != nil {
		return nil, nil, err
	}
	return func(ctx context.Context, t task) (Machine, error) {
		// The objective falls with the square of the gradient, which is what SMO's tolerance bounds.
		p := primal.Problem{Rows: t.rows, Positive: t.positive, Bound: t.costs, Tolerance: s.Tolerance / 10}
		if t.earlier != nil {
			p.Start = t.earlier.primal
		}
		solution, err := basis.Solve(ctx, p)
		m := Machine{Machine: model.Machine{Bias: solution.Bias, SupportVectors: len(centres), Converged: solution.Converged}, primal: &solution}
		m.support = centres
		if err == nil {
			m.Expand(s.KernelInSpace(), s.X, centres, solution.Coefficients)
		}
		return m, err
	}, basis.Close, nil
}

// drawCentres takes random rows in use. A class's share goes with the square root
// of its rows, so that a rare class still has centres of its own.
func (e *Examples) drawCentres(count int) []int32 {
	type draw struct {
		row  int32
		turn float64
	}
	var draws []draw
	random := rand.New(rand.NewPCG(0, 0))
	for _, rows := range e.ByClass {
		rows = slices.Clone(rows)
		for i := range min(count, len(rows)) {
			j := i + random.IntN(len(rows)-i)
			rows[i], rows[j] = rows[j], rows[i]
			draws = append(draws, draw{rows[i], (float64(i) + 0.5) / math.Sqrt(float64(len(rows)))})
		}
	}
	slices.SortStableFunc(draws, func(a, b draw) int { return cmp.Compare(a.turn, b.turn) })
	centres := make([]int32, min(count, len(draws)))
	for i := range centres {
		centres[i] = draws[i].row
	}
	return centres
}
