package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func randomDense(t *testing.T, random *rand.Rand, rows, columns int) Dense {
	t.Helper()
	return Dense{rows, columns, columns, fenced(t, random, rows*columns, 1)}
}

func (d Dense) exact() *mat.Dense {
	m := mat.NewDense(d.Rows, d.Columns, nil)
	m.Apply(func(i, j int, _ float64) float64 { return float64(d.Row(i)[j]) }, m)
	return m
}

func TestProductsAgreeWithGonum(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		for _, shape := range [][3]int{{4, 1, 32}, {12, 131, 288}} {
			rows, depth, columns := shape[0], shape[1], shape[2]
			a, turned := randomDense(t, random, rows, depth), randomDense(t, random, depth, rows)
			b, got := randomDense(t, random, depth, columns), randomDense(t, random, rows, columns)
			var sum, want mat.Dense
			sum.Sub(a.exact(), turned.exact().T())
			want.Mul(&sum, b.exact())
			want.Scale(2, &want)
			want.Add(&want, got.exact())
			got.AddProduct(2, a, b)
			got.AddTransposedProduct(-2, turned, b)
			if !mat.EqualApprox(got.exact(), &want, 1e-4) {
				t.Errorf("shape %v: the products differ", shape)
			}
		}
	})
}

func TestInversionAgreesWithGonum(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		for _, n := range []int{Square, 5 * Square} {
			a, v, got := randomDense(t, random, 2*n+1, n), NewInversion(n), NewDense(n, n)
			var gram, want, fromFactor mat.Dense
			gram.Mul(a.exact().T(), a.exact())
			v.Matrix.AddGram(1, a)
			if err := want.Inverse(&gram); err != nil || !v.Run() {
				t.Fatalf("size %d was not inverted: %v", n, err)
			}
			v.Invert(got)
			fromFactor.Mul(v.Factor.exact().T(), v.Factor.exact())
			for i := range n {
				for j := i; j < n; j++ {
					if !near(float64(got.Row(i)[j]), want.At(i, j), 1e-5) || !near(fromFactor.At(i, j), want.At(i, j), 1e-5) || j > i && v.Factor.Row(i)[j] != 0 {
						t.Fatalf("size %d: at %d, %d got %v and %v, want %v", n, i, j, got.Row(i)[j], fromFactor.At(i, j), want.At(i, j))
					}
				}
			}
		}
	})
}

func TestInversionRefusesWhatIsNotPositiveDefinite(t *testing.T) {
	for _, last := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		v := NewInversion(Square)
		for i := range Square {
			v.Matrix.Row(i)[i] = 1
		}
		if v.Matrix.Row(Square - 1)[Square-1] = float32(last); v.Run() {
			t.Errorf("accepted %v on the diagonal", last)
		}
	}
}

func TestAddDifferences(t *testing.T) {
	forEachImplementation(t, func(t *testing.T, random *rand.Rand) {
		const width = 2 * Lanes
		m, x, weights, sums := randomMatrix(t, random, 7, width), fenced(t, random, width, 1), fenced(t, random, 7, 1), fenced(t, random, width, 0)
		AddDifferences(sums, x, m, weights)
		AddDifferences(sums, x, m, weights)
		for f, got := range sums {
			var want float64
			for j, weight := range weights {
				want += 2 * float64(weight) * math.Abs(float64(x[f]-m.Row(j)[f]))
			}
			if !near(float64(got), want, 1e-5) {
				t.Fatalf("column %d: got %v, want %v", f, got, want)
			}
		}
	})
}

func BenchmarkDense(b *testing.B) {
	for _, n := range []int{128, 256, 1024} {
		a, v := NewDense(n, n), NewInversion(n)
		for i := range a.data {
			a.data[i] = rand.Float32() - 0.5
		}
		run := func(name string, multiplyAdds int, work func()) {
			b.Run(fmt.Sprint(name, "/n=", n), func(b *testing.B) {
				for b.Loop() {
					work()
				}
				b.ReportMetric(float64(b.N*multiplyAdds)/float64(b.Elapsed()), "FMA/ns")
			})
		}
		run("product", n*n*n, func() { v.Matrix.AddProduct(1, a, a) })
		run("gram", n*n*n/2, func() { v.Matrix.AddGram(1, a) })
		run("inversion", n*n*n/3, func() {
			for i := range n {
				copy(v.Matrix.Row(i), a.Row(i))
				v.Matrix.Row(i)[i] = float32(n)
			}
			v.Run()
		})
	}
}
