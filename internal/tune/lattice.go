package tune

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/train"
)

// sampledPairs of rows measure the data's scale.
const sampledPairs = 256

// lattice places a cost and gamma by the data's own scale, so that one search suits any
// kernel, width, scaling and weights.
//
// Gamma is counted from the value at which the kernel's argument is about 1.
// Cost is counted from the inverse of the rows' spread in the kernel's feature
// space. That spread grows with gamma, and dividing by it straightens the
// diagonal ridge of good settings, so that each axis can be climbed on its own.
type lattice struct {
	pairs       [][2][]float32
	unitGamma   float64
	meanWeight  float64
	cost, gamma *float64 // where that axis is not searched
}

// point is a cost and gamma, as doublings from the lattice's centre.
type point struct{ cost, gamma int }

func (p point) plus(step point) point {
	// Below this the kernel is as good as its first-order term, and float32 loses that.
	const leastGamma = -5
	return point{p.cost + step.cost, max(p.gamma+step.gamma, leastGamma)}
}

func newLattice(e *train.Examples, k kernel.Params, open choices) lattice {
	l := lattice{cost: open.cost, gamma: open.gamma, meanWeight: floats.Sum(e.ClassTotals(e.Weight)) / float64(e.X.Rows)}
	random := rand.New(rand.NewPCG(0, 0))
	for range sampledPairs {
		l.pairs = append(l.pairs, rowPair(e.X, random.IntN(e.X.Rows), random.IntN(e.X.Rows)))
	}
	dot := kernel.Params{Kind: kernel.Linear}
	argument := l.typical(func(x, _ []float32) float64 { return dot.Exact(x, x) })
	switch k.Kind {
	case kernel.RBF:
		argument = l.spread(dot)
	case kernel.Laplace:
		argument = l.typical(func(x, z []float32) (distance float64) {
			for f := range x {
				distance += math.Abs(float64(x[f] - z[f]))
			}
			return distance
		})
	}
	l.unitGamma = nearestPowerOfTwo(1 / argument)

	switch {
	case k.Kind == kernel.Linear:
		l.gamma = new(0.0)
	case k.Kind == kernel.Poly && k.Coef0 == 0 && l.cost == nil && l.gamma == nil:
		// Here gamma only multiplies the kernel, which the cost does as well.
		l.gamma = new(train.GammaSpan.Clamp(l.unitGamma))
	}
	return l
}

// recipe returns r with the cost and gamma of a point.
func (l lattice) recipe(r train.Recipe, p point) train.Recipe {
	r.Kernel.Gamma = *cmp.Or(l.gamma, new(train.GammaSpan.Clamp(math.Ldexp(l.unitGamma, p.gamma))))
	unitCost := nearestPowerOfTwo(1 / (l.spread(r.Kernel) * l.meanWeight))
	r.Cost = *cmp.Or(l.cost, new(train.CostSpan.Clamp(math.Ldexp(unitCost, p.cost))))
	return r
}

// spread is half the typical squared distance between rows in a kernel's feature space.
func (l lattice) spread(k kernel.Params) float64 {
	return l.typical(func(x, z []float32) float64 { return math.Abs((k.Exact(x, x)+k.Exact(z, z))/2 - k.Exact(x, z)) })
}

// typical is the median of a measure's positive values, which neither outliers
// nor repeated rows can move, or 1 if it has none.
func (l lattice) typical(measure func(x, z []float32) float64) float64 {
	var values []float64
	for _, pair := range l.pairs {
		if value := measure(pair[0], pair[1]); value > 0 {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return 1
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func nearestPowerOfTwo(value float64) float64 { return math.Exp2(math.Round(math.Log2(value))) }
