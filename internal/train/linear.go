package train

import (
	"cmp"
	"context"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/primal"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/structure"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// sparseTolerance is LIBLINEAR's default, and leaves the dual objective within 0.1%.
const sparseTolerance = 0.1

// Sparse reports whether the examples are free text or wide rows, which stay sparse.
func (e *Examples) Sparse() bool { return e.columns.Sparse() }

// Defaults is WithDefaults for these examples. Sparse ones take only linear machines.
func (e *Examples) Defaults(options *modelv1.TrainOptions) (*modelv1.TrainOptions, error) {
	o := WithDefaults(options)
	if !e.Sparse() {
		return o, nil
	}
	if budget, _ := parseBudget(o.Budget); !budget.Exact() || o.FeatureWeights == modelv1.Choice_CHOICE_ON {
		return nil, problem.Invalid.Errorf("free text and wide sparse rows get linear machines, which take no %v and no %v of centres",
			problem.Option("feature_weights"), problem.Option("budget"))
	}
	o.Kernel, o.FeatureWeights, o.Budget = modelv1.Kernel_KERNEL_LINEAR, modelv1.Choice_CHOICE_OFF, All.String()
	if options.GetStructure() == "" || o.Structure == Auto {
		o.Structure = structure.SparseDefault
	}
	if o.Loss == modelv1.Loss_LOSS_AUTO {
		o.Loss = modelv1.Loss_LOSS_SQUARED_HINGE
	}
	if o.Scale == modelv1.Scale_SCALE_AUTO && e.table.Sparse == nil {
		o.Scale = modelv1.Scale_SCALE_RANK
	}
	if !o.Runoff {
		o.RunoffChoice = modelv1.Choice_CHOICE_OFF
	}
	o.Tolerance = proto.Float64(cmp.Or(options.GetTolerance(), sparseTolerance))
	return o, nil
}

// TextIsOptional reports whether all free text was only guessed to be that, and
// the other columns might do better under a kernel.
func (e *Examples) TextIsOptional() bool { return e.columns.TextIsOptional() }

// descends reports whether machines are fitted by coordinate descent. On dense
// rows the hinge is left to SMO, as the textbook's bias has no penalty.
func (s Fitter) descends() bool {
	return s.X.Sparse != nil || s.Kernel.Kind == kernel.Linear && s.Loss == modelv1.Loss_LOSS_SQUARED_HINGE && s.Budget.Exact()
}

// linearSolver fits machines by coordinate descent.
func (s Fitter) linearSolver() solver {
	constant := 1.0
	if s.X.Sparse == nil {
		// The bias is the weight of a constant feature. One as long as a typical row keeps its penalty small.
		constant = max(1, math.Sqrt(kernel.Vector{Values: s.X.Data}.SquaredNorm()/float64(s.X.Rows)))
	}
	linear := primal.NewLinear(s.X, constant)
	return func(ctx context.Context, t task) (Machine, error) {
		// Few dense columns and a large C make descent crawl, where SMO does not.
		const briefPasses = 200
		p := primal.LinearProblem{
			Rows: t.rows, Positive: t.positive, Bound: t.costs, SquaredHinge: s.Loss == modelv1.Loss_LOSS_SQUARED_HINGE,
			Tolerance: s.Tolerance, MaxIterations: s.MaxIterations, Progress: t.progress,
		}
		if limit := briefPasses * len(t.rows); s.Trial || s.X.Sparse == nil {
			p.MaxIterations = min(cmp.Or(s.MaxIterations, limit), limit)
		}
		if t.earlier != nil {
			p.Start = t.earlier.alphasAt(t.rows, math.Sqrt(s.Cost/t.earlier.cost))
		}
		solution, err := linear.Solve(ctx, s.Compute, p)
		if err != nil {
			return Machine{}, err
		}
		if !solution.Converged && s.X.Sparse == nil {
			t.earlier = nil // whose α may not meet SMO's constraint
			return s.solveExactly(ctx, t)
		}
		m := Machine{Machine: model.Machine{Bias: solution.Bias, Converged: solution.Converged}, gap: solution.Gap}
		m.dual = newDual(t, solution.Alpha, s.Cost)
		m.SupportVectors = len(m.support)
		if s.X.Sparse != nil {
			m.SparseWeights = new(linear.Prune(solution.Weights, t.rows))
		} else {
			m.Expand(s.Kernel, s.X, m.support, m.alphas)
		}
		return m, nil
	}
}
