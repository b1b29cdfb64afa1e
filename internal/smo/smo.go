// Package smo owns the exact two-class solver.
//
// With β = yα, the dual of the soft-margin SVM is
//
//	minimise ½ βᵀKβ - yᵀβ  subject to  Σβ = 0,  low ≤ β ≤ high,
//
// where [low, high] is [0, C] for a positive row and [-C, 0] for a negative one.
// The squared hinge drops the bound C and adds a ridge of 1/(2C) to K's diagonal.
// A row's score is the negative gradient, y - Kβ. β is optimal when no row that
// can rise scores more than a row that can fall; the largest such excess is the
// gap, the KKT violation that the tolerance bounds.
//
// Each round takes a working set of the worst violators, improves it by SMO with
// second-order selection in float32, and then updates all scores in float64 as
// one matrix product. Rows that look settled are shrunk away and checked again
// before convergence is claimed.
//
// SMO is from Platt, "Fast training of support vector machines using sequential
// minimal optimization" (1999); the selection from Fan, Chen and Lin, "Working
// set selection using second order information" (JMLR 6, 2005); working sets and
// shrinking from Joachims, "Making large-scale SVM learning practical" (1999).
package smo

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
)

// Problem is one two-class SVM to fit. Its slices have one entry for each of Rows.
type Problem struct {
	Kernel   kernel.Params
	Data     kernel.Matrix
	Rows     []int32 // of Data
	Positive []bool
	Bound    []float64 // each row's C, above 0
	// SquaredHinge makes a row's loss C max(0, 1-yf)² instead of C max(0, 1-yf).
	// The sigmoid kernel, which is indefinite, may then have no optimum.
	SquaredHinge bool

	Start  []float64 // optional: a feasible α to start from
	Likely []bool    // optional: rows that are probably support vectors

	Tolerance     float64
	MaxIterations int               // 0 means DefaultMaxIterations
	Progress      func(gap float64) // optional; called once a round
}

// Solution is the machine f(x) = Σ Alpha[i] y[i] K(row i, x) + Bias.
type Solution struct {
	Alpha      []float64
	Bias       float64
	Objective  float64 // ½ βᵀKβ - Σα
	Gap        float64 // over all rows
	Iterations int
	Stop       Stop
}

// Stop is why the solver stopped.
type Stop int

// The reasons to stop.
const (
	Converged      Stop = iota // the gap is under the tolerance
	IterationLimit             // the steps ran out
	Rounding                   // float32 is too coarse for the problem
)

// DefaultMaxIterations is the step limit for a problem with this many rows.
func DefaultMaxIterations(rows int) int { return max(50_000_000, 1000*rows) }

// solver is the state that all levels of one problem share.
type solver struct {
	Problem
	*workspace
	budget     *compute.Budget
	layout     layout
	cache      *cache // nil where computing a kernel value is as quick as recalling it
	iterations int
}

// Solve solves the problem, borrowing the budget's idle cores. The result depends
// on neither the cores nor the memory.
func Solve(ctx context.Context, budget *compute.Budget, task Problem) (Solution, error) {
	s := &solver{Problem: task, budget: budget}
	s.workspace, _ = workspaces.Get().(*workspace)
	defer func() { s.working.whole = nil; workspaces.Put(s.workspace) }()
	if s.MaxIterations == 0 {
		s.MaxIterations = DefaultMaxIterations(len(s.Rows))
	}
	const bytesPerRow = 100 // of variables and scores, which count against the budget too
	defer budget.Reserve(bytesPerRow * int64(len(s.Rows)))()

	order := s.order()
	all, pending := s.start(order)
	if err := s.solveLevel(ctx, all, pending); err != nil {
		return Solution{}, err
	}
	return s.solution(all, order), nil
}

// order shuffles the rows, likely support vectors first. Equal violators are
// taken in this order, so a sorted file does not give lopsided working sets.
func (s *solver) order() []int32 {
	order := make([]int32, len(s.Rows))
	random := rand.NewPCG(1, 1)
	for i := range order {
		j := (random.Uint64() >> 32) * uint64(i+1) >> 32
		order[i], order[j] = order[j], int32(i)
	}
	likely := 0
	for i := range s.Likely {
		if s.Likely[order[i]] {
			order[likely], order[i] = order[i], order[likely]
			likely++
		}
	}
	return order
}

// largestRidge keeps the steps of a row with next to no weight within float32.
const largestRidge = 1e20

// start returns the level of all rows, at the problem's starting point, and the moves that lead there.
func (s *solver) start(order []int32) (*level, *moves) {
	all := newLevel(len(order))
	var moves moves
	for t, i := range order {
		y := -1.0
		if s.Positive[i] {
			y = 1
		}
		all.rows[t], all.score[t] = s.Rows[i], y
		bound := s.Bound[i]
		if s.SquaredHinge {
			bound, all.ridge[t] = math.Inf(1), min(1/(2*bound), largestRidge)
		}
		all.box[t] = box{low: min(0, y*bound), high: max(0, y*bound)}
		if s.Start != nil && s.Start[i] > 0 {
			all.box[t].beta = y * min(s.Start[i], bound)
			all.score[t] -= all.ridge[t] * all.box[t].beta
			moves.add(all, int32(t), all.box[t].beta)
		}
	}
	return all, &moves
}

func (s *solver) solution(all *level, order []int32) Solution {
	bounds := all.extremes()
	solution := Solution{Alpha: make([]float64, len(order)), Iterations: s.iterations, Gap: max(bounds.gap(), s.roundingError(all))}
	switch {
	case bounds.gap() >= s.Tolerance:
		solution.Stop = IterationLimit
	case solution.Gap >= s.Tolerance:
		solution.Stop = Rounding
	}
	var free, freeScores float64
	for t, b := range all.box {
		solution.Alpha[order[t]] = math.Abs(b.beta)
		solution.Objective -= (math.Abs(b.beta) + b.beta*all.score[t]) / 2
		if b.canRise() && b.canFall() {
			free++
			freeScores += all.score[t]
		}
	}
	// A free row lies on the margin, where its score is the bias.
	solution.Bias = bounds.middle()
	if free > 0 {
		solution.Bias = freeScores / free
	}
	return solution
}
