// Package train owns the fitting of one recipe: it plans the machines that a
// structure needs, fits each of them, and assembles the model.
package train

import (
	"cmp"
	"context"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/primal"
)

// Fitter fits a recipe's machines to examples that are in its space.
type Fitter struct {
	*Examples
	Recipe
	Compute       *compute.Budget
	Tolerance     float64
	MaxIterations int
	Trial         bool      // the machines only score the recipe
	Earlier       []Machine // optional: the plan's first machines, fitted before at any cost
	Progress      *Tracker

	likely []bool // optional, for each row of X: probably a support vector
}

// Machine is a fitted machine. Until it is assembled, its centres are rows of X.
type Machine struct {
	Sides
	model.Machine
	dual
	primal    *primal.Solution // of a machine with a budget
	cost, gap float64
	drowned   bool // rounding, not the step limit, kept it from converging
}

// task is the rows of one machine, for a solver.
type task struct {
	rows     []int32
	positive []bool
	costs    []float64 // each row's C
	earlier  *Machine
	progress func(gap float64)
}

// solver fits one machine.
type solver func(context.Context, task) (Machine, error)

// Fit returns the plan's machines.
func (s Fitter) Fit(ctx context.Context, p Plan) ([]Machine, error) {
	machines := make([]Machine, len(p.Sides))
	for i, sides := range p.Sides {
		machines[i].Sides = sides
	}
	solve := s.solveExactly
	if s.descends() {
		solve = s.linearSolver()
	} else if !s.Budget.Exact() {
		budgeted, free, err := s.budgetSolver(ctx)
		if err != nil {
			return nil, err
		}
		defer free()
		solve = budgeted
	}
	nodes := cmp.Or(len(p.Tree), len(machines))
	if err := s.solveAll(ctx, PhaseSolving, solve, machines[:nodes], 0); err != nil || !s.Runoff {
		return machines, err
	}
	s.likely, _ = s.markRows(machines[:nodes], Machine.supportRows)
	return machines, s.solveAll(ctx, PhaseRunoff, solve, machines[nodes:], nodes)
}

// solveAll fits machines that have only their sides, and are the plan's from first on.
func (s Fitter) solveAll(ctx context.Context, phase string, solve solver, machines []Machine, first int) error {
	if !s.Trial {
		s.Progress.Begin(phase, len(machines))
	}
	// Biggest first, so that no core is left alone with a big one at the end.
	order, sizes := kernel.Sequence(len(machines)), make([]int, len(machines))
	for i, m := range machines {
		sizes[i] = s.size(m.Left) + s.size(m.Right)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(sizes[b]-sizes[a], int(a-b)) })

	return s.Compute.For(ctx, s.Compute.Cores(), len(order), func(_, turn int) error {
		into := &machines[order[turn]]
		var earlier *Machine
		if i := first + int(order[turn]); i < len(s.Earlier) {
			earlier = &s.Earlier[i]
		}
		watched := s.Progress.watch(s.Budget.effort(sizes[order[turn]]), s.Tolerance)
		if earlier != nil && earlier.StillSolves(s.Recipe) {
			*into = *earlier
		} else {
			t := s.task(into.Sides)
			t.earlier, t.progress = earlier, watched.report
			m, err := solve(ctx, t)
			if err != nil {
				return err
			}
			m.Sides, m.Rows, m.cost = into.Sides, len(t.rows), s.Cost
			*into = m
		}
		watched.finish(!s.Trial)
		return nil
	})
}

func (s Fitter) task(sides Sides) task {
	// minCost keeps the product of a tiny cost and a tiny weight above zero.
	const minCost = 1e-30
	positives := s.size(sides.Left)
	n := positives + s.size(sides.Right)
	t := task{rows: make([]int32, 0, n), positive: make([]bool, n), costs: make([]float64, n)}
	for _, class := range slices.Concat(sides.Left, sides.Right) {
		t.rows = append(t.rows, s.ByClass[class]...)
	}
	for i, row := range t.rows {
		t.positive[i], t.costs[i] = i < positives, max(s.Cost*WeightOf(s.Weight, row), minCost)
	}
	return t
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

func (m Machine) supportRows() []int32 { return m.support }
func (m Machine) centreRows() []int32  { return m.Centres }

// SupportVectors counts the rows that are a support vector of any machine.
func (e *Examples) SupportVectors(machines []Machine) int {
	_, count := e.markRows(machines, Machine.supportRows)
	return count
}
