package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFactorsGiveTheKernelWithAGroupReplaced(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		groups := [][]int32{{0}, {3, 1}, {2}, {4}}
		z, other := randomMatrix(t, random, 70, 5), fenced(t, random, 5, 1)
		for _, k := range kernels(z.Width) {
			f := NewFactors(k, z, Sequence(z.Rows), groups)
			if product := k.Kind == RBF || k.Kind == Laplace; (f != nil) != product {
				t.Fatalf("%+v: got %v", k, f)
			} else if !product {
				continue
			}
			var theirs [][]float32
			f.Each(new(FactorScratch), other, func(_ int, factors []float32) { theirs = append(theirs, slices.Clone(factors)) })
			k.Origin = nil // whose rounding is left out
			x := []float32{1e6, 0.3, -0.2, 0.1, -0.9}
			f.Without(new(FactorScratch), x, func(group int, values []float32) {
				changed := slices.Clone(x)
				for _, column := range groups[group] {
					changed[column] = other[column]
				}
				for j := range z.Rows {
					if got, want := float64(values[j]*theirs[group][j]), k.Exact(changed, z.Row(j)); !near(got, want, 1e-4) {
						t.Fatalf("%+v, group %d, centre %d: got %v, want %v", k, group, j, got, want)
					}
				}
			})
		}
	})
}
