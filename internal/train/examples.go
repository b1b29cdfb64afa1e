package train

import (
	"slices"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Examples is scaled, labelled rows to learn from.
type Examples struct {
	Schema  *features.Schema
	Classes []string
	X       kernel.Matrix
	Class   []int32 // of each row of X
	// GivenWeight is each row's own weight times its class's, and Weight is that
	// after any balancing. Either is nil if all are 1.
	GivenWeight, Weight []float64
	// ByClass lists the rows of X in use. A fold of a cross-validation lists
	// only some, and shares the rest of the fields.
	ByClass [][]int32

	tableRows []int32 // of each row of X, if some were left out
}

// Locate makes an error that names a row of X name the row of the caller's table.
func (e *Examples) Locate(err error) error {
	if e.tableRows == nil {
		return err
	}
	return problem.MapRows(err, func(row int) int { return int(e.tableRows[row]) })
}

// Prepare checks and scales a table, leaving out the rows that weigh nothing.
func Prepare(t *table.Table, o *modelv1.TrainOptions, limits table.Limits) (*Examples, error) {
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
	e := &Examples{Schema: schema}
	if e.Classes, e.Class, err = table.Classes(t.Labels, limits); err != nil {
		return nil, err
	}
	if err := e.checkRowWeights(t.Weights); err != nil {
		return nil, err
	}
	if slices.Contains(t.Weights, 0) {
		e.tableRows = weightyRows(t.Weights)
		kept, err := Prepare(t.Select(e.tableRows), o, limits)
		if err != nil {
			return nil, e.Locate(err)
		}
		kept.tableRows = e.tableRows
		return kept, nil
	}
	if e.X, err = schema.Transform(t); err != nil {
		return nil, err
	}
	e.ByClass = GroupByClass(e.Class, len(e.Classes))
	return e, e.weigh(t.Weights, o)
}

// size counts the rows of some classes.
func (e *Examples) size(classes []int32) int {
	rows := 0
	for _, class := range classes {
		rows += len(e.ByClass[class])
	}
	return rows
}

func (e *Examples) ClassRows() []int64 {
	counts := make([]int64, len(e.ByClass))
	for class, rows := range e.ByClass {
		counts[class] = int64(len(rows))
	}
	return counts
}

// GroupByClass lists the rows of each class.
func GroupByClass(class []int32, classes int) [][]int32 {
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

// inUse returns the rows in use with their classes, and copies only if some are not.
func (e *Examples) inUse() (kernel.Matrix, []int32) {
	if e.size(kernel.Sequence(len(e.Classes))) == e.X.Rows {
		return e.X, e.Class
	}
	rows := slices.Concat(e.ByClass...)
	class := make([]int32, len(rows))
	for i, row := range rows {
		class[i] = e.Class[row]
	}
	return e.X.Select(rows), class
}
