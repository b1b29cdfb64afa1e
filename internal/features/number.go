package features

import (
	"math"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const (
	// clampScaled is the least magnitude to which a wild value is cut back.
	clampScaled = 1e6
	// rangeSlack is the share of a feature's training range by which a value
	// may pass either end and still count as inside.
	rangeSlack = 0.1
	// farDate is 30 years. Time moves on, so a later date is answered as the
	// latest known, but one this far off is likely not in seconds.
	farDate = 30 * 365 * 24 * 3600
)

// number encodes a numeric feature.
type number struct {
	feature        int
	column         int32
	center, factor float64
	low, high      float64 // values between these need no further check
	least          float64 // low, but for the floor
	gap            output
	stored         *modelv1.Feature
}

func newNumber(f int, feature *modelv1.Feature, value output) number {
	n := number{feature: f, column: value.column, center: feature.GetCenter(), factor: feature.GetFactor() * float64(value.value), stored: feature}
	n.low, n.high = insideRange(feature)
	n.least = n.low
	if floor := feature.GetFloor(); floor > 0 {
		n.low = max(n.low, floor)
	}
	return n
}

func insideRange(f *modelv1.Feature) (low, high float64) {
	if span := f.GetMax() - f.GetMin(); span > 0 {
		return f.GetMin() - rangeSlack*span, f.GetMax() + rangeSlack*span
	}
	reach := min(maxRaw, clampScaled/math.Abs(f.GetFactor()))
	return f.GetCenter() - reach, f.GetCenter() + reach
}

func (n *number) scale(value float64) float64 { return (value - n.center) * n.factor }

// fill returns what stands in for a value that is not finite.
func (n *number) fill(value float64, out []float32, v *verdict) float64 {
	switch f := n.stored; {
	case !math.IsNaN(value):
		v.note(n.feature, refusedInfinite, certain)
	case f.Fill != nil:
		return f.GetFill()
	case f.GapFill == nil:
		v.note(n.feature, refusedGap, certain)
	case f.GetGapIndicator():
		out[n.gap.column] += n.gap.value
	default:
		v.note(n.feature, newGap, certain)
	}
	return n.stored.GetGapFill()
}

// scaleUnusual scales a value that is not between low and high.
func (n *number) scaleUnusual(value float64, out []float32, v *verdict) float32 {
	if !isFinite(value) {
		value = n.fill(value, out, v)
	}
	f := n.stored
	low, high := n.least, n.high
	beyond := max(low-value, value-high)
	switch {
	case f.GetMinor(), f.GetDate() && beyond < max(farDate, high-low):
		value = min(max(value, low), high)
	case value > 0 && value < f.GetFloor():
		v.note(n.feature, farSmaller, certain)
	case beyond <= 0:
	case f.GetFactor() == 0:
		v.note(n.feature, farOutside, certain)
	default:
		beyond /= f.GetMax() - f.GetMin()
		v.note(n.feature, farOutside, beyond*beyond)
	}
	if n.factor == 0 {
		return 0
	}
	if scaled := n.scale(value); math.Abs(scaled) <= clampScaled {
		return float32(scaled)
	}
	limit := max(clampScaled, 2*math.Abs(n.scale(low)), 2*math.Abs(n.scale(high)))
	return float32(max(-limit, min(limit, n.scale(value))))
}

func isFinite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }
