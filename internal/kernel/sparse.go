package kernel

import "gonum.org/v1/gonum/blas/gonum"

// Vector is the values of a row, or of a machine's weights, that are not zero.
// No column occurs twice.
type Vector struct {
	Columns []int32
	Values  []float32
}

// Append adds a value, unless it is zero.
func (v *Vector) Append(column int32, value float32) {
	if value != 0 {
		v.Columns, v.Values = append(v.Columns, column), append(v.Values, value)
	}
}

// Dot returns v·dense.
func (v Vector) Dot(dense []float32) float32 {
	columns, values := v.Columns, v.Values[:len(v.Columns)]
	var a, b, c, d float32 // four sums, so that no addition waits for the last
	for len(columns) >= 4 && len(values) >= 4 {
		a += float32(values[0] * dense[columns[0]])
		b += float32(values[1] * dense[columns[1]])
		c += float32(values[2] * dense[columns[2]])
		d += float32(values[3] * dense[columns[3]])
		columns, values = columns[4:], values[4:]
	}
	for k, column := range columns {
		a += float32(values[k] * dense[column])
	}
	return (a + b) + (c + d)
}

// AddTo adds factor × v to dense.
func (v Vector) AddTo(dense []float32, factor float32) {
	columns, values := v.Columns, v.Values[:len(v.Columns)]
	for len(columns) >= 4 && len(values) >= 4 {
		dense[columns[0]] += factor * values[0]
		dense[columns[1]] += factor * values[1]
		dense[columns[2]] += factor * values[2]
		dense[columns[3]] += factor * values[3]
		columns, values = columns[4:], values[4:]
	}
	for k, column := range columns {
		dense[column] += factor * values[k]
	}
}

// SquaredNorm returns v·v.
func (v Vector) SquaredNorm() (sum float64) {
	for _, value := range v.Values {
		sum += float64(value) * float64(value)
	}
	return sum
}

// Sparse holds rows as vectors, which may share their memory.
type Sparse []Vector

// Stored counts the values in the rows.
func (s Sparse) Stored() (values int) {
	for _, row := range s {
		values += len(row.Values)
	}
	return values
}

// The linear solver meets rows, dense or sparse, through these three.

// Dot returns (row i)·dense.
func (m *Matrix) Dot(i int, dense []float32) float32 {
	if m.Sparse != nil {
		return m.Sparse[i].Dot(dense)
	}
	return gonum.Implementation{}.Sdot(m.Width, m.Row(i), 1, dense, 1)
}

// AddTo adds factor × row i to dense.
func (m *Matrix) AddTo(i int, dense []float32, factor float32) {
	if m.Sparse != nil {
		m.Sparse[i].AddTo(dense, factor)
		return
	}
	gonum.Implementation{}.Saxpy(m.Width, factor, m.Row(i), 1, dense, 1)
}

// SquaredNorm returns (row i)·(row i).
func (m *Matrix) SquaredNorm(i int) float64 {
	if m.Sparse != nil {
		return m.Sparse[i].SquaredNorm()
	}
	return Vector{Values: m.Row(i)}.SquaredNorm()
}
