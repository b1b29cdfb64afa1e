package wire

import (
	"math"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// RoutingOptions converts and checks a request's options, for a model with these classes.
func RoutingOptions(request *svmtreev1.ClassifyRequest, classes []string) (routing.Options, error) {
	thresholds, err := routing.Thresholds(classes, request.GetThresholds())
	options := routing.Options{
		Band: request.GetBand(), TopK: min(int(request.GetTopK()), len(classes)), Trace: request.GetTrace(),
		Probabilities: request.GetProbabilities(), Thresholds: thresholds, Explain: int(request.GetExplain()), Marks: true,
	}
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
	return options, err
}
