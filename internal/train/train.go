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

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/dataset"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/smo"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// The phases that progress reports name, in their order.
const (
	phaseScaling   = "scaling"
	phaseTuning    = "tuning"
	phaseDesigning = "designing"
	phaseSolving   = "solving"
	phaseRunoff    = "runoff"
)

// Env is what training takes from the process around it.
type Env struct {
	Pool   *smo.Pool
	Limits dataset.Limits
	// Progress may be nil. It gets one call at a time, and training waits for it.
	Progress func(*modelv1.Progress)
}

// Fit trains a model. The same rows and options give the same model, whatever
// the pool. It changes neither the table nor the options, which may be nil.
func Fit(ctx context.Context, t *dataset.Table, options *modelv1.TrainOptions, env Env) (*model.Model, error) {
	began := time.Now()
	if err := Validate(options); err != nil {
		return nil, err
	}
	o, progress := withDefaults(options), newTracker(env.Progress)
	progress.begin(phaseScaling, 0, 0)
	e, err := prepare(t, o, env.Limits)
	if err != nil {
		return nil, err
	}
	progress.begin(phaseDesigning, 0, 0)
	p, err := newPlan(ctx, o.Structure, e)
	if err != nil {
		return nil, err
	}
	record := &modelv1.Training{Options: o, Rows: int64(e.x.Rows), ClassRows: e.classRows(), LabelColumn: t.LabelColumn}
	record.Warnings = dataset.LabelWarnings(e.classes)
	if o.Cost == nil {
		o.Cost = proto.Float64(10)
	}
	if o.Gamma == nil {
		o.Gamma = proto.Float64(1 / e.spread())
	}

	s := solver{
		examples: e, pool: env.Pool, kernel: model.KernelParams(o), cost: o.GetCost(),
		tolerance: o.GetTolerance(), maxIterations: int(o.MaxIterations), progress: progress,
	}
	if err := s.kernel.Check(e.x); err != nil {
		return nil, err
	}
	machines, err := s.solveAll(ctx, phaseSolving, p.contests)
	if err != nil {
		return nil, err
	}
	if o.Runoff {
		pairs, err := s.solveRunoff(ctx, p.tree, machines)
		if err != nil {
			return nil, err
		}
		machines = append(machines, pairs...)
	}
	m := s.assemble(p, machines)
	record.Warnings = append(record.Warnings, s.convergenceWarnings(machines)...)
	record.Seconds = time.Since(began).Seconds()
	m.Training = record
	return m, nil
}

// convergenceWarnings makes one warning of all the machines that ran out of steps.
func (s solver) convergenceWarnings(machines []fitted) []string {
	missed := slices.DeleteFunc(slices.Clone(machines), func(f fitted) bool { return f.converged })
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

// spread is the sum of the features' variances: half the mean squared distance
// between two rows. Rows that are all the same have a spread of 1.
func (e *examples) spread() float64 {
	means := make([]float64, e.x.Width)
	for row := range e.x.Rows {
		for feature, value := range e.x.Row(row) {
			means[feature] += float64(value) / float64(e.x.Rows)
		}
	}
	squares := 0.0
	for row := range e.x.Rows {
		for feature, value := range e.x.Row(row) {
			squares += (float64(value) - means[feature]) * (float64(value) - means[feature])
		}
	}
	return cmp.Or(squares/float64(e.x.Rows), 1)
}
