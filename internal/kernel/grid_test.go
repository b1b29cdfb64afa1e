package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRoundingTiesToEvenAndStopsAtTheGridsEnds(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		x, words := fenced(t, random, 10, 1), make([]uint64, 2)
		copy(x, []float32{0.5, 1.5, -2.5, 127.4, 128, -129, 1e30, -1e30, 70000, float32(math.Inf(-1))})
		if use.round(words, x, 1); !slices.Equal(words, []uint64{0x00ff00ffff7e8280, 0x80808080808000ff}) {
			t.Errorf("got %x", words)
		}
	})
}

func TestAFittedStepKeepsDistancesDespiteAWildValue(t *testing.T) {
	m := randomMatrix(t, rand.New(rand.NewPCG(1, 2)), 400, 20)
	for _, m.Data[0] = range []float32{0, 400} {
		exact := Params{Kind: Laplace, Gamma: 0.1}
		rounded := Params{Kind: Laplace, Gamma: 0.1, Step: FitStep(m)}
		for i := 2; i < m.Rows; i++ {
			if got, want := rounded.Exact(m.Row(i), m.Row(i-1)), exact.Exact(m.Row(i), m.Row(i-1)); rounded.Step == 0 || math.Abs(got/want-1) > 0.06 {
				t.Fatalf("a step of %v gives %v, want %v", rounded.Step, got, want)
			}
		}
	}
}
