package kernel

// Matrix holds scaled rows, one after another.
type Matrix struct {
	Rows, Width int
	Data        []float32
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, width int) Matrix {
	return Matrix{rows, width, make([]float32, rows*width)}
}

// Row returns row i, which shares the matrix's memory.
func (m Matrix) Row(i int) []float32 {
	return m.Data[i*m.Width : (i+1)*m.Width : (i+1)*m.Width]
}

// Slice returns rows from up to to, which share the matrix's memory.
func (m Matrix) Slice(from, to int) Matrix {
	return Matrix{to - from, m.Width, m.Data[from*m.Width : to*m.Width]}
}

// Select copies the listed rows into a new matrix.
func (m Matrix) Select(rows []int32) Matrix {
	selected := NewMatrix(len(rows), m.Width)
	for i, row := range rows {
		copy(selected.Row(i), m.Row(int(row)))
	}
	return selected
}
