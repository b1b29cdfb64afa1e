package primal

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/kernel"
)

// Problem is one machine to fit on a basis. Its slices have an entry for each of Rows.
//
// With y = ±1, the centres' kernel matrix K, and f(x) = Σ β[j] K(x, centre j) + b,
// the solver minimises
//
//	½ βᵀKβ + Σ C max(0, 1 - y f(x))²
//
// as in Keerthi, Chapelle and DeCoste, "Building support vector machines with
// reduced classifier complexity" (JMLR 7, 2006). An exact Newton step would cost
// rows × centres². So the Hessian comes from a sample of the rows, and L-BFGS makes
// up for the difference (Nocedal and Wright, "Numerical Optimization", section 7.2).
type Problem struct {
	Rows     []int32 // of the basis's matrix
	Positive []bool
	Bound    []float64 // each row's C, above 0

	Centres int       // use only so many of the first, a multiple of kernel.Lanes; 0 means all
	Start   *Solution // optional: from a basis with the same kernel and first centres, at any cost

	// Tolerance is the share of the objective that is not worth another step. 0 means 0.0001.
	Tolerance float64
	Progress  func(gain float64) // optional; gets each step's share
}

// Solution is the machine f(x) = Σ Coefficients[j] K(x, centre j) + Bias.
type Solution struct {
	Coefficients []float64
	Bias         float64
	Objective    float64
	Steps        int
	Converged    bool // false if the steps ran out

	weights []float64 // of the whitened features
}

const (
	defaultTolerance = 1e-4
	mostSteps        = 1000
)

// newton is the state of one problem. It works on the whitened features, where the
// regulariser is ½‖w‖². Its vectors have n entries for those, then one for the bias.
type newton struct {
	*Basis
	Problem
	n int

	at, next point
	hessian  *hessian
	history  []change // since the Hessian was estimated

	crossing    []int32   // the rows that a step takes across the margin
	corrections []float64 // to the pull of each
}

// point is a machine with what one pass over the rows says about it.
type point struct {
	weights    []float64
	shortfalls []float64 // 1 - y f(x), by row
	pull       []float64 // the loss's gradient, by kernel value
}

// change is one step, and how it changed the gradient.
type change struct {
	step, gradient []float64
	curvature      float64
}

// Solve fits one machine. The result depends on neither the cores nor the memory.
func (b *Basis) Solve(ctx context.Context, p Problem) (Solution, error) {
	s := &newton{Basis: b, Problem: p, n: min(kernel.Padded(cmp.Or(p.Centres, b.centres.Len())), b.centres.Stride())}
	defer b.budget.Reserve(int64(32*len(p.Rows) + 4*s.n*(3*s.n+chunkRows)))()
	s.at = point{weights: make([]float64, s.n+1), shortfalls: make([]float64, len(p.Rows))}
	s.next.shortfalls = make([]float64, len(p.Rows))
	if p.Start != nil {
		copy(s.at.weights, p.Start.weights)
		s.at.weights[s.n] = p.Start.Bias
	}
	solution, err := s.run(ctx)
	solution.weights, solution.Bias = s.at.weights[:s.n], s.at.weights[s.n]
	solution.Coefficients = b.whiten.transposedTimes(solution.weights)[:min(s.n, b.centres.Len())]
	return solution, err
}

func (s *newton) run(ctx context.Context) (solution Solution, err error) {
	if err := s.evaluate(ctx, &s.at); err != nil {
		return solution, err
	}
	gradient, gain := s.gradient(), math.Inf(1)
	for solution.Objective = s.objective(); solution.Steps < mostSteps; solution.Steps++ {
		if !(solution.Objective <= math.MaxFloat64) {
			return solution, kernel.ErrOverflow
		}
		enough := cmp.Or(s.Tolerance, defaultTolerance) * solution.Objective
		if gain > enough && s.hessianIsStale() {
			if err := s.estimateHessian(ctx); err != nil {
				return solution, err
			}
			s.history = nil
		}
		direction := s.direction(gradient)
		if promised := -floats.Dot(direction, gradient) / 2; promised <= 0 || max(gain/3, promised) <= enough {
			solution.Converged = true
			break
		}
		if err := s.step(ctx, direction); err != nil {
			return solution, err
		}
		before, objective := gradient, s.objective()
		gradient, gain, solution.Objective = s.gradient(), solution.Objective-objective, objective
		floats.SubTo(before, gradient, before)
		if curvature := floats.Dot(direction, before); curvature > 0 {
			s.history = append(s.history, change{direction, before, curvature})
		}
		if s.Progress != nil {
			s.Progress(gain / objective)
		}
	}
	return solution, nil
}

// pullOf returns the derivative of row i's loss by its decision value.
func (s *newton) pullOf(i int, shortfall float64) float64 {
	return -2 * s.Bound[i] * s.sign(i) * max(shortfall, 0)
}

func (s *newton) sign(i int) float64 {
	if s.Positive[i] {
		return 1
	}
	return -1
}

// evaluate fills in a point from its weights.
func (s *newton) evaluate(ctx context.Context, p *point) (err error) {
	coefficients := s.whiten.transposedTimes(p.weights[:s.n])
	p.pull, err = s.combine(ctx, s.Rows, s.n, func(i int, values []float32) float64 {
		p.shortfalls[i] = 1 - s.sign(i)*(kernel.Dot(values, coefficients)+p.weights[s.n])
		return s.pullOf(i, p.shortfalls[i])
	})
	return err
}

func (s *newton) objective() float64 {
	sum := floats.Dot(s.at.weights[:s.n], s.at.weights[:s.n]) / 2
	for i, shortfall := range s.at.shortfalls {
		sum += s.Bound[i] * shortfall * max(shortfall, 0)
	}
	return sum
}

func (s *newton) gradient() []float64 {
	gradient := s.whiten.times(s.at.pull[:s.n])
	floats.Add(gradient, s.at.weights[:s.n])
	return append(gradient, s.at.pull[s.n])
}

// direction is L-BFGS's two loops around the estimated Hessian.
func (s *newton) direction(gradient []float64) []float64 {
	d, shares := floats.ScaleTo(make([]float64, len(gradient)), -1, gradient), make([]float64, len(s.history))
	for i, c := range slices.Backward(s.history) {
		shares[i] = floats.Dot(c.step, d) / c.curvature
		floats.AddScaled(d, -shares[i], c.gradient)
	}
	d = s.hessian.solve(d)
	for i, c := range s.history {
		floats.AddScaled(d, shares[i]-floats.Dot(c.gradient, d)/c.curvature, c.step)
	}
	return d
}

// step moves to the lowest point along d, and scales d to the move made.
//
// It takes one pass, at the end of d. Everything is linear along d, except the
// pull of the few rows that cross the margin, so only those are read again.
func (s *newton) step(ctx context.Context, d []float64) error {
	s.next.weights = floats.AddTo(make([]float64, len(d)), s.at.weights, d)
	if err := s.evaluate(ctx, &s.next); err != nil {
		return err
	}
	t := s.search(d[:s.n])
	s.crossing, s.corrections = s.crossing[:0], s.corrections[:0]
	for i, from := range s.at.shortfalls {
		to := s.next.shortfalls[i]
		now := from + t*(to-from)
		if s.at.shortfalls[i] = now; from*to <= 0 || from*now <= 0 {
			s.crossing = append(s.crossing, s.Rows[i])
			s.corrections = append(s.corrections, s.pullOf(i, now)-(1-t)*s.pullOf(i, from)-t*s.pullOf(i, to))
		}
	}
	pull, err := s.combine(ctx, s.crossing, s.n, func(i int, _ []float32) float64 { return s.corrections[i] })
	floats.AddScaled(pull, 1-t, s.at.pull)
	floats.AddScaled(pull, t, s.next.pull)
	s.at.pull = pull
	floats.Scale(t, d)
	floats.Add(s.at.weights, d)
	return err
}

// search returns the multiple of d at which the objective is lowest, by Newton's
// method within a shrinking bracket.
func (s *newton) search(d []float64) float64 {
	along, length := floats.Dot(s.at.weights[:s.n], d), floats.Dot(d, d)
	t, low, high := 1.0, 0.0, math.Inf(1)
	for range 60 {
		slope, curvature := (along+t*length)/2, length/2
		for i, from := range s.at.shortfalls {
			rate := s.next.shortfalls[i] - from
			if now := from + t*rate; now > 0 {
				slope, curvature = slope+s.Bound[i]*rate*now, curvature+s.Bound[i]*rate*rate
			}
		}
		if slope == 0 {
			return t
		}
		move := -slope / curvature
		if math.Abs(move) < t/100 {
			return t + move
		}
		if slope < 0 {
			low = t
		} else {
			high = t
		}
		if t += move; !(t > low && t < high) {
			t = min((low+high)/2, 2*low+1)
		}
	}
	return low
}
