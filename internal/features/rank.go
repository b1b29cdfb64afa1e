package features

import (
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const (
	// rankRows is enough rows to place a curve's few knots.
	rankRows = 4096
	// closeEnough is the error, in standard deviations, at which a curve needs
	// no more knots.
	closeEnough = 0.01
)

// fitRanks gives each numeric feature its curve, or finds that it holds codes.
func (c *Columns) fitRanks(features []*modelv1.Feature) {
	rows := sampleRows(c.table.Rows, rankRows)
	labels := newLabelSample(c.table, rows)
	varies := slices.ContainsFunc(features, func(f *modelv1.Feature) bool { return !isUnused(f) })
	for j, f := range features {
		switch col := &c.columns[j]; {
		case col.use == asConstant && varies:
			f.Constant, f.LeftOut = false, true
		case col.use == asNumber:
			values := c.sortedValues(j, rows)
			if codes := c.findCodes(j, values, labels); codes != nil {
				features[j] = &modelv1.Feature{Name: f.GetName(), Categories: codes, Codes: true, Open: true, GapFill: new(0.0), GapIndicator: col.gaps > 0}
			} else {
				fitCurve(f, values, col.tame)
			}
		}
	}
}

// fitCurve fits the sum of three positions from 0 to 1: in the range, among the
// rows and among the distinct values. The first keeps distances, the second
// spreads crowded values, and the third does so for the rest of a column that is
// mostly one value. The sum gets mean 0 and variance 1.
func fitCurve(f *modelv1.Feature, sorted []float64, tame tameRange) {
	for k, value := range sorted {
		sorted[k] = min(max(value, tame.least), tame.greatest)
	}
	f.Min, f.Max, f.Center = tame.least, tame.greatest, median(sorted)
	if span := f.Max - f.Min; span >= 1/maxRaw {
		f.Factor = 1 / span
	} else {
		f.Max = f.Min
	}
	var xs []float32
	var counts []float64
	for _, value := range sorted {
		if x := float32((value - f.Center) * f.Factor); len(xs) == 0 || x-xs[len(xs)-1] >= leastKnotUp {
			xs, counts = append(xs, x), append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	if len(xs) <= 2 {
		f.Knots, f.Heights = xs, []float32{0, rankedPair}[:len(xs)]
		return
	}
	ys, n := make([]float64, len(xs)), float64(len(sorted))
	var below, mean, variance float64
	for k, count := range counts {
		ys[k] = float64(xs[k]) + (below+count/2)/n + float64(k)/float64(len(xs)-1)
		below += count
		mean += count * ys[k] / n
	}
	for k, count := range counts {
		variance += count * (ys[k] - mean) * (ys[k] - mean) / n
	}
	deviation := math.Sqrt(variance)
	for _, k := range chooseKnots(xs, ys, closeEnough*deviation) {
		f.Knots, f.Heights = append(f.Knots, xs[k]), append(f.Heights, float32((ys[k]-mean)/deviation))
	}
}

// chooseKnots starts from both ends, and adds the point that is farthest from the
// lines between those chosen (Ramer, 1972; Douglas and Peucker, 1973).
func chooseKnots(xs []float32, ys []float64, tolerance float64) []int {
	knots := []int{0, len(xs) - 1}
	for len(knots) < kernel.MaxKnots {
		farthest, after, distance := 0, 0, tolerance
		for piece, end := range knots[1:] {
			start := knots[piece]
			slope := (ys[end] - ys[start]) / float64(xs[end]-xs[start])
			for k := start + 1; k < end; k++ {
				if d := math.Abs(ys[k] - ys[start] - slope*float64(xs[k]-xs[start])); d > distance {
					farthest, after, distance = k, piece, d
				}
			}
		}
		if farthest == 0 {
			break
		}
		knots = slices.Insert(knots, after+1, farthest)
	}
	return knots
}
