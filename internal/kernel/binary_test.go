package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// twoValued returns rows whose columns have values 2 apart, at various levels and rates. The first has one value.
func twoValued(random *rand.Rand, rows, width int) Matrix {
	m := NewMatrix(rows, width)
	for i := range rows {
		for f := range width {
			m.Row(i)[f] = float32(f%3) - 2*float32(oneIf(random.IntN(7) < f%7))
		}
	}
	return m
}

func TestCountingGivesTheBitsOfFloat32(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		for _, width := range []int{leastBinary, 63, 64, 65, 181, 9 * mostLines} {
			m, plain := twoValued(random, 2*Lanes+3, width), Params{Gamma: 1.0 / 256}
			counting := plain.ForCentres(m)
			if counting.Binary == nil {
				t.Fatalf("width %d: the rows are not seen as two-valued", width)
			}
			x := m.Select(Sequence(11))
			copy(x.Row(0), counting.Binary.common)
			got, want := valuesOf(counting, x, m), valuesOf(plain, x, m)
			for i := range x.Rows {
				if !slices.Equal(got.Row(i)[:m.Rows], want.Row(i)[:m.Rows]) {
					t.Fatalf("width %d, row %d: got %v, want %v", width, i, got.Row(i), want.Row(i))
				}
			}
		}
	})
}

func TestCountingTakesRowsWithOtherValues(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		const width = 77
		z := twoValued(random, 70, width)
		x := z.Select(Sequence(12))
		for i, change := range []float32{1e-5, -0.3, 1, 2.5, -40, 1e30} {
			x.Row(i)[i*(width-1)/5] += change
			for f := range width {
				x.Row(6 + i)[f] += change * (random.Float32() - 0.5)
			}
		}
		for _, gamma := range []float64{1e-4, 0.01, 1000} {
			k := Params{Gamma: gamma}.ForCentres(z)
			together := valuesOf(k, x, z)
			for i := range x.Rows {
				if !slices.Equal(together.Row(i), valuesOf(k, x.Slice(i, i+1), z).Data) {
					t.Errorf("gamma %v: row %d differs alone and in a batch", gamma, i)
				}
				for j := range z.Rows {
					if got, want := together.Row(i)[j], k.Exact(x.Row(i), z.Row(j)); k.Binary == nil || !near(float64(got), want, 1e-6) {
						t.Fatalf("gamma %v: K(%d, %d) = %v, want %v", gamma, i, j, got, want)
					}
				}
			}
		}
	})
}

func TestOnlyTwoValuesAtOneHeightAreCounted(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		const rows, width = 40, 45
		for name, spoil := range map[string]func(m Matrix){
			"a third value":       func(m Matrix) { m.Row(rows - 1)[3] = 2 },
			"one in the last few": func(m Matrix) { m.Row(rows - 1)[width-1] = 1 },
			"another height":      func(m Matrix) { m.Row(rows - 1)[0] = 1 },
			"not a number":        func(m Matrix) { m.Row(0)[0] = float32(math.NaN()) },
			"all rows alike":      func(m Matrix) { clear(m.Data) },
		} {
			m := twoValued(random, rows, width)
			if spoil(m); (Params{Gamma: 1}).ForCentres(m).Binary != nil {
				t.Errorf("%s went unnoticed", name)
			}
		}
	})
}
