package tune

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// The effort of a quick search is bounded by counts and never by the clock, so
// that its result is the same on any machine.
const (
	// mostRows of a table take part.
	mostRows = 32_000
	// So many held-out rows tell recipes apart, and so many score and calibrate the chosen one.
	searchHeldOut, verdictHeldOut = 2000, 6000
	// trialTolerance is loose, as a held-out row's loss hardly depends on the last digits.
	trialTolerance = 0.02
)

// validation scores recipes on rows that their models never saw.
type validation struct {
	base      train.Fitter // has the rows that take part, in no space
	partition partition
	size      float64   // in rows of equal weight; 0 with groups, where every fold must be run
	heldOut   [][]int32 // of each fold that is run
	weights   []float64 // how much each row counts in a score; nil if all alike
	// spaces has each fold's examples, with all its training rows in use. Feature
	// weights differ by fold, since those learned from held-out rows would flatter.
	spaces map[train.Space][]*train.Examples
	trials []*modelv1.Trial // the record of the searches
}

func newValidation(ctx context.Context, base train.Fitter, o *modelv1.TuneOptions) (*validation, error) {
	quick := o.Search != modelv1.TuneSearch_TUNE_SEARCH_FULL
	if base.Trial = true; quick {
		base.Tolerance = max(base.Tolerance, trialTolerance)
		if len(base.Class) > mostRows {
			base.Examples = base.Select(stratifiedSample(base.ByClass, mostRows, o.Seed))
		}
	}
	v := &validation{base: base, weights: base.GivenWeight, spaces: map[train.Space][]*train.Examples{}}
	if o.Metric == modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY {
		v.weights = base.Balance(base.GivenWeight)
	}
	if base.Group != nil {
		var err error
		v.partition, err = dealGroups(base.Examples, o)
		v.holdOut(math.Inf(1))
		return v, err
	}
	scale := modelv1.Scale_SCALE_RANK // whatever the recipe, so that its folds are the same
	if base.Sparse() {
		scale = base.Scale // sparse rows have the same copies under any scaling
	}
	scaled, err := base.Scaled(ctx, base.Compute, scale)
	if err != nil {
		return nil, err
	}
	original := originals(scaled)
	v.partition, v.size = deal(base.ByClass, original, o), effectiveRows(original, v.weights)
	v.holdOut(math.Inf(1))
	return v, nil
}

// holdOut makes the validation run only the folds, and score only the rows, that
// it takes to have about so many rows of equal weight.
func (v *validation) holdOut(enough float64) {
	share := min(enough/v.size, 1)
	folds := int(math.Ceil(share * float64(v.partition.folds)))
	v.heldOut = make([][]int32, folds)
	for fold := range folds {
		v.heldOut[fold] = v.partition.heldOut(fold, min(share*float64(v.partition.folds), 1))
	}
}

func (v *validation) rows() int { return len(v.base.Class) }

// effectiveRows is Kish's effective size of the table: rows of uneven weight say
// less than their number, and a row and its copies are like one heavier row.
func effectiveRows(original []int32, weight []float64) float64 {
	pooled := make([]float64, len(original))
	for row, first := range original {
		pooled[first] += max(train.WeightOf(weight, int32(row)), math.SmallestNonzeroFloat32)
	}
	return floats.Sum(pooled) * floats.Sum(pooled) / floats.Dot(pooled, pooled)
}

// open readies the folds' examples in a space. Goroutines must not call it together.
func (v *validation) open(ctx context.Context, space train.Space) ([]*train.Examples, error) {
	known := v.spaces[space]
	if len(known) >= len(v.heldOut) {
		return known, nil
	}
	scaled, err := v.base.Scaled(ctx, v.base.Compute, space.Scale)
	if err != nil {
		return nil, err
	}
	folds := make([]*train.Examples, len(v.heldOut))
	copy(folds, known)
	err = v.eachFold(ctx, func(i int) (err error) {
		if i < len(known) {
			return nil
		}
		if folds[i] = scaled.Using(v.partition.training(i, v.rows())); space.FeatureWeights {
			folds[i], err = folds[i].Weighted(ctx)
		}
		return err
	})
	v.spaces[space] = folds
	return folds, err
}

func (v *validation) eachFold(ctx context.Context, work func(fold int) error) error {
	return v.base.Compute.For(ctx, len(v.heldOut), len(v.heldOut), func(_, fold int) error { return work(fold) })
}

// effort estimates the work of one trial on a sample.
func (v *validation) effort(plan train.Plan, budget train.Budget, sample int) float64 {
	return float64(len(v.heldOut)) * v.base.Effort(plan, budget, sample-sample/v.partition.folds)
}

// trial is a recipe's machines on each fold.
type trial struct {
	train.Recipe
	sample int          // the size of the sample from which the folds took their training rows
	plans  []train.Plan // by fold
	folds  [][]train.Machine

	calibration *modelv1.Calibration
	losses      []float64 // the log loss of each row that was held out
	logLoss     float64
	score       float64
}

// fitter returns what fits the trial's recipe on a fold, in a space that is open.
func (v *validation) fitter(t *trial, fold int) train.Fitter {
	s := v.base
	s.Recipe, s.Examples = t.Recipe, v.spaces[t.Space][fold]
	if t.sample < v.rows() {
		s.Examples = s.Using(v.partition.training(fold, t.sample))
	}
	return s
}

// fit gives a trial its machines. They start from those of a near trial, which
// may be nil, if that differs only in the cost or in having no runoff.
func (v *validation) fit(ctx context.Context, t, near *trial) error {
	warm := false
	if near != nil && near.sample == t.sample {
		r := near.Recipe
		r.Cost, r.Runoff = t.Cost, r.Runoff || t.Runoff
		warm = r == t.Recipe
	}
	t.folds = make([][]train.Machine, len(v.heldOut))
	return v.eachFold(ctx, func(i int) (err error) {
		s := v.fitter(t, i)
		if warm {
			s.Earlier = near.folds[i]
		}
		t.folds[i], err = s.Fit(ctx, t.plans[i])
		return err
	})
}

func (t *trial) cutShort() bool {
	return slices.ContainsFunc(t.folds, func(machines []train.Machine) bool { return slices.ContainsFunc(machines, train.Machine.CutShort) })
}

// describe returns the record of a scored trial.
func (v *validation) describe(t *trial) *modelv1.Trial {
	record := &modelv1.Trial{
		Cost: t.Cost, Gamma: t.Kernel.Gamma, Score: t.score, LogLoss: t.logLoss, Rows: int64(t.sample), CutShort: t.cutShort(),
		Recipe: t.Into(&modelv1.TrainOptions{}),
	}
	record.Recipe.Cost, record.Recipe.Gamma = nil, nil
	for i, machines := range t.folds {
		record.SupportVectors += float64(v.spaces[t.Space][i].SupportVectors(machines))
	}
	record.SupportVectors /= float64(len(t.folds))
	return record
}
