package features

import (
	"cmp"
	"math"

	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// fitScaling sets the center and factor of each numeric feature that varies.
func fitScaling(features []*modelv1.Feature, t *table.Table, scale modelv1.Scale, k modelv1.Kernel) {
	for _, f := range features {
		switch span := f.GetMax() - f.GetMin(); {
		case span < 1/maxRaw: // text, or as good as constant
			f.Max = f.GetMin()
			f.Center = f.GetMin()
		case scale == modelv1.Scale_SCALE_NONE:
			f.Factor = 1
			if ignoresShifts(k) {
				// Far from 0, float32 would round the column's differences away.
				f.Center = min(max(0, f.GetMin()), f.GetMax())
			}
		default:
			f.Center, f.Factor = f.GetMin()+span/2, 2/span
		}
	}
	if scale == modelv1.Scale_SCALE_STANDARD {
		standardise(features, t)
	}
}

// ignoresShifts is true of the kernels whose machines give the same decision
// values when a constant is added to a feature.
func ignoresShifts(k modelv1.Kernel) bool {
	return k != modelv1.Kernel_KERNEL_POLY && k != modelv1.Kernel_KERNEL_SIGMOID
}

// standardise turns min-max scaling into zero mean and unit variance. Summing
// values already in [-1, 1] avoids overflow and cancellation.
func standardise(features []*modelv1.Feature, t *table.Table) {
	type moments struct{ center, factor, fill, sum, squares float64 }
	columns := make([]moments, len(features))
	for j, f := range features {
		columns[j] = moments{center: f.GetCenter(), factor: f.GetFactor(), fill: cmp.Or(f.GetFill(), f.GetGapFill())}
	}
	for i := range t.Rows {
		for j, value := range t.Row(i) {
			m := &columns[j]
			if math.IsNaN(value) {
				value = m.fill
			}
			scaled := (value - m.center) * m.factor
			m.sum += scaled
			m.squares += scaled * scaled
		}
	}
	for j, m := range columns {
		mean := m.sum / float64(t.Rows)
		if variance := m.squares/float64(t.Rows) - mean*mean; variance > 0 {
			features[j].Center = m.center + mean/m.factor
			features[j].Factor = m.factor / math.Sqrt(variance)
		}
	}
}
