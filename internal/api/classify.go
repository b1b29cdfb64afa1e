package api

import (
	"context"
	"math"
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
	options, err := s.routingOptions(request)
	if err != nil {
		return nil, err
	}
	loaded, err := s.Registry.Resolve(ctx, request.GetModel())
	if err != nil {
		return nil, err
	}
	table, err := s.table(request, request.GetFeatureNames())
	if err != nil {
		return nil, err
	}
	options.TopK = min(options.TopK, len(loaded.Model.Classes))
	if err := s.reserve(ctx, loaded.Model, table.Rows, answerCost(loaded.Model, table.Rows, options, request.GetPacked() != nil)); err != nil {
		return nil, err
	}
	result, err := s.classify(ctx, loaded, table, options)
	if err != nil {
		return nil, err
	}
	reply := &svmtreev1.ClassifyResponse{Version: loaded.Version}
	answers := answers{result, loaded.Model.Classes, request.GetMinMembership()}
	if request.GetPacked() != nil {
		reply.Packed = answers.packed(options.TopK > 1 || options.Trace)
	} else {
		reply.Predictions = answers.predictions()
	}
	return reply, nil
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
func (s *service) classify(ctx context.Context, loaded *registry.Loaded, table *table.Table, options routing.Options) (*routing.Result, error) {
	series := loaded.Observer.(*telemetry.Model)
	options.Timed = series.ShouldTime(table.Rows)
	start := time.Now()
	result, err := loaded.Classifier.Classify(ctx, table, options)
	if err != nil {
		return nil, err
	}
	series.Record(result, options, time.Since(start))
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
		return problem.Limit.Errorf("the message has %d rows, over the limit of %d (--max-rows); send them in parts", rows, s.Limits.Rows)
	}
	return nil
}

func (s *service) routingOptions(request *svmtreev1.ClassifyRequest) (routing.Options, error) {
	options := routing.Options{Band: request.GetBand(), TopK: int(request.GetTopK()), Trace: request.GetTrace(), Budget: s.Budget}
	switch request.GetRouting() {
	case svmtreev1.Routing_ROUTING_UNSPECIFIED, svmtreev1.Routing_ROUTING_MEMBERSHIP:
		options.Rule = routing.Membership
	case svmtreev1.Routing_ROUTING_HARD:
		options.Rule = routing.Hard
	case svmtreev1.Routing_ROUTING_PIECEWISE:
		options.Rule = routing.Piecewise
	default:
		return options, problem.Invalid.Errorf("routing %d is unknown; use membership, hard or piecewise", request.GetRouting())
	}
	// Comparisons are written so that NaN fails them.
	bandFits := request == nil || request.Band == nil || (options.Band > 0 && options.Band <= math.MaxFloat64)
	minimumFits := request.GetMinMembership() >= 0 && request.GetMinMembership() <= 1
	switch {
	case !bandFits:
		return options, problem.Invalid.Errorf("band is %v; it must be a finite number above 0 (hard routing has no band)", options.Band)
	case !minimumFits:
		return options, problem.Invalid.Errorf("min_membership is %v; it must be from 0 to 1", request.GetMinMembership())
	case options.TopK < 0:
		return options, problem.Invalid.Errorf("top_k is %d; it cannot be negative", options.TopK)
	}
	return options, nil
}
