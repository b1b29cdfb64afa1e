package tune

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestAwkwardTablesWorkWithNoOptions(t *testing.T) {
	contradictory := blobs(1, 0.1, 30, 30)
	addRow(contradictory, label(1), contradictory.Row(0)...)
	// Only the timestamps tell these classes apart, by less than float32 resolves at 1.7e9.
	timestamps := withColumn(blobs(1, 100, 40, 40), func(row int) float64 { return 1.7e9 + float64(row/40*20+row%7) })
	oneRowClass := blobs(1, 0.1, 30, 30, 1)

	for name, c := range map[string]struct {
		rows  *table.Table
		least float64
	}{
		"two classes":                          {blobs(1, 0.1, 30, 30), 100},
		"a class with one row":                 {oneRowClass, 100},
		"classes with fewer rows than folds":   {blobs(1, 0.05, 2, 3, 4), 100},
		"fewer rows than folds":                {blobs(1, 0.05, 2, 1), 100},
		"one row in every class":               {blobs(1, 0.05, 1, 1, 1), 100},
		"a constant column":                    {withColumn(blobs(1, 0.1, 30, 30, 30), func(int) float64 { return 7 }), 100},
		"identical rows with different labels": {contradictory, 98},
		"nothing but identical rows":           {&table.Table{Columns: make([]table.Column, 1), Rows: 4, Values: []float64{5, 5, 5, 5}, Labels: []string{"a", "b", "a", "b"}}, 50},
		"timestamps":                           {timestamps, 100},
	} {
		t.Run(name, func(t *testing.T) {
			if got := accuracy(t, fit(t, c.rows, nil), c.rows); got < c.least {
				t.Errorf("accuracy %.1f, want at least %.1f", got, c.least)
			}
		})
	}
}

func TestTwoHundredClasses(t *testing.T) {
	skipIfShort(t)
	sizes := slices.Repeat([]int{3}, 200)
	trainRows, testRows := blobs(1, 0.05, sizes...), blobs(2, 0.05, sizes...)
	for name, o := range map[string]*options{
		"no options": nil,
		"one-vs-one": {Structure: train.OneVsOne, Cost: new(100.0), Gamma: new(30.0)},
		"runoff":     {Runoff: true, Cost: new(100.0), Gamma: new(30.0)},
	} {
		if got := accuracy(t, fit(t, trainRows, o), testRows); got < 99 {
			t.Errorf("%s: accuracy %.1f, want at least 99", name, got)
		}
	}
}

func TestEveryKernelWithEveryScheme(t *testing.T) {
	skipIfShort(t)
	trainRows, testRows := blobs(1, 0.1, 20, 20, 20, 20), blobs(2, 0.1, 20, 20, 20, 20)
	for number := range modelv1.Kernel_name {
		for _, structure := range []string{"cluster", "((c000,c001),(c002,c003))", "one-vs-one", "one-vs-one-dag", "one-vs-rest"} {
			o := &options{Kernel: modelv1.Kernel(number), Structure: structure, Runoff: train.Schemes[structure] == model.Tree}
			m := fit(t, trainRows, o)
			if got := accuracy(t, m, testRows); got < 97 || m.Scheme != train.Schemes[structure] {
				t.Errorf("%v: accuracy %.1f with scheme %d", o, got, m.Scheme)
			}
		}
	}
}

func TestLinearMachinesAreWeightVectors(t *testing.T) {
	trainRows, testRows := data.Vehicle.Train(), data.Vehicle.Test()
	linear := fit(t, trainRows, &options{Kernel: modelv1.Kernel_KERNEL_LINEAR, Cost: new(4.0)})
	if linear.Centres.Rows != 0 || linear.Training.Tuning != nil || linear.Summary().UniqueSupportVectors == 0 {
		t.Errorf("%d stored vectors, summary %v", linear.Centres.Rows, linear.Summary())
	}
	unfolded := fit(t, trainRows, &options{Kernel: modelv1.Kernel_KERNEL_POLY, Degree: new(int32(1)), Cost: new(4.0), Gamma: new(1.0)})
	if same := agreement(predict(t, linear, testRows, routing.Membership), predict(t, unfolded, testRows, routing.Membership)); same < 99.5 {
		t.Errorf("%.1f%% of labels equal those of the same kernel unfolded", same)
	}
}

func TestSameModelAtAnyThreadCount(t *testing.T) {
	cases := map[*options]*table.Table{{Runoff: true}: firstRows(data.Vehicle.Train(), 100)}
	if !testing.Short() {
		// Enough rows for the search to subsample, and for a node to borrow cores.
		shuttle := firstRows(data.Shuttle.Train(), 4000)
		cases[&options{}] = logistic(1, 1600, 4, 2, 0)
		cases[&options{Cost: new(1.0), Gamma: new(1.0), Budget: "128", Runoff: true}] = shuttle
		cases[&options{Structure: "one-vs-one", Tune: &tuneOptions{Costs: []float64{1, 8}, Gammas: []float64{1}}}] = shuttle
	}
	for o, rows := range cases {
		var files []string
		for _, cores := range []int{1, 2, 7} {
			m, err := Train(t.Context(), rows, o, Env{Budget: compute.New(cores, int64(cores)<<20)})
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, timeless(t, m))
		}
		if len(slices.Compact(files)) != 1 {
			t.Errorf("%v: the model depends on the number of cores", o)
		}
	}
}

func TestRecordedOptionsRebuildTheModel(t *testing.T) {
	rows, given := blobs(1, 0.4, 30, 20, 10), &options{Runoff: true}
	tuned := fit(t, rows, given)
	if !proto.Equal(given, &options{Runoff: true}) {
		t.Errorf("the caller's options became %v", given)
	}
	if got := tuned.Training.ClassRows; !slices.Equal(got, []int64{30, 20, 10}) || tuned.Training.Rows != 60 {
		t.Errorf("recorded %d rows, by class %v", tuned.Training.Rows, got)
	}
	textbook := fit(t, rows, &options{Tune: &tuneOptions{Costs: []float64{1, 4}, Gammas: []float64{1}}})
	for _, m := range []*model.Model{tuned, textbook} {
		again := fit(t, rows, m.Training.Options)
		m.Training.Tuning.Trials = nil
		if timeless(t, again) != timeless(t, m) {
			t.Errorf("training with the recorded %v gave another model", m.Training.Options)
		}
	}
}

func TestMissedConvergenceIsReported(t *testing.T) {
	o := reference(data.Vehicle, "")
	if m := fit(t, data.Vehicle.Train(), o); len(m.Training.Warnings) != 0 {
		t.Errorf("warnings %q from a model that converged", m.Training.Warnings)
	}
	o.MaxIterations = 5
	m := fit(t, data.Vehicle.Train(), o)
	if m.Machines[0].Converged {
		t.Error("the root claims to have converged in 5 steps")
	}
	if w := m.Training.Warnings; len(w) != 1 || !strings.Contains(w[0], "3 of 3 machines did not converge") || !strings.Contains(w[0], "Lower the cost") {
		t.Errorf("warnings %q, want one with advice", w)
	}
}

func TestLabelsThatDifferInCaseArePointedOut(t *testing.T) {
	rows := blobs(1, 0.1, 2, 2)
	rows.Labels = []string{"van", "van", "Van", "Van"}
	if w := fit(t, rows, &options{Cost: new(1.0), Gamma: new(1.0)}).Training.Warnings; len(w) != 1 || !strings.Contains(w[0], "Van") {
		t.Errorf("warnings %q, want one that names the labels", w)
	}
}

func TestBadTablesAreRefused(t *testing.T) {
	spoil := func(change func(*table.Table)) *table.Table {
		rows := blobs(1, 0.1, 3, 3)
		change(rows)
		return rows
	}
	poly := &options{Kernel: modelv1.Kernel_KERNEL_POLY, Gamma: new(1e20)}
	for _, c := range []struct {
		rows    *table.Table
		options *options
		message string
	}{
		{&table.Table{}, nil, "no rows"},
		{blobs(1, 0.1, 5), nil, "class"},
		{spoil(func(t *table.Table) { t.Labels = nil }), nil, "a label for each row"},
		{spoil(func(t *table.Table) { t.Values[4] = math.Inf(1) }), nil, "row 3"},
		{spoil(func(t *table.Table) { t.Values[4], t.Weights = math.Inf(1), []float64{0, 1, 1, 1, 1, 1} }), nil, "row 3"},
		{spoil(func(t *table.Table) { t.Values[4] = 1e20 }), &options{Scale: modelv1.Scale_SCALE_NONE}, "too large"},
		{blobs(1, 0.1, 3, 3), poly, "overflow"},
		{blobs(1, 0.1, 3, 3, 3), &options{Structure: "(c000,c001)"}, "c002"},
	} {
		_, err := Train(t.Context(), c.rows, c.options, testEnv)
		wantRefusal(t, err, c.message)
	}
}

func TestProgressPassesThroughEveryPhase(t *testing.T) {
	for _, tune := range []*tuneOptions{nil, {Costs: []float64{1, 4}, Gammas: []float64{1, 4}}} {
		var phases []string
		last := map[string]*modelv1.Progress{}
		env := Env{Budget: testEnv.Budget, Progress: func(p *modelv1.Progress) {
			if p.Done < last[p.Phase].GetDone() || p.Done > p.Total {
				t.Errorf("progress went from %v to %v", last[p.Phase], p)
			}
			phases, last[p.Phase] = append(phases, p.Phase), p
		}}
		if _, err := Train(t.Context(), blobs(1, 0.3, 30, 30, 30, 30), &options{Runoff: true, Tune: tune}, env); err != nil {
			t.Fatal(err)
		}
		want := []string{train.PhaseScaling, train.PhaseTuning, train.PhaseDesigning, train.PhaseCalibrating, train.PhaseSolving, train.PhaseRunoff}
		if phases = slices.Compact(phases); !slices.Equal(phases, want) {
			t.Fatalf("phases %v, want %v", phases, want)
		}
		for _, phase := range want[4:] {
			if p := last[phase]; p.Total == 0 || p.Done != p.Total || p.SecondsLeft == nil || phase == train.PhaseRunoff && p.GetSecondsLeft() > 1e-6 {
				t.Errorf("%s ended at %v", phase, p)
			}
		}
	}
}

func TestCancellingStopsEveryPhase(t *testing.T) {
	for _, c := range []struct {
		phase string
		tune  *tuneOptions
	}{{train.PhaseScaling, nil}, {train.PhaseTuning, nil}, {train.PhaseTuning, &tuneOptions{Search: full}}, {train.PhaseSolving, nil}, {train.PhaseRunoff, nil}} {
		ctx, cancel := context.WithCancel(t.Context())
		env := Env{Budget: testEnv.Budget, Progress: func(p *modelv1.Progress) {
			if ctx.Err() != nil && p.Done > 0 {
				t.Errorf("after cancelling in %s, progress says %v", c.phase, p)
			}
			if p.Phase == c.phase {
				cancel()
			}
		}}
		m, err := Train(ctx, blobs(1, 0.3, 20, 20, 20), &options{Runoff: true, Tune: c.tune}, env)
		if m != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled in %s: got error %v", c.phase, err)
		}
		cancel()
	}
}

func TestPanicInAWorkerIsAnError(t *testing.T) {
	env := Env{Budget: testEnv.Budget, Progress: func(p *modelv1.Progress) {
		if p.Done > 0 {
			panic("out of luck")
		}
	}}
	_, err := Train(t.Context(), data.Vehicle.Train(), reference(data.Vehicle, ""), env)
	if err == nil || !strings.Contains(err.Error(), "out of luck") {
		t.Errorf("got error %v, want the panic", err)
	}
}

func TestClassesOfOneRowEachAreAllRecalled(t *testing.T) {
	rows := &table.Table{Columns: make([]table.Column, 2)}
	for class := range 200 {
		addRow(rows, label(class), float64(class%20), float64(class/20))
	}
	if got := accuracy(t, fit(t, rows, nil), rows); got < 100 {
		t.Errorf("accuracy on the training rows is %v", got)
	}
}
