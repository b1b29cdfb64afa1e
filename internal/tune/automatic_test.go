package tune

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// logistic returns rows of normal features, whose class is the second with log odds of slope × the first feature + offset.
func logistic(seed uint64, rows, width int, slope, offset float64) *table.Table {
	random, t := rand.New(rand.NewPCG(seed, 0)), &table.Table{Columns: make([]table.Column, width)}
	for range rows {
		values := make([]float64, width)
		for j := range values {
			values[j] = random.NormFloat64()
		}
		addRow(t, label(int(indicator(random.Float64() < sigmoid(slope*values[0]+offset)))), values...)
	}
	return t
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// probabilityError is the mean distance of a model's probabilities from those of logistic.
func probabilityError(t *testing.T, m *model.Model, slope, offset float64) (mean float64) {
	t.Helper()
	rows := logistic(99, 1000, len(m.Schema.Features()), slope, offset)
	result, err := routing.New(m).Classify(t.Context(), rows, routing.Options{Probabilities: true})
	if err != nil {
		t.Fatal(err)
	}
	for i := range rows.Rows {
		mean += math.Abs(result.Probabilities[2*i+1]-sigmoid(slope*rows.Row(i)[0]+offset)) / float64(rows.Rows)
	}
	return mean
}

func hasFinding(m *model.Model, kind string) bool {
	return slices.ContainsFunc(m.Training.Findings, func(f *modelv1.Finding) bool { return f.Kind == kind })
}

func TestProbabilitiesAreTheTrueOnesWhateverTheClassWeights(t *testing.T) {
	skipIfShort(t)
	rows := logistic(1, 900, 2, 2, -1)
	for _, o := range []*options{nil, {Balanced: true}, {Cost: new(1.0), Gamma: new(0.5), Calibrate: modelv1.Choice_CHOICE_ON}} {
		if off := probabilityError(t, fit(t, rows, o), 2, -1); off > 0.05 {
			t.Errorf("%v: probabilities are off by %.3f on average", o, off)
		}
	}
}

func TestTheDecisionMovesWhenTheLargestClassWouldAlwaysWin(t *testing.T) {
	skipIfShort(t)
	rows, testRows := logistic(1, 1400, 2, 1, -3.2), logistic(2, 4000, 2, 1, -3.2)
	m := fit(t, rows, nil)
	var rare, found float64
	for i, answer := range predict(t, m, testRows, routing.Membership) {
		rare, found = rare+indicator(testRows.Labels[i] == label(1)), found+indicator(testRows.Labels[i] == label(1) && answer == label(1))
	}
	if tuning := m.Training.Tuning; !hasFinding(m, "decision_moved") || found < 0.1*rare || tuning.Recalls[label(1)] < 0.1 || tuning.BaselineScore < 0.9 {
		t.Errorf("found %v of %v rare rows, with recalls %v and findings %v", found, rare, tuning.Recalls, m.Training.Findings)
	}
	if off := probabilityError(t, m, 1, -3.2); off > 0.025 {
		t.Errorf("the probabilities moved too: they are off by %.3f", off)
	}
	if again := fit(t, rows, m.Training.Options); !slices.Equal(predict(t, again, testRows, routing.Membership), predict(t, m, testRows, routing.Membership)) {
		t.Error("the recorded options gave other answers")
	}
}

func TestAutoCalibrationChangesNoLabel(t *testing.T) {
	rows, balanced := logistic(1, 400, 2, 2, -2), &modelv1.TuneOptions{Metric: modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY}
	o := &options{Cost: new(1.0), Gamma: new(0.5), Tune: balanced}
	plain := predict(t, fit(t, rows, o), rows, routing.Membership)
	for choice, moves := range map[modelv1.Choice]bool{modelv1.Choice_CHOICE_AUTO: false, modelv1.Choice_CHOICE_ON: true} {
		o.Calibrate = choice
		m := fit(t, rows, o)
		if moved := !slices.Equal(predict(t, m, rows, routing.Membership), plain); m.Calibration == nil || moved != moves {
			t.Errorf("%v: labels moved: %v; calibration: %v", choice, moved, m.Calibration)
		}
	}
}

func TestOverlappingClassesGetABudgetAndNoiseColumnsLittleSay(t *testing.T) {
	skipIfShort(t)
	rows := logistic(1, 6000, 20, 2, 0)
	m := fit(t, rows, nil)
	if r := train.RecipeOf(m.Training.Options); r.Budget.Exact() || m.Centres.Rows > int(r.Budget) {
		t.Errorf("%d centres from the recipe %+v", m.Centres.Rows, r)
	}
	if off := probabilityError(t, m, 2, 0); off > 0.04 {
		t.Errorf("probabilities are off by %.3f on average", off)
	}
	if again := fit(t, rows, m.Training.Options); !slices.Equal(again.Centres.Data, m.Centres.Data) || again.Machines[0].Bias != m.Machines[0].Bias {
		t.Error("the recorded options gave another model")
	}
}

func TestATreeOfLinearMachinesGivesWayToOneVsOne(t *testing.T) {
	skipIfShort(t)
	m := fit(t, firstRows(data.Letter.Train(), 1400), &options{Kernel: modelv1.Kernel_KERNEL_LINEAR})
	if got := accuracy(t, m, data.Letter.Test()); m.Scheme != model.OneVsOne || !m.TiesByDecision || got < 75 {
		t.Errorf("accuracy %.1f with the options %v", got, m.Training.Options)
	}
	if plain := fit(t, blobs(1, 0.1, 30, 30, 30, 30), nil); plain.Scheme != model.Tree || len(plain.Pairs) > 0 {
		t.Errorf("easy classes got the options %v", plain.Training.Options)
	}
}

func TestGroupsStayInOneFold(t *testing.T) {
	// Each customer's rows lie close together, and share a random label.
	random, rows := rand.New(rand.NewPCG(1, 0)), &table.Table{Columns: []table.Column{{Name: "x"}, {Name: "y"}, {Name: "customer", Text: true}}}
	for customer := range 60 {
		x, y, class := random.Float64(), random.Float64(), random.IntN(2)
		rows.Columns[2].Categories = append(rows.Columns[2].Categories, strconv.Itoa(customer))
		for range 4 {
			addRow(rows, label(class), x+random.Float64()/1000, y+random.Float64()/1000, float64(customer))
		}
	}
	leaky, grouped := fit(t, rows, nil).Training.Tuning, fit(t, rows, &options{GroupColumn: "customer"}).Training.Tuning
	if leaky.Score < 0.9 || grouped.Score > 0.68 || grouped.HeldOutRows != 240 {
		t.Errorf("scores %.2f without groups and %.2f with them, on %d rows", leaky.Score, grouped.Score, grouped.HeldOutRows)
	}
	for i := range rows.Rows {
		rows.Row(i)[2] = indicator(rows.Labels[i] == label(0))
	}
	_, err := Train(t.Context(), rows, &options{GroupColumn: "customer"}, testEnv)
	wantRefusal(t, err, "no class has rows in two groups")
}

func TestAGivenCostMeansTheTextbookSVMUnlessAPartIsAuto(t *testing.T) {
	rows := blobs(1, 0.3, 20, 20, 20)
	m := fit(t, rows, &options{Cost: new(1.0), Gamma: new(1.0)})
	want := train.Recipe{Space: train.Space{Scale: modelv1.Scale_SCALE_MINMAX}, Kernel: m.Kernel, Loss: modelv1.Loss_LOSS_HINGE, Cost: 1, Structure: "confusion"}
	if got := train.RecipeOf(m.Training.Options); got != want || m.Training.Options.Kernel != modelv1.Kernel_KERNEL_RBF || m.Training.Tuning != nil {
		t.Errorf("recipe %+v, want %+v with no tuning", got, want)
	}
	kernels := map[modelv1.Kernel]bool{}
	for _, trial := range fit(t, rows, &options{Cost: new(1.0), Gamma: new(1.0), Kernel: modelv1.Kernel_KERNEL_AUTO}).Training.Tuning.Trials {
		if kernels[trial.Recipe.Kernel] = true; trial.Cost != 1 || trial.Recipe.Scale != modelv1.Scale_SCALE_MINMAX {
			t.Errorf("tried %v", trial)
		}
	}
	if len(kernels) < 2 {
		t.Errorf("tried only %v", kernels)
	}
}

func TestTheBaselineIsAClassThatWasHeldOut(t *testing.T) {
	o := &options{Cost: new(1.0), Gamma: new(1.0), Calibrate: modelv1.Choice_CHOICE_ON, Balanced: true}
	if got := fit(t, blobs(1, 0.3, 1, 16, 16), o).Training.Tuning.BaselineScore; got != 0.5 {
		t.Errorf("the baseline scores %v, want 0.5", got)
	}
}

func TestASurveyMayBeAsLargeAsTheRefinement(t *testing.T) {
	skipIfShort(t)
	// The survey takes 20 rows of each class, which here makes exactRows.
	rows := blobs(1, 0.05, slices.Repeat([]int{30}, exactRows/leastRowsPerClass)...)
	m := fit(t, rows, &options{Kernel: modelv1.Kernel_KERNEL_AUTO, Cost: new(100.0), Gamma: new(30.0), Tune: &tuneOptions{Folds: 2}})
	if score := m.Training.Tuning.Score; score < 0.99 {
		t.Errorf("score %.3f", score)
	}
}
