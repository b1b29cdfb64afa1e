package tune

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const full = modelv1.TuneSearch_TUNE_SEARCH_FULL

func TestFoldsAreStratifiedAndKeepEveryClass(t *testing.T) {
	classSizes := rapid.SliceOfN(rapid.IntRange(1, 40), 2, 6)
	for seed := range 100 {
		sizes, folds := classSizes.Example(seed), 2+seed%7
		rows := blobs(1, 1, sizes...)
		_, class, err := table.Classes(rows.Labels, table.Limits{})
		if err != nil {
			t.Fatal(err)
		}
		d := deal(train.GroupByClass(class, len(sizes)), kernel.Sequence(rows.Rows), &tuneOptions{Folds: int32(folds), Seed: uint64(seed)})
		for fold := range d.folds {
			heldOut := d.heldOut(fold, 1)
			if len(heldOut) == 0 {
				t.Fatalf("sizes %v: fold %d of %d is empty", sizes, fold, d.folds)
			}
			for c, kept := range d.training(fold, rows.Rows) {
				if missing := sizes[c] - len(kept); len(kept) == 0 || math.Abs(float64(missing)-float64(sizes[c])/float64(folds)) >= 1 {
					t.Fatalf("sizes %v: fold %d of %d trains on %d rows of class %d", sizes, fold, folds, len(kept), c)
				}
			}
			for _, kept := range slices.Concat(d.training(fold, rows.Rows), d.training(fold, 1)) {
				if len(kept) == 0 || slices.ContainsFunc(kept, func(row int32) bool { return slices.Contains(heldOut, row) }) {
					t.Fatalf("sizes %v: fold %d trains on %v and holds out %v", sizes, fold, kept, heldOut)
				}
			}
		}
	}
}

func TestSeedChangesTheFolds(t *testing.T) {
	labels := blobs(1, 1, 20, 20, 1).Labels
	first, err := Folds(labels, nil)
	if err != nil {
		t.Fatal(err)
	}
	second, err := Folds(labels, &tuneOptions{Seed: 1})
	if err != nil || slices.Equal(first, second) || first[40] != NeverHeldOut {
		t.Errorf("folds %v, then %v, error %v", first, second, err)
	}
}

// Warm starts and reused machines must give what separate fits on the exported folds give.
func TestScoresAreThoseOfSeparateFits(t *testing.T) {
	rows := blobs(1, 0.4, 60, 40, 20)
	for _, metric := range []modelv1.TuneMetric{modelv1.TuneMetric_TUNE_METRIC_ACCURACY, modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY} {
		tune := &tuneOptions{Costs: []float64{0.3, 1, 10, 1e3, 1e4}, Gammas: []float64{0.5, 30}, Folds: 3, Seed: 7, Metric: metric}
		tuning := fit(t, rows, &options{Scale: modelv1.Scale_SCALE_NONE, Tune: tune}).Training.Tuning
		if len(tuning.Trials) != 10 || tuning.HeldOutRows != int64(rows.Rows) {
			t.Fatalf("%d trials on %d rows", len(tuning.Trials), tuning.HeldOutRows)
		}
		for _, trial := range tuning.Trials {
			labels := heldOutLabels(t, rows, &options{Scale: modelv1.Scale_SCALE_NONE, Cost: &trial.Cost, Gamma: &trial.Gamma, Tune: tune})
			want := agreement(labels, rows.Labels)
			if metric == modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY {
				want = (agreement(labels[:60], rows.Labels) + agreement(labels[60:100], rows.Labels[60:]) + agreement(labels[100:], rows.Labels[100:])) / 3
			}
			if math.Abs(100*trial.Score-want) > 1e-6 && !trial.CutShort {
				t.Errorf("%v: %v, but separate fits score %.2f", metric, trial, want)
			}
		}
	}
}

func heldOutLabels(t *testing.T, rows *table.Table, o *options) []string {
	t.Helper()
	folds, err := Folds(rows.Labels, o.Tune)
	if err != nil {
		t.Fatal(err)
	}
	labels := make([]string, rows.Rows)
	for fold := range o.Tune.Folds {
		kept := slices.DeleteFunc(kernel.Sequence(rows.Rows), func(row int32) bool { return folds[row] == fold })
		for row, label := range predict(t, fit(t, rows.Select(kept), o), rows, routing.Membership) {
			if folds[row] == fold {
				labels[row] = label
			}
		}
	}
	return labels
}

func TestRandomLabelsScoreNoBetterThanChance(t *testing.T) {
	skipIfShort(t)
	rows := blobs(1, 1, 400)
	random := rand.New(rand.NewPCG(1, 1))
	for row := range rows.Labels {
		rows.Labels[row] = label(random.IntN(4))
	}
	for _, trial := range fit(t, rows, nil).Training.Tuning.Trials {
		if trial.Score > 0.35 {
			t.Errorf("%v: chance is 0.25, so held-out rows have leaked", trial)
		}
	}
}

func TestFullSearchTakesFewestVectorsAmongEquals(t *testing.T) {
	training := fit(t, blobs(1, 0.05, 10, 10, 10), &options{Tune: &tuneOptions{Search: full}}).Training
	trials := training.Tuning.Trials
	if first, last := trials[0], trials[len(trials)-1]; len(trials) != 225 || first.Cost != 0.25 || first.Gamma != 1.0/1024 || last.Cost != 4096 || last.Gamma != 16 {
		t.Fatalf("%d trials, from %v to %v", len(trials), first, last)
	}
	chosen := chosenTrial(t, training)
	for _, trial := range trials {
		if trial.Score > chosen.Score || trial.Score == chosen.Score && trial.SupportVectors < chosen.SupportVectors {
			t.Errorf("chose %v over %v", chosen, trial)
		}
	}
}

// chosenTrial finds the trial of the model's own setting on all rows.
func chosenTrial(t *testing.T, training *modelv1.Training) *modelv1.Trial {
	t.Helper()
	for _, trial := range training.Tuning.Trials {
		if trial.Cost == training.Options.GetCost() && trial.Gamma == training.Options.GetGamma() && trial.Rows == training.Rows {
			return trial
		}
	}
	t.Fatalf("no trial has the recorded setting: %v", training)
	return nil
}

func TestOnlyWhatIsLeftOutIsTuned(t *testing.T) {
	rows := blobs(1, 0.4, 20, 20)
	for _, tune := range []*tuneOptions{nil, {Search: full}} {
		for _, o := range []*options{{Cost: new(3.0), Tune: tune}, {Gamma: new(3.0), Tune: tune}, {Kernel: modelv1.Kernel_KERNEL_LINEAR, Tune: tune}} {
			training := fit(t, rows, o).Training
			chosenTrial(t, training)
			costs, gammas := map[float64]bool{}, map[float64]bool{}
			for _, trial := range training.Tuning.Trials {
				costs[trial.Cost], gammas[trial.Gamma] = true, true
			}
			fixed, searched, value := gammas, costs, o.GetGamma()
			if o.Cost != nil {
				fixed, searched, value = costs, gammas, o.GetCost()
			}
			if len(fixed) != 1 || !fixed[value] || len(searched) < 3 {
				t.Errorf("%v: tried costs %v and gammas %v", o, costs, gammas)
			}
		}
	}
}

func TestQuickSearchFollowsTheScaleOfTheData(t *testing.T) {
	skipIfShort(t)
	for _, kind := range []modelv1.Kernel{modelv1.Kernel_KERNEL_RBF, modelv1.Kernel_KERNEL_LINEAR, modelv1.Kernel_KERNEL_POLY, modelv1.Kernel_KERNEL_SIGMOID} {
		var scores []float64
		for _, unit := range []float64{1, 0x1p-12, 0x1p12} {
			rows := blobs(1, 0.3, 30, 30, 30)
			for i := range rows.Values {
				rows.Values[i] *= unit
			}
			scores = append(scores, fit(t, rows, &options{Kernel: kind, Coef0: 0.5, Scale: modelv1.Scale_SCALE_NONE}).Training.Tuning.Score)
		}
		if slices.Min(scores) < 0.85 || slices.Max(scores)-slices.Min(scores) > 0.02 {
			t.Errorf("%v scores %v in different units", kind, scores)
		}
	}
}

func TestQuickSearchFindsFineStructureThroughASample(t *testing.T) {
	skipIfShort(t)
	board := func(seed uint64, count int) *table.Table {
		random, rows := rand.New(rand.NewPCG(seed, 0)), &table.Table{Columns: make([]table.Column, 2)}
		for range count {
			x, y := 8*random.Float64(), 8*random.Float64()
			addRow(rows, label((int(x)+int(y))%2), x, y)
		}
		return rows
	}
	m := fit(t, board(1, 3000), nil)
	chosenTrial(t, m.Training)
	if got, first := accuracy(t, m, board(2, 2000)), m.Training.Tuning.Trials[0]; got < 93 || first.Rows != surveyRows {
		t.Errorf("accuracy %.1f on a chessboard, after a first trial of %v", got, first)
	}
}

func TestAGivenOneVsOneIsKeptWithManyClasses(t *testing.T) {
	skipIfShort(t)
	sizes := slices.Repeat([]int{2}, mostVotingClasses+1)
	m := fit(t, blobs(1, 0.05, sizes...), &options{Structure: train.OneVsOne, Cost: new(10.0), Tune: &tuneOptions{Folds: 2}})
	if got := accuracy(t, m, blobs(2, 0.05, sizes...)); got < 99 || m.Scheme != train.Schemes[train.OneVsOne] {
		t.Errorf("accuracy %.1f with scheme %d", got, m.Scheme)
	}
}

func TestSlowCornersAreCutShort(t *testing.T) {
	o := &options{Kernel: modelv1.Kernel_KERNEL_LINEAR, Tune: &tuneOptions{Costs: []float64{1, 1e9}, Folds: 2}, MaxIterations: 1e6}
	trials := fit(t, firstRows(data.Vehicle.Train(), 400), o).Training.Tuning.Trials
	if trials[0].CutShort || !trials[1].CutShort {
		t.Errorf("trials %v, want only the second cut short", trials)
	}
}

func TestGammasThatOverflowAreSkipped(t *testing.T) {
	o := &options{Kernel: modelv1.Kernel_KERNEL_POLY, Cost: new(1.0), Tune: &tuneOptions{Gammas: []float64{1e20, 1}}}
	if trials := fit(t, blobs(1, 0.2, 10, 10), o).Training.Tuning.Trials; len(trials) != 1 || trials[0].Gamma != 1 {
		t.Errorf("trials %v, want gamma 1 alone", trials)
	}
}
