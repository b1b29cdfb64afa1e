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
