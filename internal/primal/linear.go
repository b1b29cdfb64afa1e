package primal

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
)

// DefaultPasses bounds a linear problem's steps, for each of its rows.
const DefaultPasses = 1000

// Linear fits linear machines to rows of one matrix, dense or sparse. Goroutines
// may share it.
//
// With y = ±1, a bound C for each row and f(x) = w·x + b, it minimises
//
//	½‖w‖² + ½(b/B)² + Σ C max(0, 1 - y f(x))ᵖ
//
// where p is 1 for the hinge and 2 for the squared hinge. The bias comes from
// a constant feature B, as with LIBLINEAR's -B. The method is coordinate descent in
// the dual, with shrinking: Hsieh, Chang, Lin, Keerthi and Sundararajan, "A dual
// coordinate descent method for large-scale linear SVM", ICML 2008.
type Linear struct {
	x            kernel.Matrix
	squaredNorms []float64
	constant     float64 // B²
	// weights holds vectors of zeros, so that a problem pays only for the columns that it uses.
	weights sync.Pool
}

// NewLinear keeps x. constant is B.
func NewLinear(x kernel.Matrix, constant float64) *Linear {
	l := &Linear{x: x, constant: constant * constant, squaredNorms: make([]float64, x.Rows)}
	for i := range l.squaredNorms {
		l.squaredNorms[i] = x.SquaredNorm(i)
	}
	l.weights.New = func() any { return new(make([]float32, x.Width)) }
	return l
}

// LinearProblem is one machine to fit. Its slices have an entry for each of Rows.
type LinearProblem struct {
	Rows         []int32 // of the matrix
	Positive     []bool
	Bound        []float64 // each row's C, above 0
	SquaredHinge bool
	Start        []float64 // optional: the Alpha of the same rows at another cost

	Tolerance     float64           // of the largest KKT violation
	MaxIterations int               // rows to visit; 0 means DefaultPasses over all
	Progress      func(gap float64) // optional; called once a pass
}

// LinearSolution is the machine f(x) = Weights·x + Bias.
type LinearSolution struct {
	Weights   kernel.Vector // by rising column
	Bias      float64
	Alpha     []float64
	Gap       float64 // the largest KKT violation of the last pass
	Converged bool    // false if the steps ran out
}

// variable is one row's α, with what a step on it needs.
type variable struct {
	alpha, upper float64
	ridge        float64 // what the squared hinge adds to the diagonal
	stride       float64 // how far α moves for each unit of its gradient
	sign         float64
	row, place   int32 // in the matrix, and in the problem
}

// descent is the state of one problem. Always w = Σ α y x, and b = B² Σ α y.
type descent struct {
	x           *kernel.Matrix
	w           []float32
	b, constant float64
	variables   []variable
	active      int // the variables before this one are not shrunk away
	random      *rand.PCG
}

// Solve fits a machine on the caller's core. The result depends only on the problem.
func (l *Linear) Solve(ctx context.Context, budget *compute.Budget, p LinearProblem) (LinearSolution, error) {
	w, _ := l.weights.Get().(*[]float32)
	d := l.start(p, *w)
	gap, converged, err := d.run(ctx, budget, p)
	if err != nil {
		return LinearSolution{}, err
	}
	s := LinearSolution{Weights: l.takeWeights(*w, p.Rows), Bias: d.b, Alpha: make([]float64, len(p.Rows)), Gap: gap, Converged: converged}
	l.weights.Put(w)
	for _, v := range d.variables {
		s.Alpha[v.place] = v.alpha
	}
	return s, nil
}

func (l *Linear) start(p LinearProblem, zeros []float32) *descent {
	d := &descent{x: &l.x, w: zeros, constant: l.constant, variables: make([]variable, len(p.Rows)), active: len(p.Rows), random: rand.NewPCG(1, 1)}
	// Stepping a little past each minimum takes fewer passes (Mangasarian and Musicant, 1999).
	const overshoot = 1.2
	for i, row := range p.Rows {
		v := &d.variables[i]
		*v = variable{upper: p.Bound[i], sign: -1, row: row, place: int32(i)}
		if p.Positive[i] {
			v.sign = 1
		}
		if p.SquaredHinge {
			v.upper, v.ridge = math.Inf(1), 0.5/p.Bound[i]
		}
		v.stride = overshoot / (l.squaredNorms[row] + l.constant + v.ridge)
		if p.Start != nil && p.Start[i] > 0 {
			d.move(v, min(p.Start[i], v.upper))
		}
	}
	return d
}

func (d *descent) run(ctx context.Context, budget *compute.Budget, p LinearProblem) (gap float64, converged bool, err error) {
	steps := p.MaxIterations
	if steps == 0 {
		steps = DefaultPasses * len(d.variables)
	}
	for gap = math.Inf(1); steps > 0; {
		whole := d.active == len(d.variables)
		steps -= d.active
		if gap, err = d.pass(ctx, budget, gap/4); err != nil {
			return 0, false, err
		}
		if p.Progress != nil {
			p.Progress(gap)
		}
		if gap <= p.Tolerance {
			if whole {
				return gap, true, nil
			}
			d.active = len(d.variables)
		}
	}
	return gap, false, nil
}

// pass steps once on each active variable, in a new order, and returns the largest
// violation that it met. It shrinks away the variables that their gradient holds
// against a bound by more than slack.
func (d *descent) pass(ctx context.Context, budget *compute.Budget, slack float64) (gap float64, err error) {
	const stepsBetweenChecks, ahead = 4096, 2
	active := d.variables[:d.active]
	for i := range active {
		j := (d.random.Uint64() >> 32) * uint64(i+1) >> 32
		active[i], active[j] = active[j], active[i]
	}
	d.active = 0
	for i := range active {
		if i%stepsBetweenChecks == 0 {
			if err := budget.Yield(ctx); err != nil {
				return 0, err
			}
		}
		d.x.Prefetch(int(active[min(i+ahead, len(active)-1)].row))
		v := &active[i]
		gradient := v.sign*(float64(d.x.Dot(int(v.row), d.w))+d.b) - 1 + v.ridge*v.alpha
		switch {
		case !(math.Abs(gradient) <= math.MaxFloat32):
			return 0, problem.Invalid.Errorf("the linear solver overflows: scale the features, or lower %v", problem.Option("cost"))
		case v.alpha == 0 && gradient > slack, v.alpha == v.upper && gradient < -slack:
			continue
		case v.alpha == 0 && gradient >= 0, v.alpha == v.upper && gradient <= 0:
		default:
			gap = max(gap, math.Abs(gradient))
			d.move(v, min(max(v.alpha-gradient*v.stride, 0), v.upper))
		}
		active[i], active[d.active] = active[d.active], active[i]
		d.active++
	}
	return gap, nil
}

func (d *descent) move(v *variable, alpha float64) {
	change := (alpha - v.alpha) * v.sign
	d.x.AddTo(int(v.row), d.w, float32(change))
	d.b += change * d.constant
	v.alpha = alpha
}
