// Package primal owns the solvers whose time and memory are linear in the rows:
// for linear machines, and for machines with a budget of centres.
package primal

import (
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
)

// Basis is a set of centres on which any number of machines are fitted, side by
// side. It keeps the kernel values between rows and centres as far as memory
// allows and computes the others again, which changes no result.
type Basis struct {
	budget  *compute.Budget
	kernel  kernel.Params
	x       kernel.Matrix
	centres *kernel.Panels

	// whiten takes a row's kernel values to features whose dot products are the
	// kernel, as far as the centres can tell (Williams and Seeger, "Using the Nyström
	// method to speed up kernel machines", 2001). The first features need only the first centres.
	whiten     lower
	transposed kernel.Dense // whiten again, for taking many rows at once

	cache   *compute.Block
	slots   []int32 // for each row of x, its place in the cache counted from 1, or 0
	release func()
	readers sync.Pool
}

// NewBasis takes some rows of x as centres, and caches the values of the listed
// rows. The caller must close it.
func NewBasis(ctx context.Context, budget *compute.Budget, k kernel.Params, x kernel.Matrix, centres, rows []int32) (*Basis, error) {
	b := &Basis{budget: budget, kernel: k, x: x, centres: kernel.Pack(k, x, centres), slots: make([]int32, x.Rows)}
	n := b.centres.Stride()
	b.release = budget.Reserve(4 * int64(3*n*n+n*x.Width+x.Rows))
	b.readers.New = func() any { return &reader{scratch: kernel.NewDense(blockRows, n)} }
	tasks := []func() error{func() error { return b.factor(centres) }, func() error { return b.fillCache(ctx, rows) }}
	if err := budget.For(ctx, b.workers(n*n*n/3), len(tasks), func(_, i int) error { return tasks[i]() }); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close gives the basis's memory back.
func (b *Basis) Close() {
	b.cache.Free()
	b.release()
}

// workers returns how many cores this many multiply-adds are worth.
func (b *Basis) workers(multiplyAdds int) int { return min(multiplyAdds>>22, b.budget.Cores()) }

// factor finds whiten. A smooth kernel's matrix is singular to float32, so it gets
// a ridge, which also keeps the coefficients too small to magnify rounding.
func (b *Basis) factor(centres []int32) error {
	n := b.centres.Stride()
	inversion, diagonal := kernel.NewInversion(n), float32(1e-20)
	for _, centre := range centres {
		diagonal += max(b.kernel.Diagonal(b.x.Row(int(centre))), 0) / float32(len(centres))
	}
	var batch kernel.Batch
	err := invert(inversion, func(ridge float32) {
		inversion.Matrix.Clear()
		b.compute(&batch, len(centres), n, func(i int) (int32, []float32) { return centres[i], inversion.Matrix.Row(i) })
		for i := range n {
			clear(inversion.Matrix.Row(i)[len(centres):])
			inversion.Matrix.Row(i)[i] += ridge * diagonal
		}
	})
	inversion.Factor.View(len(centres), n, 0, n).Clear()
	b.whiten, b.transposed = lower{inversion.Factor}, inversion.Matrix
	for i := range n {
		for j, value := range inversion.Factor.Row(i) {
			b.transposed.Row(j)[i] = value
		}
	}
	return err
}

// leastRidge, as a share of a matrix's diagonal, outweighs float32's rounding.
const leastRidge = 1e-5

// invert has the matrix filled with ever larger ridges until it can be factored.
func invert(inversion kernel.Inversion, fill func(ridge float32)) error {
	for ridge := float32(leastRidge); ridge < 1e6; ridge *= 10 {
		if fill(ridge); inversion.Run() {
			return nil
		}
	}
	return kernel.ErrOverflow
}

func (b *Basis) fillCache(ctx context.Context, rows []int32) (err error) {
	// Memory is left for the solvers, and for the encoded rows before and after weighting.
	const solversPerRow = 160 // bytes
	n, left := b.centres.Stride(), b.budget.MemoryLeft()-int64(len(rows))*int64(solversPerRow+8*b.x.Width)
	rows = rows[:min(int64(len(rows)), max(left, 0)/8*7/int64(4*n))]
	if len(rows) == 0 {
		return nil
	}
	if b.cache, err = b.budget.Allocate(len(rows)*n, 0); b.cache == nil {
		return err
	}
	for i, row := range rows {
		b.slots[row] = int32(i + 1)
	}
	return b.inParts(ctx, len(rows), n, func(r *reader, _, from, to int) {
		b.compute(&r.batch, to-from, n, func(i int) (int32, []float32) { return rows[from+i], b.cache.Values[(from+i)*n:][:n] })
	})
}

// compute fills in the kernel values of count rows with the first n centres.
func (b *Basis) compute(batch *kernel.Batch, count, n int, row func(i int) (index int32, out []float32)) {
	b.kernel.Fill(batch, b.centres, 0, count, func(i int) (x, out []float32) {
		index, out := row(i)
		return b.x.Row(int(index)), out[:n]
	})
}

// blockRows is how many rows' kernel values stay in the processor's cache between two uses.
const blockRows = 32

// reader is one goroutine's access to kernel values.
type reader struct {
	batch   kernel.Batch
	scratch kernel.Dense
	values  [blockRows][]float32
}

// read returns the values of up to blockRows rows with the first n centres. They
// last until r reads again.
func (b *Basis) read(r *reader, rows []int32, n int) [][]float32 {
	missing := make([]int, 0, blockRows)
	for i, row := range rows {
		if slot := int(b.slots[row]); slot > 0 {
			r.values[i] = b.cache.Values[(slot-1)*b.centres.Stride():][:n]
		} else {
			r.values[i], missing = r.scratch.Row(i)[:n], append(missing, i)
		}
	}
	b.compute(&r.batch, len(missing), n, func(i int) (int32, []float32) { return rows[missing[i]], r.values[missing[i]] })
	return r.values[:len(rows)]
}

// partsOf says into how many parts count rows are cut. The cores have no say, so
// sums over parts have the same bits on any number of them.
func partsOf(count int) int { return min(count/(16*blockRows)+1, 128) }

// inParts calls work on count rows of n values, a block at a time. The blocks of
// one part come in order, on one goroutine.
func (b *Basis) inParts(ctx context.Context, count, n int, work func(r *reader, part, from, to int)) error {
	parts := partsOf(count)
	return b.budget.For(ctx, b.workers(8*count*n), parts, func(_, part int) error {
		r, _ := b.readers.Get().(*reader)
		defer b.readers.Put(r)
		for from, end := count*part/parts, count*(part+1)/parts; from < end; from += blockRows {
			work(r, part, from, min(from+blockRows, end))
		}
		return nil
	})
}

// combine returns Σ scale × (a row's first n kernel values, then a 1) over rows.
// scale is given the row's position and values.
func (b *Basis) combine(ctx context.Context, rows []int32, n int, scale func(i int, values []float32) float64) ([]float64, error) {
	sums := make([]float64, partsOf(len(rows))*(n+1))
	err := b.inParts(ctx, len(rows), n, func(r *reader, part, from, to int) {
		sum, used, scales := sums[part*(n+1):], r.values[:0], make([]float64, 0, blockRows)
		for i, values := range b.read(r, rows[from:to], n) {
			if s := scale(from+i, values); s != 0 {
				used, scales, sum[n] = append(used, values), append(scales, s), sum[n]+s
			}
		}
		r.batch.AddRows(sum[:n], used, 0, scales)
	})
	for part := range slices.Chunk(sums[n+1:], n+1) {
		floats.Add(sums[:n+1], part)
	}
	return sums[:n+1], err
}

// Decide returns a machine's decision value for each of rows.
func (b *Basis) Decide(ctx context.Context, s Solution, rows []int32) ([]float64, error) {
	coefficients, decisions := make([]float64, kernel.Padded(len(s.Coefficients))), make([]float64, len(rows))
	copy(coefficients, s.Coefficients)
	_, err := b.combine(ctx, rows, len(coefficients), func(i int, values []float32) float64 {
		decisions[i] = kernel.Dot(values, coefficients) + s.Bias
		return 0
	})
	return decisions, err
}

// lower is a lower triangular matrix. A vector takes as much of it as it is long.
type lower struct{ kernel.Dense }

func (l lower) times(v []float64) []float64 {
	out := make([]float64, len(v))
	for i := range out {
		out[i] = kernel.Dot(l.Row(i)[:kernel.Padded(i+1)], v)
	}
	return out
}

func (l lower) transposedTimes(v []float64) []float64 {
	var batch kernel.Batch
	var rows [kernel.Lanes][]float32
	out := make([]float64, len(v))
	for top := 0; top < len(v); top += len(rows) {
		for i := range rows {
			rows[i] = l.Row(top + i)
		}
		batch.AddRows(out[:top+len(rows)], rows[:], 0, v[top:])
	}
	return out
}
