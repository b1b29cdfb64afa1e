package api

import (
	"context"

	"github.com/svmtree/svmtree/internal/evaluate"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func (s *service) Evaluate(stream svmtreev1.SVMTreeService_EvaluateServer) error {
	ctx, parts := stream.Context(), parts{service: s}
	var scorer *scoring
	err := eachRequest(stream.Recv, func(request *svmtreev1.EvaluateRequest) (err error) {
		if scorer == nil {
			if scorer, err = s.newScoring(ctx, request.GetBatch()); err != nil {
				return err
			}
		}
		return parts.add(request.GetBatch(), func(data *table.Table) error {
			if err := s.reserve(ctx, scorer.classifier, data.Rows, scoringCost); err != nil {
				return err
			}
			return scorer.Add(ctx, data)
		})
	})
	if err != nil {
		return err
	}
	if parts.rows == 0 {
		return errNoRows
	}
	evaluation, err := scorer.Result()
	if err != nil {
		return err
	}
	return stream.SendAndClose(evaluation)
}

// scoring is a scorer and its classifier.
type scoring struct {
	*evaluate.Scorer
	classifier *routing.Classifier
}

func (s *service) newScoring(ctx context.Context, first *svmtreev1.ClassifyRequest) (*scoring, error) {
	loaded, err := s.Registry.Resolve(ctx, first.GetModel())
	if err != nil {
		return nil, err
	}
	options, err := wire.RoutingOptions(first, loaded.Model.Classes)
	if err != nil {
		return nil, err
	}
	options.Budget = s.Budget
	return &scoring{evaluate.New(loaded.Model, loaded.Classifier, options), loaded.Classifier}, nil
}
