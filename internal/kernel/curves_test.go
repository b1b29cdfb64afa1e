package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCurvesInterpolateAlikeOnEveryProcessor(t *testing.T) {
	defer func(best routines) { use = best }(use)
	random := rand.New(rand.NewPCG(1, 1))
	for count := 1; count <= 2*MaxKnots; count++ {
		var curves Curves
		given := NewMatrix(9+count, count+count%3)
		for i := range given.Data {
			given.Data[i] = float32(4 * random.NormFloat64())
		}
		want := slices.Clone(given.Data)
		for j := range count {
			knots, heights := []float32{-5}, []float32{-1}
			for k := range j % MaxKnots {
				knots, heights = append(knots, knots[k]+0.01+random.Float32()), append(heights, heights[k]+random.Float32())
			}
			curves.Add(knots, heights, 2)
			for i := j; i < len(want); i += given.Width {
				want[i] = 2 * interpolate(knots, heights, want[i])
			}
		}
		var first []float32
		for _, use = range available {
			got := Matrix{Rows: given.Rows, Width: given.Width, Data: slices.Clone(given.Data)}
			curves.Apply(got)
			if first == nil {
				first = got.Data
			}
			isNear := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }
			if !slices.Equal(got.Data, first) || !slices.EqualFunc(got.Data, want, isNear) {
				t.Fatalf("%s, %d curves: got %v, want %v", use.name, count, got.Data, want)
			}
		}
	}
}

func interpolate(knots, heights []float32, x float32) float32 {
	k, _ := slices.BinarySearch(knots, x)
	if k == 0 || k == len(knots) {
		return heights[min(k, len(knots)-1)]
	}
	return heights[k-1] + (heights[k]-heights[k-1])*(x-knots[k-1])/(knots[k]-knots[k-1])
}
