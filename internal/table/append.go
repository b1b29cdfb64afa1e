package table

import (
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
)

// Append copies the rows of more onto the end of t, which may be the zero
// Table. Names may be left out of more. After an error t is unchanged.
func (t *Table) Append(more *Table) error {
	if more.Rows == 0 {
		return nil
	}
	if t.Rows == 0 {
		t.adoptShape(more)
	}
	if err := t.checkSameShape(more); err != nil {
		return err
	}
	if t.Sparse != nil {
		t.Sparse.appendRows(more.Sparse)
	} else {
		t.appendDense(more)
	}
	if len(t.Weights)+len(more.Weights) > 0 {
		t.Weights = padWithOnes(append(padWithOnes(t.Weights, t.Rows), more.Weights...), t.Rows+more.Rows)
	}
	t.Labels = appendDoubling(t.Labels, more.Labels)
	t.Rows += more.Rows
	return nil
}

func (t *Table) adoptShape(more *Table) {
	t.Columns, t.Sparse = make([]Column, len(more.Columns)), nil
	for j, column := range more.Columns {
		t.Columns[j] = Column{Name: column.Name, Kind: column.Kind, Stated: column.Stated}
	}
	if more.Sparse != nil {
		t.Sparse = &Sparse{}
	}
	t.Reading = more.Reading
	if t.LabelColumn == "" {
		t.LabelColumn = more.LabelColumn
	}
}

func (t *Table) checkSameShape(more *Table) error {
	row := problem.Row(t.Rows)
	switch {
	case (t.Sparse == nil) != (more.Sparse == nil):
		return problem.Invalid.Errorf("%v: sparse and dense rows cannot be mixed", row)
	case len(t.Columns) != len(more.Columns):
		return problem.Invalid.Errorf("%v has %d features, but earlier rows have %d", row, len(more.Columns), len(t.Columns))
	case t.Rows > 0 && (len(t.Labels) == 0) != (len(more.Labels) == 0):
		return problem.Invalid.Errorf("%v: either every row has a label or none has", row)
	}
	for j, column := range more.Columns {
		if column.Name != "" && column.Name != t.Columns[j].Name {
			return problem.Invalid.Errorf("%v: %v is now named %.80q, but was %.80q", row, problem.Column{Index: j}, column.Name, t.Columns[j].Name)
		}
		if column.Text == t.Columns[j].Text {
			continue
		}
		if i := more.FirstPresent(j); i >= 0 && t.FirstPresent(j) >= 0 {
			return t.CellError(t.Rows+i, j, "the column mixes numbers and text")
		}
	}
	return nil
}

// FirstPresent returns the first row with a value in column j, or -1.
func (t *Table) FirstPresent(j int) int {
	for i := range t.Rows {
		if !math.IsNaN(t.Row(i)[j]) {
			return i
		}
	}
	return -1
}

func (t *Table) appendDense(more *Table) {
	t.Values = appendDoubling(t.Values, more.Values)
	t.Columns = slices.Clone(t.Columns) // other tables may share them
	for j, added := range more.Columns {
		if (!added.Text && !t.Columns[j].Text) || more.FirstPresent(j) < 0 {
			continue
		}
		// Repeats are left for Fit and Bind to merge, so that appending costs
		// no more than the rows added.
		column := &t.Columns[j]
		if column.Text = added.Text; !column.Text {
			column.Categories = nil // of a column that had no value yet
			continue
		}
		for i := range more.Rows {
			t.Row(t.Rows + i)[j] += float64(len(column.Categories))
		}
		column.Categories = append(column.Categories, added.Categories...)
	}
}

// appendDoubling is append with fewer copies of a big slice, which append
// grows by only a quarter at a time.
func appendDoubling[T any](values, more []T) []T {
	if len(values)+len(more) > cap(values) {
		values = slices.Grow(values, max(len(values), len(more)))
	}
	return append(values, more...)
}

func padWithOnes(weights []float64, rows int) []float64 {
	for len(weights) < rows {
		weights = append(weights, 1)
	}
	return weights
}
