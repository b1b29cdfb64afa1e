package table

import (
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
)

// Sparse holds the cells that are not zero, by LIBSVM index.
type Sparse struct {
	RowEnds []uint32 // the entries up to and including each row's
	Indices []uint32
	Values  []float64
}

// Row returns the entries of row i.
func (s *Sparse) Row(i int) (indices []uint32, values []float64) {
	var start uint32
	if i > 0 {
		start = s.RowEnds[i-1]
	}
	return s.Indices[start:s.RowEnds[i]], s.Values[start:s.RowEnds[i]]
}

// AppendRow adds a row with these entries.
func (s *Sparse) AppendRow(indices []uint32, values []float64) {
	s.Indices = append(s.Indices, indices...)
	s.Values = append(s.Values, values...)
	s.EndRow()
}

func (s *Sparse) appendRows(more *Sparse) {
	for _, end := range more.RowEnds {
		s.RowEnds = append(s.RowEnds, uint32(len(s.Indices))+end)
	}
	s.Indices, s.Values = appendDoubling(s.Indices, more.Indices), appendDoubling(s.Values, more.Values)
}

// EndRow makes a row of the entries added since the last row.
func (s *Sparse) EndRow() { s.RowEnds = append(s.RowEnds, uint32(len(s.Indices))) }

// RepeatedIndex finds an index that occurs twice in a row.
func RepeatedIndex(indices []uint32) (index uint32, found bool) {
	if !slices.IsSorted(indices) {
		indices = slices.Clone(indices)
		slices.Sort(indices)
	}
	for k := 1; k < len(indices); k++ {
		if indices[k] == indices[k-1] {
			return indices[k], true
		}
	}
	return 0, false
}

func (s *Sparse) validate(rows int) error {
	if len(s.Indices) != len(s.Values) {
		return problem.Invalid.Errorf("sparse rows have %d indices but %d values", len(s.Indices), len(s.Values))
	}
	if len(s.RowEnds) != rows || !slices.IsSorted(s.RowEnds) || int(s.RowEnds[rows-1]) != len(s.Indices) {
		return problem.Invalid.Errorf("the ends of sparse rows must rise to the number of entries, %d", len(s.Indices))
	}
	for i := range rows {
		indices, _ := s.Row(i)
		if index, found := RepeatedIndex(indices); found {
			return problem.Invalid.Errorf("%v: index %d occurs twice", problem.Row(i), index)
		}
	}
	return nil
}

// Span returns the features that the rows imply: every index from 1, or from 0
// if that occurs, to the highest.
func (s *Sparse) Span() (first uint32, width int) {
	if len(s.Indices) == 0 {
		return 1, 0
	}
	first = min(1, slices.Min(s.Indices))
	return first, int(min(int64(slices.Max(s.Indices)-first)+1, math.MaxInt))
}

// Dense returns the rows as a table whose first column is index first.
func (s *Sparse) Dense(first uint32, width int) *Table {
	rows := len(s.RowEnds)
	t := &Table{Columns: make([]Column, width), Rows: rows, Values: make([]float64, rows*width)}
	for i := range rows {
		row := t.Row(i)
		indices, values := s.Row(i)
		for k, index := range indices {
			row[index-first] = values[k]
		}
	}
	return t
}
