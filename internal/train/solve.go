package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/smo"
)

const (
	// minBound keeps the product of a tiny cost and a tiny weight above zero.
	minBound = 1e-30
	// A machine fitted only to score a setting gets this many steps, so that a
	// slow corner of the grid cannot stall the search.
	trialSteps, trialStepsPerRow = 50_000, 50
)

// Fitter fits machines to some Examples at one setting.
type Fitter struct {
	*Examples
	Budget        *compute.Budget
	Kernel        kernel.Params
	Cost          float64
	Tolerance     float64
	MaxIterations int
	Trial         bool      // the machines only score a setting
	Earlier       []Machine // optional: the same machines at another setting
	Progress      *Tracker

	likely []bool // optional, for each row of X: probably a support vector
}

// Machine is a fitted machine. Until it is assembled, its centres are rows of X.
type Machine struct {
	Sides
	model.Machine
	gap     float64
	support []int32   // the support vectors, as rows of X
	alphas  []float64 // of the support vectors, negated on the right side

	// What a warm start at another setting needs to know.
	kernel     kernel.Params
	cost       float64
	neededCost float64 // the least that leaves every α within its bound
	bounded    int     // how many α are at their bound
}

// solveAll solves the sides side by side, and returns them in their order.
func (s Fitter) solveAll(ctx context.Context, phase string, sides []Sides) ([]Machine, error) {
	efforts := make([]float64, len(sides))
	for i, c := range sides {
		efforts[i] = EffortOf(s.size(c.left) + s.size(c.right))
	}
	if !s.Trial {
		s.Progress.Begin(phase, len(sides), floats.Sum(efforts))
	}

	// Biggest first, so that no core is left alone with a big one at the end.
	order := kernel.Sequence(len(sides))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(efforts[b], efforts[a]), cmp.Compare(a, b)) })

	machines := make([]Machine, len(sides))
	err := s.Budget.For(ctx, s.Budget.Cores(), len(order), func(_, turn int) (err error) {
		i := order[turn]
		var earlier *Machine
		if s.Earlier != nil {
			earlier = &s.Earlier[i]
		}
		machines[i], err = s.solve(ctx, sides[i], earlier)
		return err
	})
	return machines, err
}

// EffortOf says how the time to solve grows with the rows.
func EffortOf(rows int) float64 { return math.Pow(float64(rows), 1.5) }

func (s Fitter) solve(ctx context.Context, c Sides, earlier *Machine) (Machine, error) {
	if earlier != nil && earlier.StillSolves(s.Kernel, s.Cost) {
		return *earlier, nil
	}
	p := s.problem(c)
	if earlier != nil {
		earlier.seed(&p, s.Cost)
	}
	steps, effort := 1, EffortOf(len(p.Rows))
	if s.Trial {
		steps, effort = 0, 0 // tuning counts whole trials, and shows only the gap of their machines
	}
	watched := s.Progress.watch(&p, effort)
	solution, err := smo.Solve(ctx, s.Budget, p)
	if err != nil {
		return Machine{}, err
	}
	s.Progress.finish(watched, steps)
	return s.newMachine(c, p, solution), nil
}

func (s Fitter) problem(c Sides) smo.Problem {
	positives := s.size(c.left)
	n := positives + s.size(c.right)
	p := smo.Problem{
		Kernel: s.Kernel, Data: s.X, Tolerance: s.Tolerance, MaxIterations: s.MaxIterations,
		Rows: make([]int32, 0, n), Positive: make([]bool, n), Bound: make([]float64, n),
	}
	if limit := trialSteps + trialStepsPerRow*n; s.Trial {
		p.MaxIterations = min(cmp.Or(s.MaxIterations, limit), limit)
	}
	for _, class := range slices.Concat(c.left, c.right) {
		p.Rows = append(p.Rows, s.ByClass[class]...)
	}
	for i, row := range p.Rows {
		p.Positive[i] = i < positives
		p.Bound[i] = max(s.Cost*WeightOf(s.Weight, row), minBound)
	}
	if s.likely != nil {
		p.Likely = make([]bool, n)
		for i, row := range p.Rows {
			p.Likely[i] = s.likely[row]
		}
	}
	return p
}

func (s Fitter) newMachine(c Sides, p smo.Problem, solution smo.Solution) Machine {
	count := 0
	for _, alpha := range solution.Alpha {
		if alpha > 0 {
			count++
		}
	}
	f := Machine{
		Sides: c, support: make([]int32, 0, count), alphas: make([]float64, 0, count), gap: solution.Gap, kernel: s.Kernel, cost: s.Cost,
		Machine: model.Machine{Bias: solution.Bias, Rows: len(p.Rows), SupportVectors: count, Converged: solution.Stop == smo.Converged},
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
		f.neededCost = max(f.neededCost, used*s.Cost)
		if !p.Positive[i] {
			alpha = -alpha
		}
		f.support, f.alphas = append(f.support, p.Rows[i]), append(f.alphas, alpha)
	}
	f.Expand(s.Kernel, s.X, f.support, f.alphas)
	return f
}

// markRows marks the rows of X that any machine lists, and counts them.
func (e *Examples) markRows(machines []Machine, listed func(Machine) []int32) (marked []bool, count int) {
	marked = make([]bool, e.X.Rows)
	for _, machine := range machines {
		for _, row := range listed(machine) {
			if !marked[row] {
				marked[row] = true
				count++
			}
		}
	}
	return marked, count
}

func (f Machine) supportRows() []int32 { return f.support }
func (f Machine) centreRows() []int32  { return f.Centres }

// Unconverged lists the machines whose solver stopped early.
func Unconverged(machines []Machine) (missed []Machine) {
	for _, f := range machines {
		if !f.Converged {
			missed = append(missed, f)
		}
	}
	return missed
}
