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
	var a, b, c, d float32 // four sums, so that no addition waits for the last
	values, k := v.Values[:len(v.Columns)], 0
	for ; k+4 <= len(values); k += 4 {
		at, x := (*[4]int32)(v.Columns[k:k+4]), (*[4]float32)(values[k:k+4])
		a += x[0] * dense[at[0]]
		b += x[1] * dense[at[1]]
		c += x[2] * dense[at[2]]
		d += x[3] * dense[at[3]]
	}
	for ; k < len(values); k++ {
		a += values[k] * dense[v.Columns[k]]
	}
	return (a + b) + (c + d)
}

// AddTo adds factor × v to dense.
func (v Vector) AddTo(dense []float32, factor float32) {
	values, k := v.Values[:len(v.Columns)], 0
	for ; k+4 <= len(values); k += 4 {
		at, x := (*[4]int32)(v.Columns[k:k+4]), (*[4]float32)(values[k:k+4])
		dense[at[0]] += factor * x[0]
		dense[at[1]] += factor * x[1]
		dense[at[2]] += factor * x[2]
		dense[at[3]] += factor * x[3]
	}
	for ; k < len(values); k++ {
		dense[v.Columns[k]] += factor * values[k]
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

// Prefetch starts to bring sparse row i into the cache. Rows that are taken in a
// random order otherwise spend half their time waiting for memory.
func (m *Matrix) Prefetch(i int) {
	if m.Sparse != nil {
		use.prefetch(m.Sparse[i].Columns, m.Sparse[i].Values)
	}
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
