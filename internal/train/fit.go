// Package train owns the fitting of one recipe: it plans the machines that a
// structure needs, fits each of them, and assembles the model.
package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/model"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// NewFitter returns a fitter for options that have their defaults.
func NewFitter(e *Examples, o *modelv1.TrainOptions, budget *compute.Budget, progress *Tracker) Fitter {
	return Fitter{
		Examples: e, Budget: budget, Kernel: model.KernelParams(o), Cost: o.GetCost(),
		Tolerance: o.GetTolerance(), MaxIterations: int(o.MaxIterations), Progress: progress,
	}
}

// Fit returns the plan's machines, followed by any runoff machines.
func (s Fitter) Fit(ctx context.Context, p Plan, runoff bool) ([]Machine, error) {
	machines, err := s.solveAll(ctx, PhaseSolving, p.Sides)
	if err != nil || !runoff {
		return machines, err
	}
	pairs, err := s.solveRunoff(ctx, p.Tree, machines)
	return append(machines, pairs...), err
}

// ConvergenceWarnings makes one warning of all the machines that ran out of steps.
func (s Fitter) ConvergenceWarnings(machines []Machine) []string {
	missed := Unconverged(machines)
	if len(missed) == 0 {
		return nil
	}
	worst := slices.MaxFunc(missed, func(a, b Machine) int { return cmp.Compare(a.gap, b.gap) })
	return []string{fmt.Sprintf(
		"%d of %d machines did not converge, so the model may be less accurate than it could be. "+
			"The worst, %s against %s, stopped at a KKT violation of %.3g where the tolerance is %g. "+
			"Lower the cost, scale the features if they are not, or raise the iteration limit or the tolerance",
		len(missed), len(machines), s.describe(worst.left), s.describe(worst.right), worst.gap, s.Tolerance)}
}

func (e *Examples) describe(side []int32) string {
	if len(side) == 1 {
		return fmt.Sprintf("%q", e.Classes[side[0]])
	}
	return fmt.Sprintf("%q and %d more", e.Classes[side[0]], len(side)-1)
}
