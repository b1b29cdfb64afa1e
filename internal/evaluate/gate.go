package evaluate

import (
	"context"
	"fmt"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Gate is held-out rows and the accuracy that a new model must reach on them.
// Without rows it passes every model.
type Gate struct {
	Rows        *table.Table
	MinAccuracy float64
}

// Fit trains a model and scores it on the gate's rows. A model that misses the
// gate is returned with its accuracy and an error.
func (g Gate) Fit(ctx context.Context, rows *table.Table, options *modelv1.TrainOptions, env tune.Env) (m *model.Model, accuracy *float64, err error) {
	if g.Rows != nil {
		if err := CheckTestRows(rows, g.Rows, options, env.Limits); err != nil {
			return nil, nil, gateError(err)
		}
	}
	if m, err = tune.Train(ctx, rows, options, env); err != nil || g.Rows == nil {
		return m, nil, err
	}
	env.Progress(&modelv1.Progress{Phase: "checking the gate"})
	scorer := New(m, routing.New(m), routing.Options{Budget: env.Budget})
	if err := scorer.Add(ctx, g.Rows); err != nil {
		return m, nil, gateError(err)
	}
	if accuracy = new(ratio(scorer.confusion.right(), scorer.rows)); *accuracy < g.MinAccuracy {
		err = problem.Conflict.Errorf("the model missed the gate: its accuracy on the %d held-out rows is %.6g, below %v, so it was not stored and no alias moved",
			g.Rows.Rows, *accuracy, g.MinAccuracy)
	}
	return m, accuracy, err
}

func gateError(err error) error { return fmt.Errorf("gate: %w", problem.HeldOut(err)) }
