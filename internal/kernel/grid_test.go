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

func TestAFittedGridKeepsDistancesAlongLongTails(t *testing.T) {
	m := randomMatrix(t, rand.New(rand.NewPCG(1, 2)), 400, 20)
	for i := 0; i < m.Rows; i += 20 {
		m.Row(i)[1] *= 60
		m.Row(i + 1)[2] *= 20
	}
	g := FitGrid(m)
	for i := 1; i < m.Rows; i++ {
		want := -math.Log(Params{Kind: Laplace, Gamma: 1}.Exact(m.Row(i), m.Row(i-1)))
		if got := gridDistance(g, m.Row(i), m.Row(i-1)); math.Abs(got/want-1) > 0.08 {
			t.Fatalf("%+v gives %v, want %v", g, got, want)
		}
	}
	if m.Data[0] = 1e4; FitGrid(m) != nil || FitGrid(NewMatrix(3, 2)) != nil {
		t.Error("found a grid for a wild value, or for identical rows")
	}
}

func TestAValueBeyondTheGridKeepsItsDistance(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		z := randomMatrix(t, random, 100, 21)
		z.Row(0)[1], z.Row(1)[2] = 20, -15
		x := z.Select(Sequence(2 * z.Width))
		for i := range x.Rows {
			x.Row(i)[i/2] = []float32{25, -30}[i%2]
		}
		plain, rounded := Params{Kind: Laplace, Gamma: 0.05}, Params{Kind: Laplace, Gamma: 0.05, Grid: FitGrid(z)}
		if len(rounded.Grid.Extensions) == 0 {
			t.Fatal("no column is extended")
		}
		got, seen := valuesOf(rounded, x, z), make([]float32, z.Width)
		for i := range x.Rows {
			if rounded.Grid.snap(seen, x.Row(i)); math.Abs(float64(seen[i/2]-x.Row(i)[i/2])) > 2*rounded.Grid.Step {
				t.Errorf("row %d: explanations see %v for %v", i, seen[i/2], x.Row(i)[i/2])
			}
			for j := range z.Rows {
				value := float64(got.Row(i)[j])
				if want := plain.Exact(x.Row(i), z.Row(j)); math.Abs(value/want-1) > 0.05 || math.Abs(value-rounded.Exact(x.Row(i), z.Row(j))) > 1e-6 {
					t.Fatalf("row %d to %d: got %v, want %v", i, j, value, want)
				}
			}
		}
	})
}

func TestFlagsChangeNoDistance(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		const numbers, levels, categories = 3, 70, 3
		z := NewMatrix(150, numbers+levels*categories)
		for i := range z.Rows {
			copy(z.Row(i), fenced(t, random, numbers, 9))
			for c := range categories {
				level := numbers + c*levels + random.IntN(levels)
				z.Row(i)[level] = float32(1 + level%5)
			}
		}
		// New rows may hold anything where the centres have flags.
		x := z.Select(Sequence(10))
		copy(x.Data, fenced(t, random, 3*x.Width, 9))
		flagged := Params{Kind: Laplace, Gamma: 0.001, Grid: FitGrid(z)}
		plain := Params{Kind: Laplace, Gamma: 0.001, Grid: &Grid{Step: flagged.Grid.Step, Extensions: flagged.Grid.Extensions}}
		if words := flagged.Grid.plainWords(z.Width); words > 3 {
			t.Errorf("%d words are plain", words)
		}
		got, want := valuesOf(flagged, x, z), valuesOf(plain, x, z)
		for i := range x.Rows {
			if !slices.Equal(got.Row(i)[:z.Rows], want.Row(i)[:z.Rows]) {
				t.Fatalf("row %d: got %v, want %v", i, got.Row(i), want.Row(i))
			}
		}
	})
}
