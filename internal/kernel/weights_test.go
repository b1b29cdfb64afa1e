package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSparseWeightsGiveTheSameProductsInEitherLayout(t *testing.T) {
	const width = 500
	random := rand.New(rand.NewPCG(5, 6))
	draw := func(count, under int) (v Vector) {
		for _, column := range slices.Sorted(slices.Values(random.Perm(under)[:count])) {
			v.Append(int32(column), float32(1+random.IntN(9)))
		}
		return v
	}
	for _, weights := range []Vector{draw(0, width), draw(1, width), draw(30, width), draw(30, 40), draw(width, width)} {
		row, want := draw(203, width), 0.0
		for k, column := range row.Columns {
			if at := slices.Index(weights.Columns, column); at >= 0 {
				want += float64(row.Values[k] * weights.Values[at])
			}
		}
		for _, room := range []int{0, 4 * width} {
			if got := NewWeights(weights, width, room).Dot(row); got != want {
				t.Errorf("%d weights in %d bytes gave %g, want %g", len(weights.Columns), room, got, want)
			}
		}
		if again, ok := FromSteps(Steps(weights.Columns), width); !ok || !slices.Equal(again, weights.Columns) {
			t.Errorf("the steps of %v gave %v", weights.Columns, again)
		}
	}
	for _, steps := range [][]uint32{{1, 0}, {width}, {1, 1<<32 - 1}} {
		if _, ok := FromSteps(steps, width); ok {
			t.Errorf("the steps %v were accepted", steps)
		}
	}
}
