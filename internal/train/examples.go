package train

import (
	"slices"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// examples is scaled, labelled rows to learn from.
type examples struct {
	schema  *features.Schema
	classes []string
	x       kernel.Matrix
	class   []int32 // of each row of x
	// stated is each row's own weight times its class's, and weight is that
	// after any balancing. Either is nil if all are 1.
	stated, weight []float64
	// byClass lists the rows of x in use. A fold of a cross-validation lists
	// only some, and shares the rest of the fields.
	byClass [][]int32
}

// prepare checks and scales a table, leaving out the rows that weigh nothing.
func prepare(t *table.Table, o *modelv1.TrainOptions, limits table.Limits) (*examples, error) {
	switch {
	case t.Rows == 0:
		return nil, problem.Invalid.Errorf("there are no rows to train on")
	case len(t.Labels) != t.Rows:
		return nil, problem.Invalid.Errorf("training needs a label for each row: there are %d rows and %d labels", t.Rows, len(t.Labels))
	case len(t.Weights) != 0 && len(t.Weights) != t.Rows:
		return nil, problem.Invalid.Errorf("there are %d rows and %d weights", t.Rows, len(t.Weights))
	}
	// The whole table is checked first, so that an error has the caller's row number.
	schema, err := features.Fit(t, o, limits)
	if err != nil {
		return nil, err
	}
	e := &examples{schema: schema}
	if e.classes, e.class, err = table.Classes(t.Labels, limits); err != nil {
		return nil, err
	}
	if err := e.checkRowWeights(t.Weights); err != nil {
		return nil, err
	}
	if slices.Contains(t.Weights, 0) {
		return prepare(t.Select(weightyRows(t.Weights)), o, limits)
	}
	if e.x, err = schema.Transform(t); err != nil {
		return nil, err
	}
	e.byClass = groupByClass(e.class, len(e.classes))
	return e, e.weigh(t.Weights, o)
}

// size counts the rows of some classes.
func (e *examples) size(classes []int32) int {
	rows := 0
	for _, class := range classes {
		rows += len(e.byClass[class])
	}
	return rows
}

func (e *examples) classRows() []int64 {
	counts := make([]int64, len(e.byClass))
	for class, rows := range e.byClass {
		counts[class] = int64(len(rows))
	}
	return counts
}

func groupByClass(class []int32, classes int) [][]int32 {
	counts := make([]int, classes)
	for _, c := range class {
		counts[c]++
	}
	groups := make([][]int32, classes)
	for c, count := range counts {
		groups[c] = make([]int32, 0, count)
	}
	for row, c := range class {
		groups[c] = append(groups[c], int32(row))
	}
	return groups
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// inUse returns the rows in use with their classes, and copies only if some are not.
func (e *examples) inUse() (kernel.Matrix, []int32) {
	if countRows(e.byClass) == e.x.Rows {
		return e.x, e.class
	}
	rows := slices.Concat(e.byClass...)
	class := make([]int32, len(rows))
	for i, row := range rows {
		class[i] = e.class[row]
	}
	return e.x.Select(rows), class
}
