// Package tune owns the way from labelled rows to a model: it chooses by
// cross-validation what the options leave open, and has train fit that recipe.
package tune

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/structure"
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
	progress := train.NewTracker(env.Progress)
	// attempt trains on the columns as they are read under a kernel.
	attempt := func(readFor modelv1.Kernel) (*job, *model.Model, error) {
		j, err := newJob(ctx, t, options, readFor, env, progress)
		if err != nil {
			return nil, nil, err
		}
		m, err := j.run(ctx)
		return j, m, err
	}
	j, m, err := attempt(options.GetKernel())
	if err != nil {
		return nil, err
	}
	// Only a linear model reads words. Where they say little, a kernel on the other columns does better.
	if with := m.Training.Tuning; with != nil && j.TextIsOptional() && train.WithDefaults(options).Kernel == modelv1.Kernel_KERNEL_AUTO {
		_, rival, err := attempt(modelv1.Kernel_KERNEL_RBF)
		if err != nil && problem.KindOf(err) != problem.Limit {
			return nil, err
		}
		// A linear recipe would read the text when it is passed back.
		if err == nil && rival.Kernel.Kind != kernel.Linear && rival.Training.Tuning.GetLogLoss() < with.LogLoss {
			m = rival
			m.Training.Findings = append(m.Training.Findings, textFinding(with, m.Training.Tuning))
		}
	}
	m.Training.Seconds = time.Since(began).Seconds()
	return m, nil
}

func newJob(ctx context.Context, t *table.Table, options *modelv1.TrainOptions, readFor modelv1.Kernel, env Env, progress *train.Tracker) (*job, error) {
	progress.Begin(train.PhaseScaling, 0)
	reading := cmp.Or(proto.CloneOf(options), &modelv1.TrainOptions{})
	reading.Kernel = readFor
	e, err := train.Prepare(ctx, env.Budget, t, reading, env.Limits)
	if err == nil && e.Sparse() && t.Sparse != nil && structure.NeedsDenseRows(options.GetStructure()) {
		reading.Kernel = modelv1.Kernel_KERNEL_RBF // under which rows are held densely, if they fit
		if dense, err := train.Prepare(ctx, env.Budget, t, reading, env.Limits); err == nil {
			e = dense
		}
	}
	if err != nil {
		return nil, err
	}
	o, err := e.Defaults(options)
	if err != nil {
		return nil, err
	}
	return &job{
		Fitter: train.Fitter{
			Examples: e, Recipe: train.RecipeOf(o), Compute: env.Budget,
			Tolerance: o.GetTolerance(), MaxIterations: int(o.MaxIterations), Progress: progress,
		},
		record: &modelv1.Training{
			Options: o, Rows: int64(len(e.Class)), ClassRows: e.ClassRows(), LabelColumn: t.LabelColumn, Warnings: table.LabelWarnings(e.Classes),
		},
	}, nil
}

// job is the training of one model.
type job struct {
	train.Fitter
	record     *modelv1.Training
	validation *validation // nil if there is no call for one, or no row to hold out
}

func (j *job) run(ctx context.Context) (*model.Model, error) {
	o := j.record.Options
	open := choicesOf(o, j.Sparse())
	// A wrongly written tree fails before any time goes into tuning.
	if err := structure.CheckWrittenOut(o.Structure, j.Classes); err != nil {
		return nil, err
	}
	began := time.Now()
	if !open.none() || o.Calibrate != modelv1.Choice_CHOICE_OFF {
		if err := j.choose(ctx, open); err != nil {
			return nil, err
		}
	}
	j.Into(o)
	tuning := time.Since(began)

	j.Progress.Begin(train.PhaseDesigning, 0)
	var err error
	if j.Examples, err = j.In(ctx, j.Compute, j.Space); err != nil {
		return nil, err
	}
	plan, err := j.design(ctx)
	if err != nil {
		return nil, err
	}

	var verdict *verdict
	if effort := j.Effort(plan, j.Budget, len(j.Class)); j.validation == nil {
		j.Progress.Expect(effort)
	} else {
		began = time.Now()
		j.Progress.Expect(effort + j.validation.effort(plan, j.Budget, j.validation.rows()))
		if verdict, err = j.validation.judge(ctx, j.Recipe, plan, o); err != nil {
			return nil, err
		}
		j.record.Tuning = verdict.tuning
		j.record.Tuning.Seconds = (tuning + time.Since(began)).Seconds()
		j.record.Findings = append(j.record.Findings, verdict.findings...)
		j.validation = nil // its rows are not needed for the fit, which takes the most memory
	}

	machines, err := j.Fit(ctx, plan)
	if err != nil {
		return nil, err
	}
	m := j.Assemble(plan, machines)
	verdict.apply(m)
	j.record.Warnings = append(j.record.Warnings, j.ConvergenceWarnings(machines)...)
	m.Training = j.record
	return m, train.RecordImportance(ctx, j.Compute, m, j.X, j.Class)
}

// design plans the machines, and meanwhile looks the rows over.
func (j *job) design(ctx context.Context) (plan train.Plan, err error) {
	err = j.Compute.Together(ctx, func() error {
		if err := j.Kernel.Check(j.X); err != nil {
			return j.Locate(err)
		}
		j.KernelInSpace() // which every machine would otherwise wait for
		return nil
	}, func() (err error) {
		plan, err = train.NewPlan(ctx, j.Compute, j.Recipe, j.Examples)
		return err
	}, func() error {
		j.record.Findings = append(j.Findings(), j.record.Findings...)
		return nil
	})
	return plan, err
}

// choose readies the cross-validation, and settles the open parts of the recipe.
func (j *job) choose(ctx context.Context, open choices) (err error) {
	o := j.record.Options
	j.Scale = open.first.Scale
	v, err := newValidation(ctx, j.Fitter, o.Tune)
	if err != nil {
		return err
	}
	if len(v.heldOut) == 0 {
		return j.guess(ctx, open)
	}
	j.validation = v
	if o.Calibrate == modelv1.Choice_CHOICE_OFF {
		o.Calibrate = modelv1.Choice_CHOICE_AUTO // any search yields probabilities, so a rebuild must ask for them
	}
	if open.none() {
		return nil
	}
	if o.Tune.Search != modelv1.TuneSearch_TUNE_SEARCH_FULL || open.manyFamilies() {
		if j.Recipe, err = quickSearch(ctx, v, open, j.Examples); err != nil {
			return err
		}
	} else {
		j.Recipe = open.first
	}
	if o.Tune.Search == modelv1.TuneSearch_TUNE_SEARCH_FULL {
		j.Recipe, err = fullSearch(ctx, v, j.Recipe, o)
	}
	return err
}

// guess settles the recipe of a table in which no class has a second row. Each row
// is all that is known of its class, so none may be given up for a wider margin.
func (j *job) guess(ctx context.Context, open choices) error {
	r := open.first
	r.FeatureWeights = r.FeatureWeights && len(open.featureWeights) == 1
	scaled, err := j.Scaled(ctx, j.Compute, r.Scale)
	if err != nil {
		return err
	}
	j.Recipe = newLattice(scaled, r.Kernel, open).recipe(r, point{cost: 12, gamma: 2})
	j.record.Warnings = append(j.record.Warnings,
		"no class has two rows, so nothing could be cross-validated: the recipe is a guess from the spread of the rows, and there are no probabilities")
	return nil
}
