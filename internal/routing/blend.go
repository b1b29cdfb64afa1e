package routing

import (
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
)

// blend gives a path's mean decision value over a feature's typical values for the
// price of one. The RBF and Laplace kernels are products of a factor for each
// feature, so going from one typical value to another multiplies a centre's
// kernel value by the same ratio in every row. The mean ratio goes into its coefficient.
type blend struct {
	centres      *kernel.Panels
	middle       []float32   // the typical row nearest to most centres
	coefficients [][]float64 // for each feature, and last the path's own
}

// newBlend returns nil where the kernel is no such product, or where a blend for
// every class would be too large.
func (e *Explainer) newBlend(p path, typical kernel.Matrix) *blend {
	const (
		mostValues = 1 << 22
		leastValue = 0x1p-60 // kernel values stop falling at 2⁻⁸⁰, which would spoil a ratio
	)
	m, features := e.model, len(e.features)
	if m.Kernel.Kind != kernel.RBF && m.Kernel.Kind != kernel.Laplace || len(p.centres) == 0 ||
		features > mostValues/(m.Centres.Width+kernel.Padded(len(p.centres))*len(m.Classes)) {
		return nil
	}
	b := &blend{centres: kernel.Pack(m.Kernel, m.Centres, p.centres), middle: typical.Row(typical.Rows / 2)}
	for range features + 1 {
		b.coefficients = append(b.coefficients, make([]float64, b.centres.Stride()))
	}
	copy(b.coefficients[features], p.coefficients)
	for other := range typical.Rows {
		values := e.valuesWith(b.centres, b.middle, typical.Row(other))
		for centre, before := range values.Row(features)[:len(p.centres)] {
			if before < leastValue {
				return nil
			}
			share := p.coefficients[centre] / float64(before) / float64(typical.Rows)
			for feature, blended := range b.coefficients[:features] {
				blended[centre] += share * float64(values.Row(feature)[centre])
			}
		}
	}
	return b
}

// blendedPushes is Pushes against the typical rows of a blend.
func (e *Explainer) blendedPushes(b *blend, row []float32) []Push {
	values, pushes := e.valuesWith(b.centres, row, b.middle), make([]Push, len(e.features))
	own := kernel.Dot(values.Row(len(pushes)), b.coefficients[len(pushes)])
	for i, feature := range e.features {
		pushes[i] = Push{feature.feature, own - kernel.Dot(values.Row(i), b.coefficients[i])}
	}
	return pushes
}

// valuesWith returns a row's kernel values with each feature in turn taken from
// another row, and last as it is. The next call overwrites them.
func (e *Explainer) valuesWith(centres *kernel.Panels, row, other []float32) kernel.Matrix {
	e.changed = e.changed[:0]
	for i := range e.features {
		e.changed = append(e.changed, row...)
		replace(e.changed[i*len(row):], other, e.features[i:i+1])
	}
	e.changed = append(e.changed, row...)
	rows, stride := len(e.features)+1, centres.Stride()
	e.values = slices.Grow(e.values[:0], rows*stride)[:rows*stride]
	values := kernel.Matrix{Rows: rows, Width: stride, Data: e.values}
	e.model.Kernel.Fill(&e.batch, centres, 0, rows, func(i int) (x, out []float32) {
		return e.changed[i*len(row):][:len(row)], values.Row(i)
	})
	return values
}
