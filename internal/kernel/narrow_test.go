package kernel

import (
	"math/rand/v2"
	"testing"
)

func TestANarrowGridHoldsTheFarthestRows(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, _ *rand.Rand) {
		const width = 1001
		m := NewMatrix(Group+1, width)
		for f := range width {
			m.Row(0)[f], m.Row(1)[f], m.Row(Group)[f] = 1e30, -1e30, 31
		}
		k := Params{Gamma: 1.0 / width / 63 / 63, Grid: &Grid{Step: 1, Narrow: true}}
		got := valuesOf(k, m, m)
		for i := range m.Rows {
			for j := range m.Rows {
				if want := k.Exact(m.Row(i), m.Row(j)); !near(float64(got.Row(i)[j]), want, 1e-6) {
					t.Errorf("K(%d, %d) = %v, want %v", i, j, got.Row(i)[j], want)
				}
			}
		}
	})
}

func TestOnlyFullAndEvenRowsGetANarrowGrid(t *testing.T) {
	for name, c := range map[string]struct {
		width  int
		change func(row, column int, value float32) float32
	}{
		"":              {leastNarrow, func(_, _ int, v float32) float32 { return v }},
		"few columns":   {leastNarrow - 1, func(_, _ int, v float32) float32 { return v }},
		"many zeros":    {leastNarrow, func(_, _ int, v float32) float32 { return max(v, 0) }},
		"a wild value":  {leastNarrow, func(i, f int, v float32) float32 { return v + 9*float32(oneIf(i+f == 0)) }},
		"small columns": {leastNarrow, func(_, f int, v float32) float32 { return v / (1 + 14*float32(f%2)) }},
		"far clusters":  {leastNarrow, func(i, f int, v float32) float32 { return v + 10*float32((i%3+f)%3-1) }},
	} {
		m := randomMatrix(t, rand.New(rand.NewPCG(1, 2)), 100, c.width)
		for i, value := range m.Data {
			m.Data[i] = c.change(i/m.Width, i%m.Width, value)
		}
		if g := FitOrigin(m).FitNarrow(m); (g != nil) != (name == "") {
			t.Errorf("%q: the grid is %+v", name, g)
		}
	}
}
