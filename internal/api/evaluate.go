package api

import (
	"context"

	"github.com/svmtree/svmtree/internal/dataset"
	"github.com/svmtree/svmtree/internal/evaluate"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func (s *service) Evaluate(stream svmtreev1.SVMTreeService_EvaluateServer) error {
	ctx, parts := stream.Context(), parts{service: s}
	var scorer *evaluate.Scorer
	err := eachRequest(stream.Recv, func(request *svmtreev1.EvaluateRequest) (err error) {
		if scorer == nil {
			if scorer, err = s.newScorer(ctx, request.GetBatch()); err != nil {
				return err
			}
		}
		return parts.add(request.GetBatch(), func(table *dataset.Table) error { return scorer.Add(ctx, table) })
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

func (s *service) newScorer(ctx context.Context, first *svmtreev1.ClassifyRequest) (*evaluate.Scorer, error) {
	options, err := routingOptions(first)
	if err != nil {
		return nil, err
	}
	loaded, err := s.Registry.Resolve(ctx, first.GetModel())
	if err != nil {
		return nil, err
	}
	return evaluate.New(loaded.Model, loaded.Classifier, options), nil
}
