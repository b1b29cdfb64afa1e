package train

import (
	"context"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Examples is labelled rows to learn from.
type Examples struct {
	Classes []string
	Class   []int32 // of each row
	Group   []int32 // of each row, if the options name a group column
	// OwnWeight is each row's own weight, GivenWeight is that times its class's, and
	// Weight is that after any balancing. Each is nil if all are 1.
	OwnWeight, GivenWeight, Weight []float64
	// ByClass lists the rows in use. A fold of a cross-validation lists only some,
	// and shares the rest of the fields.
	ByClass [][]int32

	// Schema and X are set once the examples are in a space.
	Schema *features.Schema
	X      kernel.Matrix
	grid   func() *kernel.Grid   // that suits X, or nil
	origin func() *kernel.Origin // likewise
	binary func() *kernel.Binary // likewise

	table     *table.Table
	tableRows []int32 // the caller's number of each row, if some were left out
	columns   *features.Columns
	scaled    map[modelv1.Scale]*Examples
}

// Prepare checks a table, leaving out the rows that weigh nothing.
func Prepare(ctx context.Context, budget *compute.Budget, t *table.Table, o *modelv1.TrainOptions, limits table.Limits) (*Examples, error) {
	switch {
	case t.Rows == 0:
		return nil, problem.Invalid.Errorf("there are no rows to train on")
	case len(t.Labels) != t.Rows:
		return nil, problem.Invalid.Errorf("training needs a label for each row: there are %d rows and %d labels", t.Rows, len(t.Labels))
	case len(t.Weights) != 0 && len(t.Weights) != t.Rows:
		return nil, problem.Invalid.Errorf("there are %d rows and %d weights", t.Rows, len(t.Weights))
	}
	// Rows that weigh nothing are checked too.
	columns, err := features.Survey(ctx, budget, t, o, limits)
	if err != nil {
		return nil, err
	}
	e := &Examples{Group: columns.Groups(), table: t, columns: columns, scaled: map[modelv1.Scale]*Examples{}}
	if e.Classes, e.Class, err = table.Classes(t.Labels, limits); err != nil {
		return nil, err
	}
	if err := e.checkRowWeights(t.Weights); err != nil {
		return nil, err
	}
	if slices.Contains(t.Weights, 0) {
		e.tableRows = rowsWithWeight(t.Weights)
		kept, err := Prepare(ctx, budget, t.Select(e.tableRows), o, limits)
		if err != nil {
			return nil, e.Locate(err)
		}
		kept.tableRows = e.tableRows
		return kept, nil
	}
	e.ByClass = GroupByClass(e.Class, len(e.Classes))
	return e, e.weigh(t.Weights, o)
}

// Select copies some rows, of which each class needs one, into examples that are in no space yet.
func (e *Examples) Select(rows []int32) *Examples {
	selected := &Examples{
		Classes: e.Classes, Class: table.Pick(e.Class, rows), Group: table.Pick(e.Group, rows),
		OwnWeight: table.Pick(e.OwnWeight, rows), GivenWeight: table.Pick(e.GivenWeight, rows), Weight: table.Pick(e.Weight, rows),
		table: e.table.Select(rows), tableRows: rows, columns: e.columns, scaled: map[modelv1.Scale]*Examples{},
	}
	if e.tableRows != nil {
		selected.tableRows = table.Pick(e.tableRows, rows)
	}
	selected.ByClass = GroupByClass(selected.Class, len(e.Classes))
	return selected
}

// Using returns the examples with only these rows of each class in use.
func (e *Examples) Using(byClass [][]int32) *Examples {
	using := *e
	using.ByClass = byClass
	return &using
}

// Locate makes an error that names one of these rows name the row of the caller's table.
func (e *Examples) Locate(err error) error {
	if e.tableRows == nil {
		return err
	}
	return problem.MapRows(err, func(row int) int { return int(e.tableRows[row]) })
}

// Findings returns what was noticed about the columns and labels of examples in a space.
func (e *Examples) Findings() []*modelv1.Finding {
	findings := e.columns.Findings(e.Schema, e.Classes, e.Class)
	for _, finding := range findings {
		if finding.Row > 0 && e.tableRows != nil {
			finding.Row = int64(e.tableRows[finding.Row-1]) + 1
		}
	}
	return findings
}

// size counts the rows in use of some classes.
func (e *Examples) size(classes []int32) int {
	rows := 0
	for _, class := range classes {
		rows += len(e.ByClass[class])
	}
	return rows
}

// ClassRows counts the rows in use of each class.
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

func (e *Examples) rowsInUse() []int32 { return slices.Concat(e.ByClass...) }
