package relevance

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/svmtree/svmtree/internal/kernel"
)

// quadrants labels normal rows by the signs of their first two columns.
func quadrants(rows, width, classes int) (x kernel.Matrix, class []int32) {
	random := rand.New(rand.NewPCG(1, 2))
	x, class = kernel.NewMatrix(rows, width), make([]int32, rows)
	for i := range x.Data {
		x.Data[i] = float32(random.NormFloat64())
	}
	for i := range class {
		for f, value := range x.Row(i)[:2] {
			if value > 0 {
				class[i] = (class[i] + 1<<f) % int32(classes)
			}
		}
	}
	return x, class
}

func learn(tb testing.TB, x kernel.Matrix, class []int32) []float32 {
	tb.Helper()
	factors, err := Learn(tb.Context(), x, kernel.Sequence(x.Rows), class, kernel.Sequence(x.Width))
	if err != nil {
		tb.Fatal(err)
	}
	return factors
}

func TestTheCausesOutweighManyNoiseColumns(t *testing.T) {
	x, class := quadrants(3000, 50, 4)
	got := learn(t, x, class)
	var noise float32
	for _, factor := range got[2:] {
		noise += factor
	}
	if noise > min(got[0], got[1])/10 || !slices.Equal(got, learn(t, x, class)) {
		t.Errorf("the factors are %v, or differ on a second run", got)
	}
}

func TestOddTablesGiveUsableFactors(t *testing.T) {
	for name, change := range map[string]func(x *kernel.Matrix, class []int32){
		"two rows":       func(x *kernel.Matrix, class []int32) { *x, class[0], class[1] = x.Slice(0, 2), 0, 1 },
		"identical rows": func(x *kernel.Matrix, _ []int32) { clear(x.Data) },
		"one class":      func(_ *kernel.Matrix, class []int32) { clear(class) },
		"a class a row":  func(_ *kernel.Matrix, class []int32) { copy(class, kernel.Sequence(len(class))) },
		"a wild value":   func(x *kernel.Matrix, _ []int32) { x.Data[2] = 1e11 },
	} {
		x, class := quadrants(400, 3, 4)
		change(&x, class)
		if got := learn(t, x, class); !(slices.Min(got) >= 0 && slices.Max(got) > 0 && slices.Max(got) <= math.MaxFloat32) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// loss is the negative log likelihood of b's rows in float64, at the best scale.
func loss(b *batch, class []int32, weights []float64, noise float64) float64 {
	n, classes := len(b.rows), len(b.counts)
	a, y := mat.NewSymDense(n, nil), mat.NewDense(n, classes, nil)
	for i, row := range b.rows {
		for j, other := range b.rows {
			var distance float64
			for f, weight := range weights {
				distance += weight * math.Abs(float64(b.source.Row(int(row))[f]-b.source.Row(int(other))[f]))
			}
			a.SetSym(i, j, math.Exp(-distance))
			y.Set(i, int(class[other]), y.At(i, int(class[other]))-1/float64(n))
		}
		a.SetSym(i, i, 1+noise)
		y.Set(i, int(class[row]), y.At(i, int(class[row]))+1)
	}
	var cholesky mat.Cholesky
	var alpha mat.Dense
	if !cholesky.Factorize(a) || cholesky.SolveTo(&alpha, y) != nil {
		return math.NaN()
	}
	alpha.MulElem(&alpha, y)
	return float64(classes-1) / 2 * (cholesky.LogDet() + float64(n)*math.Log(mat.Sum(&alpha)))
}

func TestSlopesAgreeWithFiniteDifferences(t *testing.T) {
	const noise, h = 0.3, 1e-6
	x, class := quadrants(100, 3, 3)
	b, weights := newBatch(x, kernel.Sequence(x.Rows), class), []float64{0.2, 0.5, 0.1}
	b.draw(weights, 1)
	byWeight, byNoise := b.slopes(noise)
	check := func(got float64, weights2 []float64, noise2 float64) {
		if want := (loss(b, class, weights2, noise2) - loss(b, class, weights, noise)) / h; !(math.Abs(got/want-1) < 1e-3) {
			t.Errorf("towards %v and %v the slope is %v, want %v", weights2, noise2, got, want)
		}
	}
	check(byNoise, weights, noise+h)
	for f := range weights {
		moved := slices.Clone(weights)
		moved[f] *= 1 + h
		check(float64(byWeight[f]), moved, noise)
	}
}

func TestCancellingStopsLearning(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	x, class := quadrants(10, 2, 2)
	if _, err := Learn(ctx, x, kernel.Sequence(x.Rows), class, kernel.Sequence(x.Width)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLearn(b *testing.B) {
	x, class := quadrants(3000, 60, 4)
	for b.Loop() {
		learn(b, x, class)
	}
}
