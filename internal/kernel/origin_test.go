package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func valuesOf(k Params, x, z Matrix) Matrix {
	panels := Pack(k, z, nil)
	values := NewMatrix(x.Rows, panels.Stride())
	k.Fill(new(Batch), panels, 0, x.Rows, func(i int) (_, _ []float32) { return x.Row(i), values.Row(i) })
	return values
}

func TestWholeStepsAreExactOnFlags(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		m := NewMatrix(pairGroup+5, 2*blockPairs+41)
		// A row is new, or nearly the one before it, so that some lists are coupled and some are not.
		for i := range m.Data {
			m.Data[i] = []float32{1, -1, -1, -1, -1, -1, -1, -1, -1}[random.IntN(9)]
			if changed := []int{1, 6, 300}[i/m.Width%3]; random.IntN(changed) > 0 {
				m.Data[i] = m.Data[i-m.Width]
			}
		}
		// Some rows are full, alone or beside another.
		for _, i := range []int{2, 3, 6, 9, m.Rows - 1} {
			for f := range m.Width - 2 {
				m.Row(i)[f] = float32(1 - 2*((f+i)%2))
			}
		}
		origin := FitOrigin(m)
		if slices.Max(origin.Point()) != -1 {
			t.Errorf("the origin is not at the commoner value: %v", origin.Point())
		}
		rounded, plain := valuesOf(Params{Gamma: 0.01, Origin: origin}, m, m), valuesOf(Params{Gamma: 0.01}, m, m)
		for i := range m.Rows {
			if !slices.Equal(rounded.Row(i)[:m.Rows], plain.Row(i)[:m.Rows]) {
				t.Fatalf("row %d: got %v, want %v", i, rounded.Row(i), plain.Row(i))
			}
		}
	})
}

func worstError(origin *Origin, plain Params, x, z Matrix) (worst float64) {
	got := valuesOf(Params{Gamma: plain.Gamma, Origin: origin}, x, z)
	for i := range x.Rows {
		for j := range z.Rows {
			worst = max(worst, math.Abs(float64(got.Row(i)[j])-plain.Exact(x.Row(i), z.Row(j))))
		}
	}
	return worst
}

func TestWholeStepsKeepTheKernelAtEveryScale(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		const width = 301
		for _, unit := range []float32{1e-6, 1, 1e9} {
			z := Matrix{Rows: 70, Width: width, Data: fenced(t, random, 70*width, unit)}
			x := z.Select(Sequence(12))
			// The rows stray ever further, in one feature and in all, and the last is the origin.
			for i, far := range []float32{0.01, 1, 30, 1e4, 1e29} {
				x.Row(i)[i] += far * unit
				for f := range width {
					x.Row(5 + i)[f] += far * unit * random.Float32()
				}
			}
			origin := FitOrigin(z)
			copy(x.Row(11), origin.Point())
			for tolerance, reach := range map[float64]float64{1e-4: 1, 3e-3: 250} {
				plain := Params{Gamma: reach / origin.longest}
				if !origin.Suits(plain.Gamma) || origin.Suits(300*plain.Gamma) {
					t.Fatalf("unit %v: the limit on gamma is misplaced", unit)
				}
				if worst := worstError(origin, plain, x, z); !(worst <= tolerance) {
					t.Errorf("unit %v, reach %v: a kernel value is off by %v", unit, reach, worst)
				}
			}
		}
	})
}

func TestRowsRoundedInSeveralPartsGiveTheSameValues(t *testing.T) {
	const width = 1 << 16
	random := rand.New(rand.NewPCG(1, 2))
	m := randomMatrix(t, random, 19, width)
	for _, k := range []Params{{Gamma: 1e-5, Origin: FitOrigin(m)}, {Kind: Laplace, Gamma: 1e-5, Grid: &Grid{Step: 0.01}}} {
		z := m.Slice(0, 2)
		together, last := valuesOf(k, m, z), valuesOf(k, m.Slice(18, 19), z)
		if !slices.Equal(together.Row(18), last.Row(0)) {
			t.Errorf("kind %d: got %v, want %v", k.Kind, together.Row(18)[:2], last.Row(0)[:2])
		}
	}
}

func TestNarrowRowsHaveNoOrigin(t *testing.T) {
	if origin := FitOrigin(NewMatrix(5, leastWide-1)); origin.Suits(1) {
		t.Errorf("got %v", origin)
	}
}

func TestRowsThatRoundingWouldBlurHaveNoOrigin(t *testing.T) {
	for name, change := range map[string]func(value float32, row, column int) float32{
		"one large column": func(value float32, _, column int) float32 { return value * (1 + 999*float32(oneIf(column == 0))) },
		"one small column": func(value float32, _, column int) float32 { return value * (1 - 0.999*float32(oneIf(column == 7))) },
		"all tiny":         func(value float32, _, _ int) float32 { return value * 1e-13 },
		"two far clusters": func(value float32, row, _ int) float32 { return value + 999*float32(row%2) },
	} {
		m := randomMatrix(t, rand.New(rand.NewPCG(1, 2)), 50, leastWide)
		if FitOrigin(m) == nil {
			t.Fatal("rows in one unit have no origin")
		}
		for i, value := range m.Data {
			m.Data[i] = change(value, i/m.Width, i%m.Width)
		}
		if FitOrigin(m) != nil {
			t.Errorf("%s: there is an origin", name)
		}
	}
}
