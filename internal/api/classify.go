package api

import (
	"context"
	"time"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/registry"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/telemetry"
	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

var errNoRows = problem.Invalid.Errorf("there are no rows")

func (s *service) Classify(ctx context.Context, request *svmtreev1.ClassifyRequest) (*svmtreev1.ClassifyResponse, error) {
	loaded, pair, err := s.Registry.Route(ctx, request.GetModel())
	if err != nil {
		return nil, err
	}
	options, err := wire.RoutingOptions(request, loaded.Model.Classes)
	if err != nil {
		return nil, err
	}
	table, err := s.table(request, request.GetFeatureNames())
	if err != nil {
		return nil, err
	}
	if err := s.reserve(ctx, loaded.Classifier, table.Rows, answerCost(loaded.Model, table.Rows, options, request.GetPacked() != nil)); err != nil {
		return nil, err
	}
	result, err := s.classify(ctx, loaded, pair, table, options)
	if err != nil {
		return nil, err
	}
	return wire.Reply(request, loaded.Model, loaded.Version, result), nil
}

func (s *service) ClassifyStream(stream svmtreev1.SVMTreeService_ClassifyStreamServer) error {
	return eachRequest(stream.Recv, func(request *svmtreev1.ClassifyRequest) error {
		reply, err := s.Classify(stream.Context(), request)
		if err != nil {
			return err
		}
		return stream.Send(reply)
	})
}

// classify routes live traffic, from either protocol, and counts it.
func (s *service) classify(ctx context.Context, loaded *registry.Loaded, pair *registry.Pair, table *table.Table, options routing.Options) (*routing.Result, error) {
	series := loaded.Observer.(*telemetry.Model)
	options.Budget, options.Timed = s.Budget, series.ShouldTime(table.Rows)
	start := time.Now()
	result, err := loaded.Classifier.Classify(ctx, table, options)
	if err != nil {
		return nil, err
	}
	series.Record(result, options, time.Since(start))
	if pair != nil && len(options.Thresholds) == 0 { // thresholds suit only the version that they were chosen for
		s.Rollout.Comparer.Add(pair, loaded, table, result.Class, options)
	}
	s.Tracing.Classified(ctx, loaded.Name, loaded.Version, table.Rows)
	return result, nil
}

// rowsRequest is a request that carries rows in either form.
type rowsRequest interface {
	GetRows() []*svmtreev1.Row
	GetPacked() *svmtreev1.PackedRows
	GetFeatureNames() []string
}

func (s *service) table(request rowsRequest, names []string) (*table.Table, error) {
	table, err := wire.Table(request.GetRows(), request.GetPacked(), names)
	if err != nil {
		return nil, err
	}
	return table, s.checkRows(table.Rows)
}

func (s *service) checkRows(rows int) error {
	if rows > s.Limits.Rows {
		return problem.Limit.Errorf("the message has %d rows, over the limit of %d (%v); send them in parts", rows, s.Limits.Rows, problem.Option("max_rows"))
	}
	return nil
}
