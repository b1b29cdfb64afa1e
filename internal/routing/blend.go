package routing

import (
	"sync"

	"github.com/svmtree/svmtree/internal/kernel"
)

// blend gives a path's mean decision value over a feature's typical values for the
// price of one exponential for each centre. The RBF and Laplace kernels have a factor
// for each feature, and the mean of its typical factors goes into a centre's coefficient.
type blend struct {
	factors      *kernel.Factors
	own          []float64   // the path's coefficients
	coefficients [][]float64 // by feature
}

// lazyBlend is a class's blend, which the first explainer to need it makes for all.
type lazyBlend struct {
	once sync.Once
	*blend
}

// newBlend returns nil where the kernel has no such factors, or where a blend for
// every class would be too large.
func (e *Explainer) newBlend(p path, typical kernel.Matrix) *blend {
	const mostValues = 1 << 24
	m, n := e.model, kernel.Padded(len(p.centres))
	if n*len(m.Classes) > mostValues/(m.Centres.Width+len(e.features)) {
		return nil
	}
	b, groups := &blend{own: make([]float64, n)}, [][]int32{}
	for _, feature := range e.features {
		groups, b.coefficients = append(groups, feature.columns), append(b.coefficients, make([]float64, n))
	}
	if b.factors = kernel.NewFactors(m.Kernel, m.Centres, p.centres, groups); b.factors == nil {
		return nil
	}
	copy(b.own, p.coefficients)
	for other := range typical.Rows {
		b.factors.Each(&e.factors, typical.Row(other), func(feature int, factors []float32) {
			for centre, coefficient := range p.coefficients {
				b.coefficients[feature][centre] += coefficient * float64(factors[centre]) / float64(typical.Rows)
			}
		})
	}
	return b
}

// blendedPushes is Pushes against the typical rows of a blend.
func (e *Explainer) blendedPushes(b *blend, row []float32) []Push {
	pushes := make([]Push, len(e.features))
	own := kernel.Dot(b.factors.Without(&e.factors, row, func(i int, values []float32) {
		pushes[i] = Push{e.features[i].feature, -kernel.Dot(values, b.coefficients[i])}
	}), b.own)
	for i := range pushes {
		pushes[i].Size += own
	}
	return pushes
}
