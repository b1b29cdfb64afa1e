// Package table owns raw cells, dense or sparse, with their names and labels.
package table

import (
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Table is rows of raw features, as a caller sent them.
type Table struct {
	// Columns describes the dense features. Names are all empty when the
	// columns are known by position alone.
	Columns []Column
	Rows    int
	// Values holds the cells row after row. NaN marks a missing value, and a
	// text column's cell is a position in its Categories.
	Values []float64
	// Sparse, when set, stands in for Columns and Values.
	Sparse *Sparse

	Labels      []string  // one a row, or none
	Weights     []float64 // one a row, or none
	LabelColumn string
	// Reading, which may be nil, says how training rows were written.
	Reading *modelv1.Reading
}

// Column is one feature of a table.
type Column struct {
	Name       string
	Text       bool
	Categories []string // may repeat, and may hold strings that no row uses
	// Kind is unspecified unless the column holds dates or its kind is Stated.
	Kind   modelv1.ColumnKind
	Stated bool // by the user, so no guess may overrule it
}

// Row returns dense row i, which shares the table's memory.
func (t *Table) Row(i int) []float64 {
	width := len(t.Columns)
	return t.Values[i*width : (i+1)*width : (i+1)*width]
}

// Validate checks that the parts of a table agree with each other. The rest of
// this package relies on that.
func (t *Table) Validate() error {
	switch {
	case t.Rows == 0:
		return problem.Invalid.Errorf("there are no rows")
	case len(t.Labels) != 0 && len(t.Labels) != t.Rows:
		return problem.Invalid.Errorf("there are %d labels for %d rows", len(t.Labels), t.Rows)
	case len(t.Weights) != 0 && len(t.Weights) != t.Rows:
		return problem.Invalid.Errorf("there are %d weights for %d rows", len(t.Weights), t.Rows)
	case t.Sparse != nil:
		return t.Sparse.validate(t.Rows)
	case len(t.Columns) == 0:
		return problem.Invalid.Errorf("the rows have no features")
	case len(t.Values) != t.Rows*len(t.Columns):
		return problem.Invalid.Errorf("%d cells do not make %d rows of %d", len(t.Values), t.Rows, len(t.Columns))
	}
	for j := range t.Columns {
		if t.Columns[j].Text {
			if err := t.validateText(j); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Table) validateText(j int) error {
	count := len(t.Columns[j].Categories)
	for i := range t.Rows {
		cell := t.Row(i)[j]
		if !math.IsNaN(cell) && !IsPosition(cell, count) {
			return t.CellError(i, j, "the cell is not a position among the column's %d categories", count)
		}
	}
	return nil
}

// IsPosition reports whether value is a whole number from 0 to under count.
func IsPosition(value float64, count int) bool {
	return value >= 0 && value < float64(count) && value == math.Trunc(value)
}

// Select copies the listed rows into a new table.
func (t *Table) Select(rows []int32) *Table {
	selected := &Table{
		Columns: slices.Clone(t.Columns), Rows: len(rows), LabelColumn: t.LabelColumn, Reading: t.Reading,
		Labels: Pick(t.Labels, rows), Weights: Pick(t.Weights, rows),
	}
	if t.Sparse != nil {
		selected.Sparse = &Sparse{}
		for _, row := range rows {
			selected.Sparse.AppendRow(t.Sparse.Row(int(row)))
		}
		return selected
	}
	for j := range selected.Columns {
		selected.Columns[j].Categories = slices.Clip(t.Columns[j].Categories)
	}
	selected.Values = make([]float64, 0, len(rows)*len(t.Columns))
	for _, row := range rows {
		selected.Values = append(selected.Values, t.Row(int(row))...)
	}
	return selected
}

// Pick returns the listed elements of values, or nil if there are no values.
func Pick[T any](values []T, rows []int32) []T {
	if len(values) == 0 {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

// Names returns the names of the columns, or nil if they have none.
func (t *Table) Names() []string {
	if !slices.ContainsFunc(t.Columns, func(column Column) bool { return column.Name != "" }) {
		return nil
	}
	names := make([]string, len(t.Columns))
	for j, column := range t.Columns {
		names[j] = column.Name
	}
	return names
}
