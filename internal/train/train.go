// Package train owns the way from labelled rows to a model: it weighs the rows,
// tunes cost and gamma by cross-validation, and fits the machines of a tree or
// a baseline.
package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// The phases that progress reports name, in their order.
const (
	phaseScaling   = "scaling"
	phaseDesigning = "designing"
	phaseTuning    = "tuning"
	phaseSolving   = "solving"
	phaseRunoff    = "runoff"
)

// Env is what training takes from the process around it.
type Env struct {
	Budget *compute.Budget
	Limits table.Limits
	// Progress may be nil. It gets one call at a time, and training waits for it.
	Progress func(*modelv1.Progress)
}

// Fit trains a model. The same rows and options give the same model, whatever
// the budget. It changes neither the table nor the options, which may be nil.
func Fit(ctx context.Context, t *table.Table, options *modelv1.TrainOptions, env Env) (*model.Model, error) {
	began := time.Now()
	if err := Validate(options); err != nil {
		return nil, err
	}
	ctx, leave, err := env.Budget.Enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	o, progress := withDefaults(options), newTracker(env.Progress)
	progress.begin(phaseScaling, 0, 0)
	e, err := prepare(t, o, env.Limits)
	if err != nil {
		return nil, err
	}
	record := &modelv1.Training{
		Options: o, Rows: int64(e.x.Rows), ClassRows: e.classRows(), LabelColumn: t.LabelColumn,
		Warnings: table.LabelWarnings(e.classes),
	}
	// The tree comes before tuning, so that a wrongly written one fails at once.
	progress.begin(phaseDesigning, 0, 0)
	p, err := newPlan(ctx, env.Budget, o.Structure, e)
	if err != nil {
		return nil, err
	}
	if needsTuning(o) {
		if err := tune(ctx, newSolver(e, o, env.Budget, progress), record); err != nil {
			return nil, err
		}
	}
	s := newSolver(e, o, env.Budget, progress)
	machines, err := s.solvePlan(ctx, p, o.Runoff)
	if err != nil {
		return nil, err
	}
	m := s.assemble(p, machines)
	record.Warnings = append(record.Warnings, s.convergenceWarnings(machines)...)
	record.Seconds = time.Since(began).Seconds()
	m.Training = record
	return m, nil
}

func newSolver(e *examples, o *modelv1.TrainOptions, budget *compute.Budget, progress *tracker) solver {
	return solver{
		examples: e, budget: budget, kernel: model.KernelParams(o), cost: o.GetCost(),
		tolerance: o.GetTolerance(), maxIterations: int(o.MaxIterations), progress: progress,
	}
}

// solvePlan returns the plan's machines, followed by any runoff machines.
func (s solver) solvePlan(ctx context.Context, p plan, runoff bool) ([]fitted, error) {
	if err := s.kernel.Check(s.x); err != nil {
		return nil, err
	}
	machines, err := s.solveAll(ctx, phaseSolving, p.contests)
	if err != nil || !runoff {
		return machines, err
	}
	pairs, err := s.solveRunoff(ctx, p.tree, machines)
	return append(machines, pairs...), err
}

// convergenceWarnings makes one warning of all the machines that ran out of steps.
func (s solver) convergenceWarnings(machines []fitted) []string {
	missed := unconverged(machines)
	if len(missed) == 0 {
		return nil
	}
	worst := slices.MaxFunc(missed, func(a, b fitted) int { return cmp.Compare(a.gap, b.gap) })
	return []string{fmt.Sprintf(
		"%d of %d machines did not converge, so the model may be less accurate than it could be. "+
			"The worst, %s against %s, stopped at a KKT violation of %.3g where the tolerance is %g. "+
			"Lower the cost, scale the features if they are not, or raise the iteration limit or the tolerance",
		len(missed), len(machines), s.describe(worst.left), s.describe(worst.right), worst.gap, s.tolerance)}
}

func (e *examples) describe(side []int32) string {
	if len(side) == 1 {
		return fmt.Sprintf("%q", e.classes[side[0]])
	}
	return fmt.Sprintf("%q and %d more", e.classes[side[0]], len(side)-1)
}
