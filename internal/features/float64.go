package features

import "math"

// Float64 encodes row i for a model of IndexedSchema without rounding it to
// float32. rounded is the row as Encode gave it, which also fills any gap.
func (e Encoder) Float64(i int, rounded []float32, out []float64) {
	s := e.schema
	for column, value := range rounded {
		out[column] = float64(value)
	}
	row := e.newScratch(1)
	if e.table.Sparse != nil {
		e.spread(i, row, rounded, new(verdict))
	} else {
		row = e.table.Row(i)
	}
	for k := range s.numbers {
		n := &s.numbers[k]
		// A wild value stays as Encode cut it back.
		if exact := n.scale(row[e.columns[n.feature]]); math.Abs(exact-out[n.column]) <= 1e-6*math.Abs(exact) {
			out[n.column] = exact
		}
	}
}
