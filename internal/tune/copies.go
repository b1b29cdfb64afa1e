package tune

import (
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/train"
)

const (
	// A column with this many different values is a measurement and not a category.
	leastMeasuredValues = 32
	// With this many possible rows for each actual one, few are equal by chance.
	sparseness = 10
	// A join or oversampling makes at least this share of a class copies.
	leastCopied = 0.3
	// surveyedRows are enough to count a column's values.
	surveyedRows = 1000
)

// originals returns, for each row, the first row of its class that it is a copy
// of, or else the row itself. A model that had trained on a held-out row's copy
// would score best by learning the rows by heart.
//
// Equal rows of a coarse table are not copies, nor are a few in a class: new rows
// will repeat them too.
func originals(e *train.Examples) []int32 {
	original := kernel.Sequence(e.X.Rows)
	if e.X.Sparse == nil && repeatsByChance(e.X) {
		return original
	}
	compare := func(a, b int32) int { return e.X.Compare(int(a), int(b)) }
	for _, rows := range e.ByClass {
		rows = slices.Clone(rows)
		slices.SortFunc(rows, compare)
		distinct := len(slices.CompactFunc(slices.Clone(rows), func(a, b int32) bool { return compare(a, b) == 0 }))
		if copies := len(rows) - distinct; float64(copies) < leastCopied*float64(len(rows)) {
			continue
		}
		for len(rows) > 0 {
			equal := 1
			for equal < len(rows) && compare(rows[0], rows[equal]) == 0 {
				equal++
			}
			first := slices.Min(rows[:equal])
			for _, row := range rows[:equal] {
				original[row] = first
			}
			rows = rows[equal:]
		}
	}
	return original
}

// repeatsByChance is true unless the measurements can combine in far more ways than there are rows.
func repeatsByChance(x kernel.Matrix) bool {
	combinations, values := 1, map[float32]bool{}
	for column := range x.Width {
		clear(values)
		for row := 0; row < x.Rows; row += max(x.Rows/surveyedRows, 1) {
			values[x.Row(row)[column]] = true
		}
		if len(values) < leastMeasuredValues {
			continue
		}
		if combinations *= len(values); combinations > sparseness*x.Rows {
			return false
		}
	}
	return true
}
