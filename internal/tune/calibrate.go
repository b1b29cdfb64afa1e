package tune

import (
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// leastSlope keeps a machine's probability rising with its decision value.
const leastSlope = 0.01

// calibrate fits a sigmoid to each machine's outcomes, of which the first are a
// tree's nodes. See Platt, "Probabilistic outputs for support vector machines"
// (1999). Without offsets, a machine's likelier side is the one that it decides for.
//
// A machine may have few rows. So a node's slope is drawn toward the slope of all
// nodes together, and the pairs, which are many, share theirs.
func calibrate(outcomes [][]outcome, nodes int, weights []float64, offsets bool) *modelv1.Calibration {
	c := &modelv1.Calibration{Slopes: make([]float64, len(outcomes)), Offsets: make([]float64, len(outcomes))}
	samples := make([][]sample, len(outcomes))
	for i := range outcomes {
		samples[i] = samplesOf(outcomes[i], weights)
	}
	vague := prior{slope: 2, slopePrecision: 0.01, offsetPrecision: math.Inf(1)}
	for _, kind := range [][2]int{{0, nodes}, {nodes, len(outcomes)}} {
		shared, _ := fitSigmoid(slices.Concat(samples[kind[0]:kind[1]]...), vague)
		for i := kind[0]; i < kind[1]; i++ {
			near := prior{shared, math.Inf(1), math.Inf(1)}
			if i < nodes && (nodes > 1 || offsets) {
				near.slopePrecision = 16 / (shared * shared)
			}
			if offsets {
				near.offsetPrecision = 1
			}
			c.Slopes[i], c.Offsets[i] = fitSigmoid(samples[i], near)
		}
	}
	return c
}

// sample is a decision value with the probability to aim for.
type sample struct{ decision, target, weight float64 }

// samplesOf aims short of 0 and 1, as if there were one more row on the wrong
// side, so that a machine that made no error is not taken for infallible.
func samplesOf(outcomes []outcome, weights []float64) []sample {
	var total float64
	for _, o := range outcomes {
		total += train.WeightOf(weights, o.row)
	}
	rows := float64(len(outcomes))
	samples := make([]sample, len(outcomes))
	for i, o := range outcomes {
		samples[i] = sample{o.decision, (1 + o.side*rows/(rows+1)) / 2, train.WeightOf(weights, o.row) / total * rows}
	}
	return samples
}

// prior is a normal belief about a sigmoid, whose offset is 0 on average. An
// infinite precision fixes its parameter.
type prior struct{ slope, slopePrecision, offsetPrecision float64 }

// fitSigmoid minimises the log loss by Newton's method, in steps of bounded size.
func fitSigmoid(samples []sample, p prior) (slope, offset float64) {
	const steps, settled, fixed = 50, 1e-3, 1e30
	slope = p.slope
	if min(p.slopePrecision, p.offsetPrecision) > fixed {
		return slope, 0
	}
	for range steps {
		ss, so, oo := min(p.slopePrecision, fixed), 0.0, min(p.offsetPrecision, fixed)
		bySlope, byOffset := ss*(slope-p.slope), oo*offset
		for _, s := range samples {
			probability := 1 / (1 + math.Exp(-slope*s.decision-offset))
			residual, curvature := s.weight*(probability-s.target), s.weight*probability*(1-probability)
			bySlope, byOffset = bySlope+residual*s.decision, byOffset+residual
			ss, so, oo = ss+curvature*s.decision*s.decision, so+curvature*s.decision, oo+curvature
		}
		determinant := ss*oo - so*so
		slopeStep, offsetStep := (so*byOffset-oo*bySlope)/determinant, (so*bySlope-ss*byOffset)/determinant
		size := max(math.Abs(slopeStep)/(1+slope), math.Abs(offsetStep))
		damping := 1 / (1 + size)
		before := slope
		slope = max(slope+damping*slopeStep, leastSlope)
		if p.offsetPrecision < fixed {
			offset += damping * offsetStep
		}
		if size < settled || slope == leastSlope && before == leastSlope && math.Abs(offsetStep) < settled {
			break
		}
	}
	return slope, offset
}

// softplus is ln(1 + eˣ), the log loss of a side against which the log odds are x.
func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
