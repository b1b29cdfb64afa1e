package api

import (
	"context"

	"github.com/dustin/go-humanize"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
)

// rowCost is the most bytes that one row's answer can take. A reply can be far
// larger than its request, so it is sized before any row is routed.
type rowCost struct{ wire, memory int64 }

// The parts of an answer, without their labels.
var (
	packedCost      = rowCost{wire: 13, memory: 16}
	predictionCost  = rowCost{wire: 20, memory: 150}
	detailCost      = rowCost{wire: 4, memory: 150}
	candidateCost   = rowCost{wire: 15, memory: 100}
	scoringCost     = rowCost{memory: 40}
	reasonCost      = rowCost{wire: 17, memory: 150}
	probabilityCost = rowCost{wire: 8, memory: 8}
	stepCost        = rowCost{wire: 36, memory: 170}
)

func (c *rowCost) add(count int, part rowCost, labelBytes int) {
	c.wire += int64(count) * (part.wire + int64(labelBytes))
	c.memory += int64(count) * part.memory
}

func answerCost(m *model.Model, rows int, options routing.Options, packed bool) (cost rowCost) {
	detailed := options.TopK > 1 || options.Trace || options.Explain > 0
	if rows == 1 && !detailed {
		return cost // one plain answer is not worth measuring
	}
	label := longestLabel(m)
	if packed {
		cost.add(1, packedCost, 0)
	} else {
		cost.add(1, predictionCost, label)
	}
	if detailed {
		cost.add(1, detailCost, 0)
		cost.add(max(options.TopK-1, 0), candidateCost, label)
	}
	if options.Probabilities || len(options.Thresholds) > 0 {
		cost.add(len(m.Classes), probabilityCost, 0)
	}
	if options.Explain > 0 {
		const usualName = 64
		cost.add(min(options.Explain, routing.MaxReasons), reasonCost, usualName)
	}
	if options.Trace {
		cost.add(len(m.Tree), stepCost, 0)
		cost.add(labelledSteps(m), stepCost, 2*label)
	}
	return cost
}

// labelledSteps is the most machines outside the tree that a row can meet.
func labelledSteps(m *model.Model) int {
	switch m.Scheme {
	case model.Tree:
		return min(len(m.Pairs), 1)
	case model.OneVsOne:
		return len(m.Pairs)
	default:
		return len(m.Classes)
	}
}

func longestLabel(m *model.Model) (bytes int) {
	for _, label := range m.Classes {
		bytes = max(bytes, len(label))
	}
	return bytes
}

// reserve refuses too large a reply, and sets aside the memory to make one.
func (s *service) reserve(ctx context.Context, classifier *routing.Classifier, rows int, cost rowCost) error {
	if limit := s.Limits.MessageBytes; int64(rows)*cost.wire > limit {
		return problem.Limit.Errorf("the reply for %d rows could pass the limit of %s (--max-message-size); send at most %d rows at a time, or ask for less about each",
			rows, humanize.IBytes(uint64(limit)), limit/cost.wire)
	}
	// A short sparse row is as wide as the model once scaled.
	return admission.Reserve(ctx, classifier.ScaledBytes(rows, s.Budget)+int64(rows)*(cost.wire+cost.memory))
}
