package primal

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
)

// mostReduced is the most centres that Reduce takes on, since its time is cubic.
const mostReduced = 4096

// Reduce rebuilds f(x) = Σ coefficients[j] K(x, row centres[j] of x) from fewer of
// its centres, in their order. Over the given centres, the root mean square of
// the change in f is at most tolerance. If that saves little, it returns its arguments.
//
// The new f agrees with the old at the centres taken, and the next one taken is
// where it is furthest off: greedy interpolation by pivoted Cholesky factorisation
// (Müller and Schaback, "A Newton basis for kernel spaces", 2009).
func Reduce(ctx context.Context, budget *compute.Budget, k kernel.Params, x kernel.Matrix,
	centres []int32, coefficients []float64, tolerance float64,
) ([]int32, []float64, error) {
	count := len(centres)
	if count < 2 || count > mostReduced {
		return centres, coefficients, nil
	}
	r := newReduction(k, x, centres)
	defer budget.Reserve(4 * int64(r.factor.Rows*r.factor.Columns))()
	kernel.NewExpansion(k, x, centres, coefficients).AddTo(&r.batch, x, centres, r.residuals)
	f := slices.Clone(r.residuals)
	r.excess, r.allowed = floats.Dot(f, f), tolerance*tolerance*float64(count)
	for r.excess > r.allowed || len(r.taken) == 0 {
		before := len(r.taken)
		if err := r.takeSome(ctx, budget); err != nil {
			return nil, nil, err
		}
		if len(r.taken) == before || 10*len(r.taken) > 9*count {
			return centres, coefficients, nil
		}
	}
	kept, weights := r.solve()

	// The residuals were followed in float32, so the result is measured.
	rebuilt := make([]float64, count)
	kernel.NewExpansion(k, x, kept, weights).AddTo(&r.batch, x, centres, rebuilt)
	if !(floats.Distance(f, rebuilt, 2) <= 1.01*math.Sqrt(r.allowed)) {
		return centres, coefficients, nil
	}
	return kept, weights, nil
}

// candidates is how many centres are weighed at a time, so that the work is matrix products.
const candidates = 64

// reduction is a Cholesky factorisation of the centres' kernel matrix, under way.
type reduction struct {
	kernel  kernel.Params
	x       kernel.Matrix
	centres []int32
	panels  *kernel.Panels
	batch   kernel.Batch

	taken   []int32      // positions in centres
	factor  kernel.Dense // a row for each of taken
	weights []float64    // f's part along each row of factor

	residuals       []float64 // by centre: the old f less the new
	ridge           float64
	excess, allowed float64 // sums of squared residuals

	rows, columns kernel.Dense // the candidates' rows of K, and their columns of factor
}

func newReduction(k kernel.Params, x kernel.Matrix, centres []int32) *reduction {
	n := kernel.Padded(len(centres))
	r := &reduction{
		kernel: k, x: x, centres: centres, panels: kernel.Pack(k, x, centres), residuals: make([]float64, len(centres)),
		factor: kernel.NewDense(n+candidates, n), rows: kernel.NewDense(candidates, n), columns: kernel.NewDense(n, candidates),
	}
	for _, centre := range centres {
		r.ridge = max(r.ridge, leastRidge*float64(k.Diagonal(x.Row(int(centre)))))
	}
	return r
}

// miss is the squared error at centre j.
func (r *reduction) miss(j int32) float64 { return r.residuals[j] * r.residuals[j] }

// takeSome takes those of the worst fitted centres that stay badly fitted as the others are taken.
func (r *reduction) takeSome(ctx context.Context, budget *compute.Budget) error {
	misses := make([]float64, len(r.centres))
	for j := range misses {
		misses[j] = r.miss(int32(j))
	}
	least := slices.Sorted(slices.Values(misses))[max(len(misses)-candidates, 0)]
	worst := slices.DeleteFunc(kernel.Sequence(len(misses)), func(j int32) bool { return misses[j] < least || misses[j] == 0 })
	if worst = worst[:min(candidates, len(worst))]; len(worst) == 0 {
		return nil
	}

	first, n := len(r.taken), r.factor.Columns
	r.kernel.Fill(&r.batch, r.panels, 0, len(worst), func(c int) (x, out []float32) { return r.x.Row(int(r.centres[worst[c]])), r.rows.Row(c) })
	for i := range first {
		from, to := r.factor.Row(i), r.columns.Row(i)
		for c, j := range worst {
			to[c] = from[j]
		}
	}
	const width = 4 * kernel.Lanes
	err := budget.For(ctx, candidates*first*n>>22, (n+width-1)/width, func(_, part int) error {
		left, right := part*width, min((part+1)*width, n)
		r.rows.View(0, candidates, left, right).AddTransposedProduct(-1, r.columns, r.factor.View(0, first, left, right))
		return nil
	})
	if err != nil {
		return err
	}
	for r.excess > r.allowed || len(r.taken) == 0 {
		j := slices.MaxFunc(worst, func(a, b int32) int { return cmp.Compare(r.miss(a), r.miss(b)) })
		if !(r.miss(j) > least/4) {
			break
		}
		r.take(j, r.rows.Row(slices.Index(worst, j)), first)
	}
	return nil
}

// take adds centre j, whose row of K has had factor's rows before first taken out.
func (r *reduction) take(j int32, row []float32, first int) {
	var recent [][]float32
	var scales []float64
	for i := first; i < len(r.taken); i++ {
		recent, scales = append(recent, r.factor.Row(i)), append(scales, -float64(r.factor.Row(i)[j]))
	}
	sums := make([]float64, len(row))
	r.batch.AddRows(sums, append(recent, row), 0, append(scales, 1))
	sums[j] = max(sums[j], 0) + r.ridge
	scale := 1 / math.Sqrt(sums[j])
	out, weight := r.factor.Row(len(r.taken)), r.residuals[j]*scale
	r.excess = 0
	for i := range r.residuals {
		value := sums[i] * scale
		out[i] = float32(value)
		r.residuals[i] -= weight * value
		r.excess += r.residuals[i] * r.residuals[i]
	}
	r.taken, r.weights = append(r.taken, j), append(r.weights, weight)
}

// solve returns the taken centres and their coefficients, by back substitution.
func (r *reduction) solve() (kept []int32, coefficients []float64) {
	all := make([]float64, r.factor.Columns)
	for i, j := range slices.Backward(r.taken) {
		all[j] = (r.weights[i] - kernel.Dot(r.factor.Row(i), all)) / float64(r.factor.Row(i)[j])
	}
	for _, j := range slices.Sorted(slices.Values(r.taken)) {
		kept, coefficients = append(kept, r.centres[j]), append(coefficients, all[j])
	}
	return kept, coefficients
}
