package primal_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/primal"
	"github.com/svmtree/svmtree/internal/problem"
)

// ball labels points by their distance from a centre, with a blurred edge. Its
// first rows are the centres.
type ball struct {
	primal.Problem
	x       kernel.Matrix
	kernel  kernel.Params
	centres int
}

func newBall(rows, centres int, k kernel.Params, cost, blur float64) ball {
	random := rand.New(rand.NewPCG(1, 2))
	b := ball{primal.Problem{Rows: kernel.Sequence(rows)}, kernel.NewMatrix(rows, 4), k, centres}
	for i := range rows {
		row := b.x.Row(i)
		for f := range row {
			row[f] = 2*random.Float32() - 1
		}
		b.Positive = append(b.Positive, math.Hypot(float64(row[0]-0.6), float64(row[1]))+blur*random.NormFloat64() < 0.9)
		b.Bound = append(b.Bound, cost)
	}
	return b
}

func rbf(gamma float64) kernel.Params { return kernel.Params{Kind: kernel.RBF, Gamma: gamma} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (b ball) basis(tb testing.TB, budget *compute.Budget) *primal.Basis {
	tb.Helper()
	basis := must(primal.NewBasis(tb.Context(), budget, b.kernel, b.x, kernel.Sequence(b.centres), b.Rows))
	tb.Cleanup(basis.Close)
	return basis
}

// exact returns, in float64, each row's kernel values followed by a 1, and the
// regulariser's matrix with its ridge.
func (b ball) exact() (design, regulariser *mat.Dense) {
	m := b.centres
	design, regulariser = mat.NewDense(b.x.Rows, m+1, nil), mat.NewDense(m+1, m+1, nil)
	design.Apply(func(i, j int, _ float64) float64 {
		if j == m {
			return 1
		}
		return b.kernel.Exact(b.x.Row(i), b.x.Row(j))
	}, design)
	regulariser.Copy(design.Slice(0, m, 0, m))
	ridge := 1e-5 * mat.Trace(regulariser) / float64(m)
	for j := range m {
		regulariser.Set(j, j, regulariser.At(j, j)+ridge)
	}
	return design, regulariser
}

func (b ball) sign(i int) float64 {
	if b.Positive[i] {
		return 1
	}
	return -1
}

func (b ball) objective(design, regulariser *mat.Dense, beta *mat.VecDense) float64 {
	sum := mat.Inner(beta, regulariser, beta) / 2
	for i, cost := range b.Bound {
		sum += cost * math.Pow(max(0, 1-b.sign(i)*mat.Dot(design.RowView(i), beta)), 2)
	}
	return sum
}

// optimum is the least objective, by exact Newton steps that are halved until they gain.
func (b ball) optimum(design, regulariser *mat.Dense) float64 {
	beta := mat.NewVecDense(b.centres+1, nil)
	for {
		weighted, pull := mat.DenseCopyOf(design), mat.NewVecDense(b.centres+1, nil)
		for i, cost := range b.Bound {
			row := mat.NewVecDense(b.centres+1, weighted.RawRowView(i))
			if b.sign(i)*mat.Dot(row, beta) >= 1 {
				cost = 0
			}
			row.ScaleVec(2*cost, row)
			pull.AddScaledVec(pull, b.sign(i), row)
		}
		var hessian mat.Dense
		var next mat.VecDense
		hessian.Mul(design.T(), weighted)
		hessian.Add(&hessian, regulariser)
		_ = next.SolveVec(&hessian, pull) // the error only warns of the condition
		before := b.objective(design, regulariser, beta)
		for halvings := 0; !(b.objective(design, regulariser, &next) < before*(1-1e-8)); halvings++ {
			if halvings == 12 {
				return before
			}
			next.AddVec(&next, beta)
			next.ScaleVec(0.5, &next)
		}
		beta = &next
	}
}

func TestBudgetedMachinesReachTheOptimumOfNewtonInFloat64(t *testing.T) {
	uneven, repeated := newBall(1500, 70, rbf(1), 1, 0.1), newBall(600, 64, rbf(1), 10, 0.1)
	for i := range uneven.Bound {
		uneven.Bound[i] = math.Pow(10, float64(i%5-3))
	}
	copy(repeated.x.Slice(32, 64).Data, repeated.x.Data)
	for name, b := range map[string]ball{
		"rbf":              newBall(1500, 100, rbf(1), 10, 0.1),
		"smooth rbf":       newBall(1500, 100, rbf(0.01), 1000, 0.1),
		"narrow rbf":       newBall(1500, 100, rbf(100), 10, 0.1),
		"separable":        newBall(1500, 100, rbf(1), 1e4, 0),
		"laplace":          newBall(1500, 100, kernel.Params{Kind: kernel.Laplace, Gamma: 0.3}, 10, 0.1),
		"poly":             newBall(1500, 100, kernel.Params{Kind: kernel.Poly, Gamma: 1, Coef0: 1, Degree: 2}, 1, 0.1),
		"one centre":       newBall(100, 1, rbf(1), 10, 0.1),
		"every row":        newBall(90, 90, rbf(1), 10, 0.1),
		"uneven bounds":    uneven,
		"repeated centres": repeated,
	} {
		t.Run(name, func(t *testing.T) {
			b.Tolerance = 1e-6
			basis := b.basis(t, compute.New(2, 1<<26))
			s := must(basis.Solve(t.Context(), b.Problem))
			design, regulariser := b.exact()
			beta := mat.NewVecDense(b.centres+1, append(s.Coefficients, s.Bias))
			got, want := b.objective(design, regulariser, beta), b.optimum(design, regulariser)
			if !s.Converged || !(math.Abs(got/want-1) < 1e-3) || !(math.Abs(s.Objective/want-1) < 5e-3) {
				t.Errorf("converged %v in %d steps at %v, reported as %v; want %v", s.Converged, s.Steps, got, s.Objective, want)
			}
			for i, f := range must(basis.Decide(t.Context(), s, b.Rows)) {
				if want := mat.Dot(design.RowView(i), beta); !(math.Abs(f-want) < 0.005) {
					t.Fatalf("row %d has the decision value %v, want %v", i, f, want)
				}
			}
		})
	}
}

func TestCoresAndMemoryDoNotChangeABudgetedMachine(t *testing.T) {
	b := newBall(6000, 256, rbf(1), 10, 0.1)
	want := must(b.basis(t, compute.New(1, 1<<26)).Solve(t.Context(), b.Problem))
	for _, memory := range []int64{0, 4 << 20, 1 << 26} {
		budget := compute.New(4, memory)
		t.Cleanup(func() {
			if budget.MemoryLeft() != memory {
				t.Errorf("%d of %d bytes are back", budget.MemoryLeft(), memory)
			}
		})
		if got := must(b.basis(t, budget).Solve(t.Context(), b.Problem)); !slices.Equal(got.Coefficients, want.Coefficients) || got.Bias != want.Bias {
			t.Errorf("the machine differs with %d bytes", memory)
		}
	}
}

func TestTheFirstCentresAreABasisOfTheirOwn(t *testing.T) {
	b := newBall(2000, 200, rbf(1), 10, 0.1)
	basis := b.basis(t, compute.New(1, 1<<26))
	cold := must(basis.Solve(t.Context(), b.Problem))
	b.Centres, b.centres = 128, 128
	few, alone := must(basis.Solve(t.Context(), b.Problem)), must(b.basis(t, compute.New(1, 0)).Solve(t.Context(), b.Problem))
	if len(few.Coefficients) != 128 || math.Abs(few.Objective/alone.Objective-1) > 1e-4 {
		t.Errorf("%d coefficients reach %v, and alone %v", len(few.Coefficients), few.Objective, alone.Objective)
	}
	b.Centres, b.Start = 0, &few
	if warm := must(basis.Solve(t.Context(), b.Problem)); warm.Steps >= cold.Steps || math.Abs(warm.Objective/cold.Objective-1) > 1e-3 {
		t.Errorf("%d warm steps reach %v, and %d cold ones %v", warm.Steps, warm.Objective, cold.Steps, cold.Objective)
	}
}

func TestCancellingStopsWithinAStep(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	b, steps := newBall(1000, 64, rbf(1), 10, 0.1), 0
	b.Progress = func(float64) { steps++; cancel() }
	if _, err := b.basis(t, compute.New(1, 0)).Solve(ctx, b.Problem); !errors.Is(err, context.Canceled) || steps != 1 {
		t.Errorf("got %v after %d steps", err, steps)
	}
}

func TestExtremeCostsAndIndefiniteKernelsStillGiveAMachine(t *testing.T) {
	for _, b := range []ball{
		newBall(300, 64, rbf(1), 1e-30, 0.1), newBall(300, 64, rbf(1), 1e12, 0), newBall(300, 64, rbf(1e-12), 1, 0.1),
		newBall(300, 64, kernel.Params{Kind: kernel.Sigmoid, Gamma: 0.5, Coef0: -1}, 1, 0.1),
	} {
		if s := must(b.basis(t, compute.New(1, 0)).Solve(t.Context(), b.Problem)); !s.Converged || !(s.Objective < 300*b.Bound[0]) {
			t.Errorf("%+v at C = %v: converged %v at %v", b.kernel, b.Bound[0], s.Converged, s.Objective)
		}
	}
}

func TestAKernelThatOverflowsIsTheCallersError(t *testing.T) {
	b, budget := newBall(100, 10, kernel.Params{Kind: kernel.Poly, Gamma: 1e9, Degree: 9}, 1, 0), compute.New(1, 1<<20)
	if _, err := primal.NewBasis(t.Context(), budget, b.kernel, b.x, b.Rows[:10], b.Rows); problem.KindOf(err) != problem.Invalid || budget.MemoryLeft() != 1<<20 {
		t.Errorf("got %v, with %d bytes left", err, budget.MemoryLeft())
	}
}

func BenchmarkBudgetedMachine(b *testing.B) {
	p := newBall(30_000, 512, kernel.Params{Kind: kernel.Laplace, Gamma: 0.3}, 1, 0.3)
	basis := p.basis(b, compute.New(0, 1<<28))
	for b.Loop() {
		must(basis.Solve(b.Context(), p.Problem))
	}
}
