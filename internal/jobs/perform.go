package jobs

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/evaluate"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/rollout"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// task is the work of a claimed job.
type task struct {
	*store.Lease
	progress func(*modelv1.Progress)
	admitted func() // the task has stopped waiting
}

// result is what a task made. A failed task may still have an outcome.
type result struct {
	outcome *svmtreev1.Job
	model   *rollout.NewModel
}

func (t task) enter(phase string) { t.progress(&modelv1.Progress{Phase: phase}) }

func (q *Queue) perform(ctx context.Context, t task) (made result, err error) {
	env := tune.Env{Budget: q.config.Budget, Limits: q.config.Limits, Progress: func(p *modelv1.Progress) { t.progress(proto.CloneOf(p)) }}
	err = q.withRows(ctx, t, func(trainRows, testRows *table.Table) (err error) {
		if t.Model == "" {
			made, err = compare(ctx, t, trainRows, testRows, env)
		} else {
			made, err = q.fit(ctx, t, trainRows, testRows, env)
		}
		return err
	})
	return made, err
}

// read returns nil for no id.
func (q *Queue) read(ctx context.Context, id string) (rows *table.Table, err error) {
	if id == "" {
		return nil, nil
	}
	err = q.persist(ctx, func(context.Context) (err error) {
		rows, err = q.store.ReadDataset(ctx, id)
		return err
	})
	return rows, err
}

func compare(ctx context.Context, t task, trainRows, testRows *table.Table, env tune.Env) (result, error) {
	req := &svmtreev1.CompareRequest{}
	if err := proto.Unmarshal(t.Request, req); err != nil {
		return result{}, err
	}
	comparison, err := evaluate.Compare(ctx, trainRows, testRows, req.GetOptions(), req.GetStructures(), env)
	return result{outcome: &svmtreev1.Job{Comparison: comparison}}, err
}

func (q *Queue) fit(ctx context.Context, t task, trainRows, gateRows *table.Table, env tune.Env) (result, error) {
	req := &svmtreev1.TrainRequest{}
	if err := proto.Unmarshal(t.Request, req); err != nil {
		return result{}, err
	}
	if gateRows != nil && gateRows.Names() == nil && len(gateRows.Columns) == len(trainRows.Columns) {
		for j, column := range trainRows.Columns { // so that they follow when Prepare moves these
			gateRows.Columns[j].Name = column.Name
		}
	}
	reordered := q.models.Prepare(ctx, req, trainRows)
	gate := evaluate.Gate{Rows: gateRows, MinScore: req.GetGate().GetMinAccuracy(), MinRecall: req.GetGate().GetMinRecall()}
	trained, err := gate.Fit(ctx, trainRows, req.GetOptions(), env)
	if trained.Model == nil {
		return result{}, err
	}
	if reordered != "" {
		trained.Model.Training.Warnings = append(trained.Model.Training.Warnings, reordered)
	}
	made := result{outcome: &svmtreev1.Job{Training: trained.Model.Training, GateAccuracy: trained.Accuracy, Gate: trained.Scores}}
	if err != nil {
		return made, err
	}
	t.enter("saving")
	made.model = &rollout.NewModel{Name: req.GetModel(), Alias: req.GetAlias(), Model: trained.Model, Replace: req.GetReplace(), Gate: trained.Scores}
	if req.GetGate().GetNoWorseThanLive() {
		made.model.Check = func(ctx context.Context, live *model.Model) error {
			return gate.CheckAgainst(ctx, live, trained.Scores, env.Budget)
		}
	}
	return made, nil
}
