package routing

import "github.com/svmtree/svmtree/internal/model"

// openFloat64 gives a row what its machines weigh, in float64: its features under
// the linear kernel, and otherwise its kernel values.
func (v *voter) openFloat64(row *rowState) {
	rounded, width := v.chunk.x.Row(row.row), v.Centres.Width
	if row.exact == nil {
		row.exact = make([]float64, width+v.Centres.Rows)
	}
	x, values := row.exact[:width], row.exact[width:]
	if v.chunk.raw {
		v.chunk.encoder.Float64(v.chunk.first+row.row, rounded, x)
	} else {
		for f, value := range rounded {
			x[f] = float64(value)
		}
	}
	model.KernelValues(v.Kernel, x, v.Float64.Centres, values)
}
