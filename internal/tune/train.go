// Package tune owns the way from labelled rows to a model: it chooses by
// cross-validation what the options leave open, and has train fit that recipe.
package tune

import (
	"context"
	"time"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Env is what training takes from the process around it.
type Env struct {
	Budget *compute.Budget
	Limits table.Limits
	// Progress may be nil. It gets one call at a time, and training waits for it.
	Progress func(*modelv1.Progress)
}

// Train trains a model. The same rows and options give the same model, whatever
// the budget. It changes neither the table nor the options, which may be nil.
func Train(ctx context.Context, t *table.Table, options *modelv1.TrainOptions, env Env) (*model.Model, error) {
	began := time.Now()
	if err := train.Validate(options); err != nil {
		return nil, err
	}
	ctx, leave, err := env.Budget.Enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	o, progress := train.WithDefaults(options), train.NewTracker(env.Progress)
	progress.Begin(train.PhaseScaling, 0, 0)
	e, err := train.Prepare(t, o, env.Limits)
	if err != nil {
		return nil, err
	}
	record := &modelv1.Training{
		Options: o, Rows: int64(e.X.Rows), ClassRows: e.ClassRows(), LabelColumn: t.LabelColumn,
		Warnings: table.LabelWarnings(e.Classes),
	}
	// The tree comes before tuning, so that a wrongly written one fails at once.
	progress.Begin(train.PhaseDesigning, 0, 0)
	p, err := train.NewPlan(ctx, env.Budget, o.Structure, e)
	if err != nil {
		return nil, err
	}
	if needsTuning(o) {
		if err := tune(ctx, train.NewFitter(e, o, env.Budget, progress), record); err != nil {
			return nil, e.Locate(err)
		}
	}
	s := train.NewFitter(e, o, env.Budget, progress)
	if err := s.Kernel.Check(e.X); err != nil {
		return nil, e.Locate(err)
	}
	machines, err := s.Fit(ctx, p, o.Runoff)
	if err != nil {
		return nil, err
	}
	m := s.Assemble(p, machines)
	record.Warnings = append(record.Warnings, s.ConvergenceWarnings(machines)...)
	m.Training = record
	if err := train.RecordImportance(ctx, env.Budget, m, e.X, e.Class); err != nil {
		return nil, err
	}
	record.Seconds = time.Since(began).Seconds()
	return m, nil
}
