package jobs

import (
	"context"

	"github.com/dustin/go-humanize"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/evaluate"
	"github.com/svmtree/svmtree/internal/problem"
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
	version *store.NewVersion
}

func (t task) enter(phase string) { t.progress(&modelv1.Progress{Phase: phase}) }

func (q *Queue) perform(ctx context.Context, t task) (made result, err error) {
	env := tune.Env{Budget: q.config.Budget, Limits: q.config.Limits, Progress: func(p *modelv1.Progress) { t.progress(proto.CloneOf(p)) }}
	err = q.withRows(ctx, t, func(trainRows, testRows *table.Table) (err error) {
		if t.Model == "" {
			made, err = compare(ctx, t, trainRows, testRows, env)
		} else {
			made, err = fit(ctx, t, trainRows, testRows, env)
		}
		return err
	})
	if limit := q.config.ModelBytes; err == nil && made.version != nil && limit > 0 && int64(len(made.version.File)) > limit {
		err = problem.Limit.Errorf("the model's file takes %s, over the limit of %s (--max-model-size), so it could not be imported again; raise the limit, or train on fewer rows or features",
			humanize.IBytes(uint64(len(made.version.File))), humanize.IBytes(uint64(limit)))
	}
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

func fit(ctx context.Context, t task, trainRows, gateRows *table.Table, env tune.Env) (result, error) {
	req := &svmtreev1.TrainRequest{}
	if err := proto.Unmarshal(t.Request, req); err != nil {
		return result{}, err
	}
	m, accuracy, err := evaluate.Gate{Rows: gateRows, MinAccuracy: req.GetGate().GetMinAccuracy()}.Fit(ctx, trainRows, req.GetOptions(), env)
	if m == nil {
		return result{}, err
	}
	made := result{outcome: &svmtreev1.Job{Training: m.Training, GateAccuracy: accuracy}}
	if err != nil {
		return made, err
	}
	t.enter("saving")
	made.version = &store.NewVersion{Name: req.GetModel(), Alias: req.GetAlias()}
	made.version.File, err = m.Marshal()
	return made, err
}
