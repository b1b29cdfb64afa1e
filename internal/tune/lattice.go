package tune

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// sampledPairs of rows measure the data's scale.
const sampledPairs = 256

// lattice places settings by the data's own scale, so that one search suits any
// kernel, width, scaling and weights.
//
// Gamma is counted from the value at which the kernel's argument is about 1.
// Cost is counted from the inverse of the rows' spread in the kernel's feature
// space. That spread grows with gamma, and dividing by it straightens the
// diagonal ridge of good settings, so that each axis can be climbed on its own.
type lattice struct {
	kernel      kernel.Params
	pairs       [][2][]float32
	unitGamma   float64
	meanWeight  float64
	cost, gamma *float64 // where that axis is not searched
}

// latticePoint is a setting, as doublings from the lattice's centre.
type latticePoint struct{ cost, gamma int }

func (p latticePoint) plus(step latticePoint) latticePoint {
	return latticePoint{p.cost + step.cost, p.gamma + step.gamma}
}

func newLattice(s train.Fitter, o *modelv1.TrainOptions) lattice {
	l := lattice{kernel: s.Kernel, cost: o.Cost, gamma: o.Gamma}
	l.meanWeight = floats.Sum(s.ClassTotals(s.Weight)) / float64(s.X.Rows)
	random := rand.New(rand.NewPCG(0, 0))
	for range sampledPairs {
		l.pairs = append(l.pairs, [2][]float32{s.X.Row(random.IntN(s.X.Rows)), s.X.Row(random.IntN(s.X.Rows))})
	}
	dot := kernel.Params{Kind: kernel.Linear}
	argument := l.typical(func(x, _ []float32) float64 { return dot.Exact(x, x) })
	if s.Kernel.Kind == kernel.RBF {
		argument = l.spread(dot)
	}
	l.unitGamma = nearestPowerOfTwo(1 / argument)

	switch {
	case s.Kernel.Kind == kernel.Linear:
		l.gamma = new(0.0)
	case s.Kernel.Kind == kernel.Poly && o.Coef0 == 0 && o.Cost == nil && o.Gamma == nil:
		// Here gamma only multiplies the kernel, which the cost does as well.
		l.gamma = new(train.GammaSpan.Clamp(l.unitGamma))
	}
	return l
}

func (l lattice) setting(p latticePoint) setting {
	k := l.kernel
	k.Gamma = train.GammaSpan.Clamp(math.Ldexp(l.unitGamma, p.gamma))
	if l.gamma != nil {
		k.Gamma = *l.gamma
	}
	if l.cost != nil {
		return setting{*l.cost, k.Gamma}
	}
	unitCost := nearestPowerOfTwo(1 / (l.spread(k) * l.meanWeight))
	return setting{train.CostSpan.Clamp(math.Ldexp(unitCost, p.cost)), k.Gamma}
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
