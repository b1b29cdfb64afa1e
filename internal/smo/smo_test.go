package smo

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
)

const tolerance = 1e-3

// wide is the least width at which kernel rows are cached.
const wide = 32

// noisyBall labels points by their distance from a centre, with a blurred edge.
func noisyBall(rows, width int, k kernel.Params, cost float64) Problem {
	random := rand.New(rand.NewPCG(uint64(rows), uint64(width)))
	p := Problem{Kernel: k, Data: kernel.NewMatrix(rows, width), Rows: kernel.Sequence(rows), Tolerance: tolerance}
	for i := range rows {
		row := p.Data.Row(i)
		for f := range row {
			row[f] = 2*random.Float32() - 1
		}
		p.Positive = append(p.Positive, math.Hypot(float64(row[0]-0.6), float64(row[1]))+0.1*random.NormFloat64() < 0.9)
		p.Bound = append(p.Bound, cost)
	}
	return p
}

func rbf(gamma float64) kernel.Params { return kernel.Params{Kind: kernel.RBF, Gamma: gamma} }

func solve(t *testing.T, budget *compute.Budget, p Problem) Solution {
	t.Helper()
	solution, err := Solve(t.Context(), budget, p)
	if err != nil {
		t.Fatal(err)
	}
	return solution
}

// checkOptimal recomputes the KKT conditions and the objective in float64.
func checkOptimal(t *testing.T, p Problem, s Solution) {
	t.Helper()
	sign := func(i int) float64 { return float64(2*bit(p.Positive[i]) - 1) }
	var balance, objective float64
	for i, alpha := range s.Alpha {
		var f float64
		for j, other := range s.Alpha {
			if other > 0 {
				f += other * sign(j) * p.Kernel.Exact(p.Data.Row(int(p.Rows[i])), p.Data.Row(int(p.Rows[j])))
			}
		}
		balance += alpha * sign(i)
		objective += alpha * (sign(i)*f/2 - 1)
		margin, bound := sign(i)*(f+s.Bias), p.Bound[i]
		if p.SquaredHinge { // α is 2C times the row's shortfall from the margin
			objective += alpha * alpha / (4 * bound)
			margin, bound = margin+alpha/(2*bound), math.Inf(1)
		}
		if alpha < 0 || alpha > bound || alpha < bound && margin < 1-1.2*tolerance || alpha > 0 && margin > 1+1.2*tolerance {
			t.Fatalf("row %d has α = %v of %v and margin %v", i, alpha, p.Bound[i], margin)
		}
	}
	if s.Stop != Converged || math.Abs(balance) > 1e-8 || math.Abs(objective/s.Objective-1) > 1e-5 {
		t.Errorf("stop %v, Σαy = %v, objective %v, reported as %v", s.Stop, balance, objective, s.Objective)
	}
}

func TestSolutionsMeetTheKKTConditions(t *testing.T) {
	rows := 2500
	if testing.Short() {
		rows = 1100
	}
	uneven := noisyBall(rows, 3, rbf(2), 1)
	for i := range uneven.Bound {
		uneven.Bound[i] = 0.01 + float64(i%7)
	}
	identical := noisyBall(300, 2, rbf(1), 10)
	clear(identical.Data.Data)
	for name, p := range map[string]Problem{
		"rbf":            noisyBall(rows, 4, rbf(1), 10),
		"laplace":        noisyBall(rows, 4, kernel.Params{Kind: kernel.Laplace, Gamma: 0.5}, 10),
		"linear":         noisyBall(rows, 4, kernel.Params{Kind: kernel.Linear}, 1),
		"poly":           noisyBall(rows, 4, kernel.Params{Kind: kernel.Poly, Gamma: 0.5, Coef0: 1, Degree: 3}, 1),
		"sigmoid":        noisyBall(rows, 4, kernel.Params{Kind: kernel.Sigmoid, Gamma: 0.5, Coef0: -1}, 1),
		"wide":           noisyBall(rows/2, 2*wide, rbf(0.01), 10),
		"uneven bounds":  uneven,
		"identical rows": identical,
		"two rows":       {Kernel: rbf(1), Data: kernel.Matrix{Rows: 2, Width: 1, Data: []float32{0, 1}}, Rows: []int32{1, 0}, Positive: []bool{true, false}, Bound: []float64{5, 5}, Tolerance: tolerance},
	} {
		t.Run(name, func(t *testing.T) { checkOptimal(t, p, solve(t, compute.New(2, 1<<28), p)) })
		if p.Kernel.Kind == kernel.Sigmoid {
			continue
		}
		t.Run(name+"/squared hinge", func(t *testing.T) {
			p.SquaredHinge = true
			checkOptimal(t, p, solve(t, compute.New(2, 1<<28), p))
		})
	}
}

func TestCoresAndMemoryDoNotChangeTheSolution(t *testing.T) {
	tooLargeForTheWorkspace := noisyBall(smallLayout/16+100, 16, rbf(0.1), 1)
	tooLargeForTheWorkspace.MaxIterations = 20
	shrinksWithACache := noisyBall(longRow, wide, rbf(0.01), 10)
	for i, row := range shrinksWithACache.Rows {
		shrinksWithACache.Positive[i] = shrinksWithACache.Data.Row(int(row))[0] > 0
	}
	for _, p := range []Problem{noisyBall(2000, 4, rbf(1), 10), noisyBall(1500, 2*wide, rbf(0.01), 10), tooLargeForTheWorkspace, shrinksWithACache} {
		want := solve(t, compute.New(1, 1<<28), p)
		if len(p.Rows) == longRow {
			checkOptimal(t, p, want)
		}
		for _, memory := range []int64{-firstBlocks, 0, 1 << 20, 1 << 28} {
			budget := compute.New(4, memory)
			if diff := cmp.Diff(want, solve(t, budget, p)); diff != "" {
				t.Errorf("width %d, memory %d:\n%s", p.Data.Width, memory, diff)
			}
			if left := budget.MemoryLeft(); left != memory {
				t.Errorf("%d of %d bytes are back", left, memory)
			}
		}
	}
}

func TestStartingFromTheSolutionTakesNoSteps(t *testing.T) {
	p, budget := noisyBall(1200, 4, rbf(1), 10), compute.New(1, 0)
	p.Tolerance /= 2
	first := solve(t, budget, p)
	p.Start, p.Tolerance = first.Alpha, tolerance
	if again := solve(t, budget, p); again.Iterations != 0 || !slices.Equal(again.Alpha, first.Alpha) {
		t.Errorf("took %d steps", again.Iterations)
	}
}

func TestTheSquaredHingeStartsFromAnotherCost(t *testing.T) {
	p := noisyBall(1200, 4, rbf(1), 1)
	p.SquaredHinge = true
	p.Start, p.Bound = solve(t, compute.New(1, 0), p).Alpha, slices.Repeat([]float64{4}, len(p.Rows))
	checkOptimal(t, p, solve(t, compute.New(1, 0), p))
}

func TestAMisleadingHintStillGivesTheOptimum(t *testing.T) {
	p := noisyBall(1200, 4, rbf(1), 10)
	p.Likely = p.Positive
	checkOptimal(t, p, solve(t, compute.New(1, 0), p))
}

func TestTheStepLimitIsReported(t *testing.T) {
	p := noisyBall(1200, 4, rbf(1), 1000)
	p.MaxIterations = 100
	if s := solve(t, compute.New(1, 0), p); s.Stop != IterationLimit || s.Iterations != 100 || s.Gap < tolerance {
		t.Errorf("stop %v after %d steps with gap %v", s.Stop, s.Iterations, s.Gap)
	}
}

func TestConvergingOnRoundingNoiseIsReported(t *testing.T) {
	p := noisyBall(200, 4, kernel.Params{Kind: kernel.Poly, Gamma: 1, Degree: 3}, 1)
	for i := range p.Data.Data {
		p.Data.Data[i] += 100
	}
	p.MaxIterations = 1_000_000
	if s := solve(t, compute.New(1, 0), p); s.Stop != Rounding {
		t.Errorf("stop %v after %d steps with gap %v", s.Stop, s.Iterations, s.Gap)
	}
}

func TestCancellingStopsWithinARound(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p, budget, rounds := noisyBall(5000, 4, rbf(1), 1e5), compute.New(1, 0), 0
	p.Progress = func(float64) {
		if rounds++; rounds == 3 {
			cancel()
		}
	}
	if _, err := Solve(ctx, budget, p); !errors.Is(err, context.Canceled) || rounds != 3 {
		t.Errorf("got %v after %d rounds", err, rounds)
	}
}

func TestASolverThatIsCutShortGivesEverythingBack(t *testing.T) {
	const memory, width = 1 << 28, 16 * wide
	p := noisyBall(smallLayout/width+100, width, rbf(0.01), 10)
	for name, interrupt := range map[string]func(context.CancelFunc){
		"cancel": func(cancel context.CancelFunc) { cancel() },
		"panic":  func(context.CancelFunc) { panic("broken") },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		budget, interrupted := compute.New(2, memory), false
		p.Progress = func(float64) {
			if holdsBlocks := memory-budget.MemoryLeft() > 4*(smallLayout+blockFloats/2); holdsBlocks {
				interrupted = true
				interrupt(cancel)
			}
		}
		err := budget.For(ctx, 1, 1, func(_, _ int) error {
			_, err := Solve(ctx, budget, p)
			return err
		})
		cancel()
		if left := budget.MemoryLeft(); !interrupted || err == nil || left != memory {
			t.Errorf("%s: got %v, with %d of %d bytes back", name, err, left, memory)
		}
	}
}

func TestOverflowIsTheCallersError(t *testing.T) {
	p := noisyBall(100, 4, kernel.Params{Kind: kernel.Poly, Gamma: 1e9, Degree: 9}, 1)
	if _, err := Solve(t.Context(), compute.New(1, 0), p); problem.KindOf(err) != problem.Invalid {
		t.Errorf("got %v", err)
	}
}
