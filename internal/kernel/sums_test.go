package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomWeights(random *rand.Rand, n int) []float64 {
	weights := make([]float64, n)
	for i := range weights {
		weights[i] = random.NormFloat64()
	}
	return weights
}

func TestExpansionAndAccumulateSumTheKernel(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		const width = 30
		x, vectors := randomMatrix(t, random, 9, width), randomMatrix(t, random, 2*Params{}.tile(width)+3, width)
		rows, weights := Sequence(vectors.Rows), randomWeights(random, vectors.Rows)
		for _, k := range kernels(width) {
			var b Batch
			unpacked, packed, accumulated := make([]float64, x.Rows), make([]float64, x.Rows), make([]float64, Lanes)
			e := NewExpansion(k, vectors, rows, weights)
			e.AddTo(&b, x, Sequence(x.Rows), unpacked)
			e.Pack(new(Panels))
			e.AddTo(&b, x, Sequence(x.Rows), packed)
			k.Accumulate(&b, vectors, rows, weights, Pack(k, x, nil), 0, accumulated)
			if !slices.Equal(packed, unpacked) {
				t.Errorf("%+v: packing changed the values", k)
			}
			for i := range x.Rows {
				alone := []float64{0}
				if e.AddTo(&b, x, []int32{int32(i)}, alone); alone[0] != packed[i] {
					t.Errorf("%+v: row %d gives %v alone and %v in a batch", k, i, alone[0], packed[i])
				}
				var want float64
				for j, weight := range weights {
					want += weight * k.Exact(x.Row(i), vectors.Row(j))
				}
				if !near(packed[i], want, 1e-4) || !near(accumulated[i], want, 1e-4) {
					t.Errorf("%+v: row %d: got %v and %v, want %v", k, i, packed[i], accumulated[i], want)
				}
			}
		}
	})
}

func TestDots(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		for _, n := range []int{0, 3, Lanes, 2*Lanes + 7} {
			values, weights := fenced(t, random, n, 1), randomWeights(random, n)
			want := weightedSumGo(values, weights)
			if got := Dot(values, weights); !near(got, want, 1e-12) {
				t.Errorf("%d values: got %v, want %v", n, got, want)
			}
		}
	})
}

func TestCombinationsOfCloseAndScatteredPositions(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		values := fenced(t, random, 8*Lanes, 1)
		for _, count := range []int{0, 3, 200} {
			positions, weights := make([]int32, count), randomWeights(random, count)
			var want float64
			for i := range positions {
				positions[i] = int32(5*Lanes*random.IntN(2) + random.IntN(3*Lanes))
				want += weights[i] * float64(values[positions[i]])
			}
			if c := NewCombination(positions, weights); !near(c.Of(values), want, 1e-12) || (len(c.runs) == 2) != (count == 200) {
				t.Errorf("%d positions in %d runs: got %v, want %v", count, len(c.runs), c.Of(values), want)
			}
		}
	})
}

func TestSquaredDistances(t *testing.T) {
	x, z := Matrix{Rows: 5, Width: 1, Data: []float32{0, 1, 2, 3, 4}}, Matrix{Rows: 2, Width: 1, Data: []float32{0, 10}}
	out := make([]float32, x.Rows*Lanes)
	Pack(Params{}, z, []int32{1, 0}).SquaredDistances(new(Batch), x, out)
	if got := []float32{out[0], out[1], out[4*Lanes], out[4*Lanes+1]}; !slices.Equal(got, []float32{100, 0, 36, 16}) {
		t.Errorf("got %v", got)
	}
}

func TestCheckNamesTheRowThatOverflows(t *testing.T) {
	m := Matrix{Rows: 2, Width: 1, Data: []float32{1, 1e6}}
	if err := (Params{Kind: Poly, Gamma: 1, Degree: 1}).Check(m); err != nil {
		t.Errorf("degree 1: %v", err)
	}
	if err := (Params{Kind: Poly, Gamma: 1, Degree: 9}).Check(m); err == nil || !strings.Contains(err.Error(), "row 2") {
		t.Errorf("degree 9: got %v", err)
	}
}

func BenchmarkExpansion(b *testing.B) {
	const vectors = 2048
	defer func() { use = available[0] }()
	for _, use = range available {
		for _, width := range []int{16, 36, 784} {
			for _, rows := range []int{1, 128} {
				for _, k := range kernels(width)[:5] {
					b.Run(fmt.Sprintf("%s/kind=%d/rounds=%v/width=%d/rows=%d", use.name, k.Kind, k.rounds(), width, rows), func(b *testing.B) {
						m := NewMatrix(vectors, width)
						for i := range m.Data {
							m.Data[i] = rand.Float32()
						}
						e := NewExpansion(k, m, Sequence(vectors), make([]float64, vectors))
						e.Pack(new(Panels))
						batch, list, sums := new(Batch), Sequence(rows), make([]float64, rows)
						for b.Loop() {
							e.AddTo(batch, m, list, sums)
						}
						b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows*vectors), "ns/value")
					})
				}
			}
		}
	}
}
