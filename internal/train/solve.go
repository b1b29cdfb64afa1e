package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/smo"
)

const (
	// minBound keeps the product of a tiny cost and a tiny weight above zero.
	minBound = 1e-30
	// A machine fitted only to score a setting gets this many steps, so that a
	// slow corner of the grid cannot stall the search.
	trialSteps, trialStepsPerRow = 50_000, 50
)

// solver fits machines to some examples at one setting.
type solver struct {
	*examples
	budget        *compute.Budget
	kernel        kernel.Params
	cost          float64
	tolerance     float64
	maxIterations int
	trial         bool     // the machines only score a setting
	likely        []bool   // optional, for each row of x: probably a support vector
	earlier       []fitted // optional: the same contests solved at another setting
	progress      *tracker
}

// fitted is a solved contest.
type fitted struct {
	contest
	vectors      []int32   // the support vectors, as rows of x
	coefficients []float64 // α, negated on the right side
	bias         float64
	rows         int
	gap          float64
	converged    bool

	// What a warm start at another setting needs to know.
	kernel     kernel.Params
	cost       float64
	neededCost float64 // the least that leaves every α within its bound
	bounded    int     // how many α are at their bound
}

// solveAll solves the contests side by side, and returns them in their order.
func (s solver) solveAll(ctx context.Context, phase string, contests []contest) ([]fitted, error) {
	efforts := make([]float64, len(contests))
	for i, c := range contests {
		efforts[i] = effortOf(s.size(c.left) + s.size(c.right))
	}
	if !s.trial {
		s.progress.begin(phase, len(contests), sum(efforts))
	}

	// Biggest first, so that no core is left alone with a big one at the end.
	order := kernel.Sequence(len(contests))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(efforts[b], efforts[a]), cmp.Compare(a, b)) })

	machines := make([]fitted, len(contests))
	err := s.budget.For(ctx, s.budget.Cores(), len(order), func(_, turn int) (err error) {
		i := order[turn]
		var earlier *fitted
		if s.earlier != nil {
			earlier = &s.earlier[i]
		}
		machines[i], err = s.solve(ctx, contests[i], earlier)
		return err
	})
	return machines, err
}

// effortOf says how the time to solve grows with the rows.
func effortOf(rows int) float64 { return math.Pow(float64(rows), 1.5) }

func (s solver) solve(ctx context.Context, c contest, earlier *fitted) (fitted, error) {
	if earlier != nil && earlier.stillSolves(s.kernel, s.cost) {
		return *earlier, nil
	}
	p := s.problem(c)
	if earlier != nil {
		earlier.seed(&p, s.cost)
	}
	steps, effort := 1, effortOf(len(p.Rows))
	if s.trial {
		steps, effort = 0, 0 // tuning counts whole trials, and shows only the gap of their machines
	}
	watched := s.progress.watch(&p, effort)
	solution, err := smo.Solve(ctx, s.budget, p)
	if err != nil {
		return fitted{}, err
	}
	s.progress.finish(watched, steps)
	return s.newFitted(c, p, solution), nil
}

func (s solver) problem(c contest) smo.Problem {
	positives := s.size(c.left)
	n := positives + s.size(c.right)
	p := smo.Problem{
		Kernel: s.kernel, Data: s.x, Tolerance: s.tolerance, MaxIterations: s.maxIterations,
		Rows: make([]int32, 0, n), Positive: make([]bool, n), Bound: make([]float64, n),
	}
	if limit := trialSteps + trialStepsPerRow*n; s.trial {
		p.MaxIterations = min(cmp.Or(s.maxIterations, limit), limit)
	}
	for _, class := range slices.Concat(c.left, c.right) {
		p.Rows = append(p.Rows, s.byClass[class]...)
	}
	for i, row := range p.Rows {
		p.Positive[i] = i < positives
		p.Bound[i] = max(s.cost*weightOf(s.weight, row), minBound)
	}
	if s.likely != nil {
		p.Likely = make([]bool, n)
		for i, row := range p.Rows {
			p.Likely[i] = s.likely[row]
		}
	}
	return p
}

func (s solver) newFitted(c contest, p smo.Problem, solution smo.Solution) fitted {
	count := 0
	for _, alpha := range solution.Alpha {
		if alpha > 0 {
			count++
		}
	}
	f := fitted{
		contest: c, vectors: make([]int32, 0, count), coefficients: make([]float64, 0, count),
		bias: solution.Bias, rows: len(p.Rows), gap: solution.Gap, converged: solution.Stop == smo.Converged,
		kernel: s.kernel, cost: s.cost,
	}
	for i, alpha := range solution.Alpha {
		if alpha <= 0 {
			continue
		}
		used := alpha / p.Bound[i]
		if used >= 1-1e-6 {
			used = 1
			f.bounded++
		}
		f.neededCost = max(f.neededCost, used*s.cost)
		if !p.Positive[i] {
			alpha = -alpha
		}
		f.vectors, f.coefficients = append(f.vectors, p.Rows[i]), append(f.coefficients, alpha)
	}
	return f
}

// supportRows marks the rows of x that are a support vector of any machine.
func (e *examples) supportRows(machines []fitted) []bool {
	marked := make([]bool, e.x.Rows)
	for _, machine := range machines {
		for _, row := range machine.vectors {
			marked[row] = true
		}
	}
	return marked
}

func unconverged(machines []fitted) (missed []fitted) {
	for _, f := range machines {
		if !f.converged {
			missed = append(missed, f)
		}
	}
	return missed
}
