package train

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/structure"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const (
	defaultTolerance = 0.001
	defaultDegree    = 3

	maxFolds    = 100
	maxGridSide = 100
)

// Auto leaves a structure or a budget to tuning.
const Auto = "auto"

// MaxBudget is the most centres that a budget may have.
const MaxBudget = 4096

// DefaultFolds is the number of folds of a cross-validation.
const DefaultFolds = 5

// The names of the structures that are not trees.
const (
	OneVsOne    = "one-vs-one"
	OneVsOneDAG = "one-vs-one-dag"
	OneVsRest   = "one-vs-rest"
)

// Schemes gives the scheme of each structure, which for any other is a tree.
var Schemes = map[string]model.Scheme{OneVsOne: model.OneVsOne, OneVsOneDAG: model.OneVsOneDAG, OneVsRest: model.OneVsRest}

// Baselines lists the structures that are not trees.
var Baselines = slices.Sorted(maps.Keys(Schemes))

// Span is the closed range that a number may lie in.
type Span struct{ low, high float64 }

// The spans of the options.
var (
	CostSpan      = Span{1e-12, 1e12}
	GammaSpan     = Span{1e-30, 1e30} // wide, because unscaled features may be of any size
	coef0Span     = Span{-1e12, 1e12}
	degreeSpan    = Span{1, 20}
	toleranceSpan = Span{1e-9, 1}
	weightSpan    = Span{0, 1e12}
)

// holds is false for NaN.
func (s Span) holds(value float64) bool { return value >= s.low && value <= s.high }

func (s Span) Clamp(value float64) float64 { return min(max(value, s.low), s.high) }

func (s Span) check(name string, values ...float64) error {
	for _, value := range values {
		if !s.holds(value) {
			return problem.Invalid.Errorf("%v must be between %g and %g, not %g", problem.Option(name), s.low, s.high, value)
		}
	}
	return nil
}

// checkGiven passes an option that was left out.
func (s Span) checkGiven(name string, value *float64) error {
	if value == nil {
		return nil
	}
	return s.check(name, *value)
}

// Validate reports the first fault in the options that can be found without
// the data. Nil options are valid.
func Validate(options *modelv1.TrainOptions) error {
	o := WithDefaults(options)
	return cmp.Or(
		checkEnum("kernel", o.Kernel),
		checkEnum("scale", o.Scale),
		checkEnum("impute", o.Impute),
		CostSpan.checkGiven("cost", o.Cost),
		GammaSpan.checkGiven("gamma", o.Gamma),
		degreeSpan.check("degree", float64(o.GetDegree())),
		coef0Span.check("coef0", o.Coef0),
		toleranceSpan.check("tolerance", o.GetTolerance()),
		Span{0, math.MaxInt64}.check("max_iterations", float64(o.MaxIterations)),
		checkEnum("loss", o.Loss),
		checkEnum("feature_weights", o.FeatureWeights),
		checkEnum("runoff", o.RunoffChoice),
		checkEnum("calibrate", o.Calibrate),
		checkSolver(o),
		checkStructure(o),
		checkClassWeights(o.ClassWeights),
		checkTune(o.Tune),
	)
}

func checkEnum(name string, value protoreflect.Enum) error {
	if value.Descriptor().Values().ByNumber(value.Number()) == nil {
		return problem.Invalid.Errorf("%v has the unknown value %d", problem.Option(name), value.Number())
	}
	return nil
}

func checkSolver(o *modelv1.TrainOptions) error {
	switch budget, ok := parseBudget(o.Budget); {
	case !ok && o.Budget != Auto:
		return problem.Invalid.Errorf("%v must be auto, all, needed or a number from 1 to %d, not %.20q", problem.Option("budget"), MaxBudget, o.Budget)
	case !budget.Exact() && o.Loss == modelv1.Loss_LOSS_HINGE:
		return problem.Invalid.Errorf("a %v of %v centres needs %v squared-hinge", problem.Option("budget"), budget, problem.Option("loss"))
	case o.Kernel == modelv1.Kernel_KERNEL_SIGMOID && o.Loss == modelv1.Loss_LOSS_SQUARED_HINGE:
		return problem.Invalid.Errorf("the sigmoid kernel works only with the hinge, and so with no %v of centres", problem.Option("budget"))
	}
	return nil
}

func checkStructure(o *modelv1.TrainOptions) error {
	if o.Structure == Auto {
		return nil
	}
	if Schemes[o.Structure] == model.Tree {
		return structure.Validate(o.Structure)
	}
	if o.Runoff {
		return problem.Invalid.Errorf("runoff needs a tree, and the structure %s is not one", o.Structure)
	}
	return nil
}

func checkClassWeights(weights map[string]float64) error {
	for _, label := range slices.Sorted(maps.Keys(weights)) {
		if weight := weights[label]; weight == 0 || !weightSpan.holds(weight) {
			return problem.Invalid.Errorf("the weight of class %q must be above 0 and at most %g, not %g", label, weightSpan.high, weight)
		}
	}
	return nil
}

func checkTune(o *modelv1.TuneOptions) error {
	if side := max(len(o.Costs), len(o.Gammas)); side > maxGridSide {
		return problem.Invalid.Errorf("a tuning grid takes at most %d costs and %[1]d gammas, not %d", maxGridSide, side)
	}
	if o.Search == modelv1.TuneSearch_TUNE_SEARCH_QUICK && hasOwnGrid(o) {
		return problem.Invalid.Errorf("quick tuning picks its own points: ask for full tuning to search your costs and gammas")
	}
	return cmp.Or(
		checkEnum("tune", o.Search),
		checkEnum("metric", o.Metric),
		Span{2, maxFolds}.check("folds", float64(o.Folds)),
		CostSpan.check("costs", o.Costs...),
		GammaSpan.check("gammas", o.Gammas...),
	)
}

func hasOwnGrid(o *modelv1.TuneOptions) bool { return len(o.Costs)+len(o.Gammas) > 0 }

// isTextbook reports whether the options give a cost or gamma, which only mean
// something in a stated space.
func isTextbook(o *modelv1.TrainOptions) bool {
	return o.Cost != nil || o.Gamma != nil || o.Tune.Search == modelv1.TuneSearch_TUNE_SEARCH_FULL
}

// The defaults of the recipe.
var (
	textbook = &modelv1.TrainOptions{
		Kernel: modelv1.Kernel_KERNEL_RBF, Scale: modelv1.Scale_SCALE_MINMAX, Loss: modelv1.Loss_LOSS_HINGE,
		FeatureWeights: modelv1.Choice_CHOICE_OFF, Budget: All.String(), Structure: structure.Default, Calibrate: modelv1.Choice_CHOICE_OFF,
	}
	automatic = &modelv1.TrainOptions{
		Kernel: modelv1.Kernel_KERNEL_AUTO, Scale: modelv1.Scale_SCALE_AUTO, Loss: modelv1.Loss_LOSS_AUTO,
		FeatureWeights: modelv1.Choice_CHOICE_AUTO, Budget: Auto, Structure: Auto, Calibrate: modelv1.Choice_CHOICE_ON,
	}
)

// WithDefaults returns a copy in which each part of the recipe is given or auto,
// except for a cost and gamma that are left to tuning.
func WithDefaults(options *modelv1.TrainOptions) *modelv1.TrainOptions {
	o := cmp.Or(proto.CloneOf(options), &modelv1.TrainOptions{})
	o.Degree = cmp.Or(o.Degree, proto.Int32(defaultDegree))
	o.Tolerance = cmp.Or(o.Tolerance, proto.Float64(defaultTolerance))

	o.Tune = cmp.Or(o.Tune, &modelv1.TuneOptions{})
	if hasOwnGrid(o.Tune) {
		o.Tune.Search = cmp.Or(o.Tune.Search, modelv1.TuneSearch_TUNE_SEARCH_FULL)
	}
	o.Tune.Search = cmp.Or(o.Tune.Search, modelv1.TuneSearch_TUNE_SEARCH_QUICK)
	if o.Balanced {
		// Tuning for plain accuracy would work against the weights.
		o.Tune.Metric = cmp.Or(o.Tune.Metric, modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY)
	}
	o.Tune.Metric = cmp.Or(o.Tune.Metric, modelv1.TuneMetric_TUNE_METRIC_ACCURACY)
	o.Tune.Folds = cmp.Or(o.Tune.Folds, DefaultFolds)

	defaults := automatic
	if isTextbook(o) {
		defaults = textbook
	}
	// Only the squared hinge has a solver for a budget, and it needs a kernel that is not indefinite.
	if budget, _ := parseBudget(o.Budget); !budget.Exact() && o.Loss != modelv1.Loss_LOSS_HINGE {
		o.Loss = modelv1.Loss_LOSS_SQUARED_HINGE
	} else if o.Kernel == modelv1.Kernel_KERNEL_SIGMOID && o.Loss != modelv1.Loss_LOSS_SQUARED_HINGE {
		o.Loss = modelv1.Loss_LOSS_HINGE
	}
	o.Kernel, o.Scale, o.Loss = cmp.Or(o.Kernel, defaults.Kernel), cmp.Or(o.Scale, defaults.Scale), cmp.Or(o.Loss, defaults.Loss)
	o.FeatureWeights, o.Calibrate = cmp.Or(o.FeatureWeights, defaults.FeatureWeights), cmp.Or(o.Calibrate, defaults.Calibrate)
	o.Budget, o.Structure = cmp.Or(o.Budget, defaults.Budget), cmp.Or(o.Structure, defaults.Structure)
	switch {
	case o.Runoff || o.RunoffChoice == modelv1.Choice_CHOICE_ON:
		o.Runoff, o.RunoffChoice = true, modelv1.Choice_CHOICE_ON
	case o.Structure == Auto:
		o.RunoffChoice = cmp.Or(o.RunoffChoice, modelv1.Choice_CHOICE_AUTO)
	default:
		o.RunoffChoice = cmp.Or(o.RunoffChoice, modelv1.Choice_CHOICE_OFF)
	}
	return o
}
