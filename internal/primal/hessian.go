package primal

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/kernel"
)

// hessian is I + Σ 2C φφᵀ over the active rows, those short of the margin, where φ
// is a row's whitened features. Taking φ from its mean splits off the bias, and
// spares float32 the largest eigenvalue.
type hessian struct {
	inversion kernel.Inversion
	mean      []float64
	total     float64 // Σ 2C
	active    []bool  // by row, when it was estimated

	sum, features kernel.Dense
}

// chunkRows is how many rows' features are held at once.
const chunkRows = 512

// solve returns H⁻¹v, and spoils v.
func (h *hessian) solve(v []float64) []float64 {
	n, factor := len(h.mean), lower{h.inversion.Factor}
	floats.AddScaled(v[:n], -v[n], h.mean)
	out := factor.transposedTimes(factor.times(v[:n]))
	return append(out, v[n]/h.total-floats.Dot(h.mean, out))
}

// productsPerValue is how many multiply-adds of a matrix product take as long as
// one kernel value of a pass.
const productsPerValue = 7

// sampleSize spends about eight passes' time on a Hessian, but takes four rows a centre at least.
func (s *newton) sampleSize() int {
	return max(4*s.n, 8*productsPerValue*len(s.Rows)/s.n)
}

// hessianIsStale reports whether a fifth of the active rows have changed, and
// the steps with this Hessian have cost nearly as much as a new one will.
func (s *newton) hessianIsStale() bool {
	if s.hessian == nil {
		return true
	}
	active, changed := 0, 0
	for i, shortfall := range s.at.shortfalls {
		if shortfall > 0 {
			active++
		}
		if shortfall > 0 != s.hessian.active[i] {
			changed++
		}
	}
	spent, price := len(s.history)*productsPerValue*(len(s.Rows)+2*s.n), (min(active, s.sampleSize())+s.n/2)*s.n
	return 5*changed > active && 3*spent > 2*price
}

// sample draws active rows in proportion to their C, and returns what each stands for.
func (s *newton) sample() (rows []int32, weights []float64) {
	var count int
	var total, threshold float64
	for i, shortfall := range s.at.shortfalls {
		if s.hessian.active[i] = shortfall > 0; shortfall > 0 {
			count, total = count+1, total+s.Bound[i]
		}
	}
	if count > s.sampleSize() {
		threshold = total / float64(s.sampleSize())
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i, active := range s.hessian.active {
		if active && random.Float64()*threshold < s.Bound[i] {
			rows, weights = append(rows, s.Rows[i]), append(weights, 2*max(s.Bound[i], threshold))
		}
	}
	return rows, weights
}

func (s *newton) estimateHessian(ctx context.Context) error {
	if s.hessian == nil {
		s.hessian = &hessian{
			inversion: kernel.NewInversion(s.n), active: make([]bool, len(s.Rows)),
			sum: kernel.NewDense(s.n, s.n), features: kernel.NewDense(chunkRows, s.n),
		}
	}
	h := s.hessian
	rows, weights := s.sample()
	mean, err := s.combine(ctx, rows, s.n, func(i int, _ []float32) float64 { return weights[i] })
	if h.total = mean[s.n]; len(rows) == 0 {
		h.total = 1
	}
	floats.Scale(1/h.total, mean)
	h.mean = s.whiten.times(mean[:s.n])
	h.sum.Clear()
	for from := 0; from < len(rows) && err == nil; from += chunkRows {
		err = s.addChunk(ctx, rows[from:min(from+chunkRows, len(rows))], weights[from:], mean)
	}
	if err != nil {
		return err
	}
	return invert(h.inversion, func(ridge float32) {
		for i := range s.n {
			row := h.inversion.Matrix.Row(i)
			copy(row, h.sum.Row(i))
			row[i] += 1 + ridge*row[i]
		}
	})
}

// addChunk adds some rows to the Hessian's sum.
func (s *newton) addChunk(ctx context.Context, rows []int32, weights, mean []float64) error {
	features, n := s.hessian.features, s.n
	workers := s.workers(len(rows) * n * n / 2)
	err := s.budget.For(ctx, workers, (len(rows)+blockRows-1)/blockRows, func(_, block int) error {
		r, _ := s.readers.Get().(*reader)
		defer s.readers.Put(r)
		top := block * blockRows
		for i, values := range s.read(r, rows[top:min(top+blockRows, len(rows))], n) {
			centred, scale := r.scratch.Row(i)[:len(values)], math.Sqrt(weights[top+i])
			for j, value := range values {
				centred[j] = float32((float64(value) - mean[j]) * scale)
			}
		}
		features.View(top, top+blockRows, 0, n).Clear()
		for left := 0; left < n; left += kernel.Lanes {
			right := left + kernel.Lanes
			features.View(top, top+blockRows, left, right).AddProduct(1, r.scratch, s.transposed.View(0, right, left, right))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.budget.For(ctx, workers, n/kernel.Square, func(_, strip int) error {
		top, bottom := strip*kernel.Square, (strip+1)*kernel.Square
		s.hessian.sum.View(top, bottom, top, n).AddTransposedProduct(1, features.View(0, len(rows), top, bottom), features.View(0, len(rows), top, n))
		return nil
	})
}
