package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// validation scores settings on rows that their models never saw.
type validation struct {
	base  train.Fitter // has all rows, and lacks cost and gamma
	deck  deck
	worth []float64 // how much each row counts in a score; nil if all alike
	// rowsPerFold is Kish's effective size of a fold: rows of uneven worth say less than their number.
	rowsPerFold float64
	folds       []fold
	// sample is the size of the sample that the folds train on.
	sample int
}

// fold is one split into rows to train on and rows to score.
type fold struct {
	training *train.Examples
	plan     train.Plan
	heldOut  []int32
	x        kernel.Matrix // of heldOut
}

// setting is a point of a search.
type setting struct{ cost, gamma float64 }

// trial is a scored setting, with the solutions from which a nearby one can start.
type trial struct {
	*modelv1.Trial
	folds []outcome
}

// outcome is how one fold's model did.
type outcome struct {
	machines       []train.Machine
	right, total   float64 // the worth of the held-out rows
	supportVectors int
}

func newValidation(s train.Fitter, o *modelv1.TuneOptions) validation {
	s.Trial = true
	original := originals(s.Examples)
	v := validation{base: s, deck: deal(s.ByClass, original, o), worth: s.GivenWeight}
	if o.Metric == modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY {
		v.worth = s.Balance(s.GivenWeight)
	}
	// A row and its copies are right or wrong together, like one heavier row.
	pooled := make([]float64, s.X.Rows)
	for row, first := range original {
		pooled[first] += max(train.WeightOf(v.worth, int32(row)), math.SmallestNonzeroFloat32)
	}
	var total, squares float64
	for _, worth := range pooled {
		total, squares = total+worth, squares+worth*worth
	}
	v.rowsPerFold = total * total / squares / float64(v.deck.folds)
	return v
}

// open readies the first folds for training on a sample. Each gets a tree of its
// own, since one designed on all rows would have seen the held-out labels.
func (v *validation) open(ctx context.Context, structure string, folds, sample int) error {
	v.folds = make([]fold, folds)
	v.resample(sample)
	return v.base.Budget.For(ctx, v.base.Budget.Cores(), folds, func(_, i int) (err error) {
		f := &v.folds[i]
		f.heldOut = v.deck.heldOut(i)
		f.x = v.base.X.Select(f.heldOut)
		f.plan, err = train.NewPlan(ctx, v.base.Budget, structure, f.training)
		return err
	})
}

// resample changes what the folds train on. They keep their trees and held-out rows.
func (v *validation) resample(sample int) {
	v.sample = sample
	for i := range v.folds {
		training := *v.base.Examples
		training.ByClass = v.deck.training(i, sample)
		v.folds[i].training = &training
	}
}

// try cross-validates a setting, starting from a nearby trial on the same sample if given one.
func (v *validation) try(ctx context.Context, at setting, near *trial) (*trial, error) {
	t := &trial{&modelv1.Trial{Cost: at.cost, Gamma: at.gamma, Rows: int64(v.sample)}, make([]outcome, len(v.folds))}
	err := v.base.Budget.For(ctx, len(v.folds), len(v.folds), func(_, i int) (err error) {
		s := v.base
		s.Examples, s.Cost, s.Kernel.Gamma = v.folds[i].training, at.cost, at.gamma
		if near != nil {
			s.Earlier = near.folds[i].machines
			if !slices.ContainsFunc(s.Earlier, func(f train.Machine) bool { return !f.StillSolves(s.Kernel, s.Cost) }) {
				t.folds[i] = near.folds[i]
				return nil
			}
		}
		t.folds[i], err = v.score(ctx, s, v.folds[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	var right, total float64
	for _, o := range t.folds {
		right, total = right+o.right, total+o.total
		t.SupportVectors += float64(o.supportVectors)
		t.CutShort = t.CutShort || len(train.Unconverged(o.machines)) > 0
	}
	t.SupportVectors /= float64(len(t.folds))
	// Rounding lets equal scores tie whatever order their terms were added in.
	t.Score = math.Round(right/total*1e12) / 1e12
	return t, nil
}

func (v *validation) score(ctx context.Context, s train.Fitter, f fold) (outcome, error) {
	machines, err := s.Fit(ctx, f.plan, false)
	if err != nil {
		return outcome{}, err
	}
	m := s.Assemble(f.plan, machines)
	result, err := routing.New(m).ClassifyScaled(ctx, f.x, routing.Options{Budget: s.Budget})
	if err != nil {
		return outcome{}, err
	}
	o := outcome{machines: machines, supportVectors: m.Centres.Rows + m.FoldedVectors}
	for i, row := range f.heldOut {
		worth := train.WeightOf(v.worth, row)
		o.total += worth
		if result.Class[i] == s.Class[row] {
			o.right += worth
		}
	}
	return o, nil
}

// compareTrials puts the better first: the higher score, then the fewer support vectors.
func compareTrials(a, b *modelv1.Trial) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.SupportVectors, b.SupportVectors))
}
