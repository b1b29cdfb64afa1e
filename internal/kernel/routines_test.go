package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// forEachImplementation runs a test with each set of routines that this
// processor has, and the same random numbers.
func forEachImplementation(t *testing.T, test func(t *testing.T, random *rand.Rand)) {
	t.Helper()
	for _, candidate := range available {
		t.Run(candidate.name, func(t *testing.T) {
			use = candidate
			defer func() { use = available[0] }()
			test(t, rand.New(rand.NewPCG(1, 2)))
		})
	}
}

// fenced returns n values from -scale to scale with NaNs on both sides, which
// spoil the result of a routine that reads too far. It fails the test if one
// writes too far.
func fenced(t *testing.T, random *rand.Rand, n int, scale float32) []float32 {
	t.Helper()
	all := slices.Repeat([]float32{float32(math.NaN())}, n+2*Lanes)
	values := all[Lanes : Lanes+n : Lanes+n]
	for i := range values {
		values[i] = scale * (2*random.Float32() - 1)
	}
	t.Cleanup(func() {
		for _, v := range slices.Concat(all[:Lanes], all[Lanes+n:]) {
			if !math.IsNaN(float64(v)) {
				t.Error("a routine wrote outside its slice")
				return
			}
		}
	})
	return values
}

func randomMatrix(t *testing.T, random *rand.Rand, rows, width int) Matrix {
	t.Helper()
	return Matrix{Rows: rows, Width: width, Data: fenced(t, random, rows*width, 1)}
}

func near[T float32 | float64](got, want T, tolerance float64) bool {
	return math.Abs(float64(got-want)) <= tolerance*max(1, math.Abs(float64(want)))
}

func kernels(width int) []Params {
	gamma := 2 / float64(width)
	return []Params{
		{Kind: RBF, Gamma: gamma}, {Kind: Linear}, {Kind: Laplace, Gamma: gamma}, {Kind: Laplace, Gamma: gamma, Grid: &Grid{Step: 0.008, Extensions: []Extension{{0, 128}, {int32(width) - 1, -128}}}},
		{Kind: RBF, Gamma: gamma, Origin: NewOrigin(slices.Repeat([]float32{0.25}, width))},
		{Kind: Poly, Gamma: gamma, Coef0: 1, Degree: 3}, {Kind: Poly, Gamma: gamma, Degree: 1}, {Kind: Sigmoid, Gamma: gamma, Coef0: -0.5},
	}
}

func TestValuesFollowTheDefinition(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		for _, width := range []int{1, 2, 9, 37, 200} {
			x, z := randomMatrix(t, random, 2*Group+1, width), randomMatrix(t, random, 131, width)
			for _, k := range kernels(width) {
				panels := Pack(k, z, nil)
				var together, alone Batch
				for r := range x.Rows {
					together.Add(x.Row(r), fenced(t, random, panels.Stride(), 1))
				}
				k.Values(&together, panels, 0)
				for r, got := range together.out {
					alone.Reset()
					alone.Add(x.Row(r), fenced(t, random, panels.Stride(), 1))
					k.Values(&alone, panels, 0)
					if !slices.Equal(alone.out[0], got) {
						t.Fatalf("%+v, width %d: row %d differs alone and in a group", k, width, r)
					}
					for j := range z.Rows {
						if want := k.Exact(x.Row(r), z.Row(j)); !near(float64(got[j]), want, 1e-5) {
							t.Fatalf("%+v, width %d: K(%d, %d) = %v, want %v", k, width, r, j, got[j], want)
						}
					}
				}
			}
		}
	})
}

func TestExponentialIsAccurateAndNeverDenormal(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		exponents := fenced(t, random, 64*Lanes, 50)
		for i, v := range exponents {
			exponents[i] = v + 50
		}
		exponents[0], exponents[1] = 0, float32(math.Inf(1))
		values := slices.Clone(exponents)
		use.exp2(values, -1)
		for i, v := range values {
			if want := math.Exp2(-min(float64(exponents[i]), 80)); math.Abs(float64(v)/want-1) > 1.5e-7 {
				t.Fatalf("2^-%v = %v, want %v", exponents[i], v, want)
			}
		}
		if values[0] != 1 {
			t.Errorf("2^0 = %v", values[0])
		}
	})
}

func TestTanhSaturates(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, _ *rand.Rand) {
		values := make([]float32, Lanes)
		values[0], values[1] = 1e30, -1e30
		use.tanh(values, 1e20, 0)
		if !slices.Equal(values[:3], []float32{1, -1, 0}) {
			t.Errorf("got %v", values[:3])
		}
	})
}

func TestSolverLoopsMatchTheirTwins(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		for trial := range 200 {
			n := Lanes * (1 + trial%5)
			scores, rowI, rowJ := fenced(t, random, n, 2), fenced(t, random, n, 1), fenced(t, random, n, 1)
			excluded, diagonal := make([]float32, n), slices.Repeat([]float32{1}, n)
			for i := range excluded {
				excluded[i] = Excluded * float32(random.IntN(2))
				if trial%2 == 0 { // ties, which go to the first
					scores[i], rowI[i], rowJ[i] = float32(random.IntN(3)), 0, 0
				}
			}
			want := slices.Clone(scores)
			wantI, i := stepGo(want, excluded, rowI, rowJ, 0.3), Step(scores, excluded, rowI, rowJ, 0.3)
			if i != wantI || !slices.EqualFunc(scores, want, func(a, b float32) bool { return near(a, b, 1e-6) }) {
				t.Fatalf("trial %d: Step chose %d, want %d, or its scores differ", trial, i, wantI)
			}
			wantJ, wantGap := partnerGo(scores, excluded, rowI, diagonal, scores[i], 1, LeastCurvature)
			if j, gap := Partner(scores, excluded, rowI, diagonal, i); j != wantJ || gap != wantGap {
				t.Fatalf("trial %d: Partner = %d, %v; want %d, %v", trial, j, gap, wantJ, wantGap)
			}
		}
	})
}

func TestFirstBelowFindsEveryPosition(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, _ *rand.Rand) {
		const n = 2*Lanes + 5
		for want := range n + 1 {
			values := slices.Concat(slices.Repeat([]float32{1}, want), make([]float32, n-want))
			if got := FirstBelow(values, 1); got != want {
				t.Fatalf("got %d, want %d", got, want)
			}
		}
	})
}

func TestScalingFindsEveryValueOutsideItsRange(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		const width = 19
		var s Scaling
		for range width {
			s.Add(random.NormFloat64(), random.NormFloat64(), -9, 9)
		}
		row, out := randomWeights(random, width), fenced(t, random, width, 1)
		if stop := s.Apply(out, row, 0); stop != width {
			t.Errorf("stopped at %d", stop)
		}
		for f, value := range row {
			if want := float32((value - s.columns[centers][f]) * s.columns[factors][f]); out[f] != want {
				t.Errorf("feature %d: got %v, want %v", f, out[f], want)
			}
			for _, row[f] = range []float64{9.001, -9.001, math.NaN(), math.Inf(-1)} {
				if stop, next := s.Apply(out, row, f/2), s.Apply(out, row, f+1); stop != f || next != width {
					t.Errorf("with feature %d at %v, stopped at %d and %d", f, row[f], stop, next)
				}
			}
			row[f] = value
		}
	})
}
