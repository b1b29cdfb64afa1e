package tune

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// verdict is what cross-validation says of the chosen recipe, and what its model takes from that.
type verdict struct {
	calibration    *modelv1.Calibration
	shifts         []float64 // of each machine's bias, if the decision was moved
	tiesByDecision bool
	tuning         *modelv1.Tuning
	findings       []*modelv1.Finding
}

// apply finishes a model. A nil verdict leaves it as it is.
func (d *verdict) apply(m *model.Model) {
	if d == nil {
		return
	}
	m.Calibration, m.TiesByDecision = proto.CloneOf(d.calibration), d.tiesByDecision
	if d.shifts == nil {
		return
	}
	m.Calibration.Leaning = true
	for i, machine := range m.AllMachines() {
		machine.Bias += d.shifts[i]
		m.Calibration.Offsets[i] -= m.Calibration.Slopes[i] * d.shifts[i] // so the probabilities stay
	}
}

// judge cross-validates the chosen recipe with the plan that its model will have. It
// starts from nothing that a search left, so the same recipe given outright gets the same verdict.
func (v *validation) judge(ctx context.Context, r train.Recipe, plan train.Plan, o *modelv1.TrainOptions) (*verdict, error) {
	v.base.Progress.Begin(train.PhaseCalibrating, 0)
	if o.Tune.Search != modelv1.TuneSearch_TUNE_SEARCH_FULL {
		v.holdOut(verdictHeldOut)
	}
	if _, err := v.open(ctx, r.Space); err != nil {
		return nil, err
	}
	t := &trial{Recipe: r, sample: v.rows(), plans: slices.Repeat([]train.Plan{plan}, len(v.heldOut))}
	if err := v.fit(ctx, t, nil); err != nil {
		return nil, err
	}
	outcomes, err := v.outcomes(ctx, t)
	if err != nil {
		return nil, err
	}
	// Class weights move the labels, and the offsets keep them out of the probabilities.
	weighted, decides := o.Balanced || len(o.ClassWeights) > 0, o.Calibrate == modelv1.Choice_CHOICE_ON
	d := &verdict{
		calibration:    calibrate(outcomes, len(plan.Tree), v.base.OwnWeight, weighted),
		tiesByDecision: decides && plan.Scheme == model.OneVsOne,
	}
	d.calibration.Leaning = weighted
	a, err := v.assess(ctx, t, d)
	if err != nil {
		return nil, err
	}
	plain, useless := a, !v.beatsBaseline(a)
	balanced := o.Tune.Metric == modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY
	if decides && !weighted && (useless || balanced) {
		if a, err = v.lean(ctx, t, d, a, balanced); err != nil {
			return nil, err
		}
	}
	d.tuning = v.summarise(a)
	if useless && !balanced {
		d.findings = append(d.findings, v.baselineFinding(plain, d.shifts != nil))
	}
	return d, nil
}

// answers is what the folds' models said of the held-out rows.
type answers struct {
	labels []int32
	losses []float64
}

func (v *validation) assess(ctx context.Context, t *trial, d *verdict) (answers, error) {
	a := answers{make([]int32, v.rows()), make([]float64, v.rows())}
	return a, v.classify(ctx, t, d.apply, func(row, label int32, probability float64) {
		a.labels[row], a.losses[row] = label, min(-math.Log(probability), worstLoss)
	})
}

// leanings are how far a decision may move: at 1, as far as if the classes were of equal size.
var leanings = []float64{0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1}

// lean moves each machine's decision toward its smaller side, as far as gives the
// best macro F1 or balanced accuracy. It returns the answers that follow.
func (v *validation) lean(ctx context.Context, t *trial, d *verdict, best answers, balanced bool) (answers, error) {
	merit := func(a answers) float64 {
		if balanced {
			return v.accuracy(a)
		}
		return v.tally(a).macroF1()
	}
	totals := v.base.ClassTotals(v.base.OwnWeight)
	for _, power := range leanings {
		leaning := *d
		leaning.shifts = make([]float64, len(d.calibration.Slopes))
		for i, sides := range t.plans[0].Sides {
			left, right := floats.Sum(table.Pick(totals, sides.Left)), floats.Sum(table.Pick(totals, sides.Right))
			// Each side counts by its mean class, or one of many small classes would seem large.
			ratio := right / float64(len(sides.Right)) / (left / float64(len(sides.Left)))
			leaning.shifts[i] = power * math.Log(ratio) / d.calibration.Slopes[i]
		}
		a, err := v.assess(ctx, t, &leaning)
		if err != nil {
			return answers{}, err
		}
		if merit(a) > merit(best) {
			best, d.shifts = a, leaning.shifts
		}
	}
	return best, nil
}

func (v *validation) accuracy(a answers) float64 {
	return v.mean(func(row int32) float64 { return indicator(a.labels[row] == v.base.Class[row]) })
}

// largestClass is the class whose held-out rows weigh most.
func (v *validation) largestClass(a answers) int32 { return int32(floats.MaxIdx(v.tally(a).rows)) }

// beatsBaseline reports whether the answers beat always giving the largest class by more than noise.
func (v *validation) beatsBaseline(a answers) bool {
	largest := v.largestClass(a)
	return v.significance(0, func(row int32) float64 {
		return indicator(a.labels[row] == v.base.Class[row]) - indicator(largest == v.base.Class[row])
	}) > noise
}

// tally has, for each class, the weight of its held-out rows, of those labelled with it, and of those that are both.
type tally struct{ rows, labelled, right []float64 }

func (v *validation) tally(a answers) tally {
	classes := len(v.base.Classes)
	t := tally{make([]float64, classes), make([]float64, classes), make([]float64, classes)}
	for _, row := range slices.Concat(v.heldOut...) {
		class, label, weight := v.base.Class[row], a.labels[row], train.WeightOf(v.weights, row)
		t.rows[class] += weight
		t.labelled[label] += weight
		t.right[class] += weight * indicator(label == class)
	}
	return t
}

func (t tally) macroF1() (mean float64) {
	for class, right := range t.right {
		if right > 0 {
			mean += 2 * right / (t.rows[class] + t.labelled[class]) / float64(len(t.right))
		}
	}
	return mean
}

func (v *validation) summarise(a answers) *modelv1.Tuning {
	t := v.tally(a)
	tuning := &modelv1.Tuning{
		Trials: v.trials, Score: v.accuracy(a), BaselineScore: floats.Max(t.rows) / floats.Sum(t.rows),
		LogLoss: v.mean(func(row int32) float64 { return a.losses[row] }), HeldOutRows: int64(countRows(v.heldOut)),
		Recalls: map[string]float64{},
	}
	for class, rows := range t.rows {
		if rows > 0 {
			tuning.Recalls[v.base.Classes[class]] = t.right[class] / rows
		}
	}
	return tuning
}

func (v *validation) baselineFinding(plain answers, moved bool) *modelv1.Finding {
	tuning := v.summarise(plain)
	message := fmt.Sprintf("the most accurate rule scores %.2f%%, which is not clearly better than the %.2f%% of always answering %q",
		100*tuning.Score, 100*tuning.BaselineScore, v.base.Classes[v.largestClass(plain)])
	if !moved {
		return &modelv1.Finding{Kind: "no_better_than_baseline", Message: message}
	}
	return &modelv1.Finding{Kind: "decision_moved", Message: message + ", so the decision was moved toward the smaller classes, to the best macro F1"}
}
