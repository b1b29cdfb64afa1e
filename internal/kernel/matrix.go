package kernel

import (
	"cmp"
	"slices"
)

// Matrix holds scaled rows, one after another.
type Matrix struct {
	Rows, Width int
	Data        []float32
	// Sparse, when set, stands in for Data.
	Sparse Sparse
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, width int) Matrix {
	return Matrix{Rows: rows, Width: width, Data: make([]float32, rows*width)}
}

// Row returns dense row i, which shares the matrix's memory.
func (m Matrix) Row(i int) []float32 {
	return m.Data[i*m.Width : (i+1)*m.Width : (i+1)*m.Width]
}

// Slice returns rows from up to to, which share the matrix's memory.
func (m Matrix) Slice(from, to int) Matrix {
	if m.Sparse != nil {
		return Matrix{Rows: to - from, Width: m.Width, Sparse: m.Sparse[from:to]}
	}
	return Matrix{Rows: to - from, Width: m.Width, Data: m.Data[from*m.Width : to*m.Width]}
}

// Select copies the listed rows into a new matrix. Sparse rows keep sharing their values.
func (m Matrix) Select(rows []int32) Matrix {
	if m.Sparse != nil {
		selected := make(Sparse, len(rows))
		for i, row := range rows {
			selected[i] = m.Sparse[row]
		}
		return Matrix{Rows: len(rows), Width: m.Width, Sparse: selected}
	}
	selected := NewMatrix(len(rows), m.Width)
	for i, row := range rows {
		copy(selected.Row(i), m.Row(int(row)))
	}
	return selected
}

// Compare orders two rows, so that equal ones come together.
func (m Matrix) Compare(i, j int) int {
	if m.Sparse == nil {
		return slices.Compare(m.Row(i), m.Row(j))
	}
	a, b := m.Sparse[i], m.Sparse[j]
	return cmp.Or(slices.Compare(a.Columns, b.Columns), slices.Compare(a.Values, b.Values))
}
