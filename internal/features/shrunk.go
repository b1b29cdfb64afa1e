package features

import (
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Where the training ranges start at 0, rows in a smaller unit stay inside them,
// huddled in a corner where no training row is. Their sum gives them away.
const (
	shrunkShare   = 0.25 // of the least sum in training
	sureOfLeast   = 100  // rows
	sureOfSumming = 4    // numeric features; one or two are often near 0 by chance
)

// leastSum returns the sum under which a row counts as shrunk, or 0. Negative
// features give 0, since the origin may then lie amid the data.
func leastSum(t *table.Table, features []*modelv1.Feature) float64 {
	var numeric []int
	for j, f := range features {
		if !isText(f) {
			numeric = append(numeric, j)
		}
	}
	negative := slices.ContainsFunc(features, func(f *modelv1.Feature) bool { return f.GetMin() < 0 })
	if negative || t.Rows < sureOfLeast || len(numeric) < sureOfSumming {
		return 0
	}
	least := math.Inf(1)
	for i := range t.Rows {
		row, sum := t.Row(i), 0.0
		for _, j := range numeric {
			if row[j] > 0 { // which a missing value is not
				sum += row[j]
			}
		}
		least = min(least, sum)
	}
	return shrunkShare * least
}

// isShrunk reports whether row i is far smaller than any in training. For an
// ordinary row it stops within a few cells. A row with a gap is never shrunk.
func (e Encoder) isShrunk(i int) bool {
	left := e.schema.stored.GetLeastSum()
	switch {
	case left == 0:
		return false
	case e.table.Sparse != nil:
		_, values := e.table.Sparse.Row(i)
		return sumsUnder(values, left)
	case e.mapping == nil:
		return sumsUnder(e.table.Row(i), left)
	}
	row := e.table.Row(i)
	for f, j := range e.mapping.columns {
		if !isText(e.schema.features[f]) {
			if left -= math.Abs(row[j]); !(left > 0) {
				return false
			}
		}
	}
	return true
}

func sumsUnder(values []float64, limit float64) bool {
	for _, value := range values {
		if limit -= math.Abs(value); !(limit > 0) {
			return false
		}
	}
	return true
}
