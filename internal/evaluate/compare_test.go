package evaluate

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

var budget = compute.New(0, 64<<20)

func vehicleOptions(structure string) *modelv1.TrainOptions {
	return &modelv1.TrainOptions{Cost: &data.Vehicle.Cost, Gamma: &data.Vehicle.Gamma, Structure: structure}
}

func fit(t *testing.T, o *modelv1.TrainOptions) *model.Model {
	t.Helper()
	m, err := tune.Train(t.Context(), data.Vehicle.Train(), o, tune.Env{Budget: budget})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// compare runs on Vehicle's training rows, and also returns the phases reported.
func compare(ctx context.Context, testRows *table.Table, o *modelv1.TrainOptions, structures ...string) (*modelv1.Comparison, []string, error) {
	var phases []string
	env := tune.Env{Budget: budget, Progress: func(p *modelv1.Progress) { phases = append(phases, p.GetPhase()) }}
	comparison, err := Compare(ctx, data.Vehicle.Train(), testRows, o, structures, env)
	return comparison, slices.Compact(phases), err
}

func TestCompareAgreesWithTrainAndEvaluate(t *testing.T) {
	rows := data.Vehicle.Test()
	comparison, _, err := compare(t.Context(), rows, vehicleOptions(""))
	if err != nil {
		t.Fatal(err)
	}
	rules := map[string]routing.Rule{"hard": routing.Hard, "membership": routing.Membership, "piecewise": routing.Piecewise}
	lines := map[string][]string{}
	for _, c := range comparison.Contenders {
		name := c.Options.Structure
		lines[name] = append(lines[name], c.Routing)

		m := fit(t, vehicleOptions(name))
		e, summary := score(t, m, routing.Options{Rule: rules[c.Routing]}, rows), m.Summary()
		wantEqual(t, c, &modelv1.Contender{
			Options: m.Training.Options, Routing: c.Routing, TrainSeconds: c.TrainSeconds, TestSeconds: c.TestSeconds,
			Accuracy: e.Accuracy, MeanNodesVisited: e.MeanNodesVisited,
			TotalSupportVectors: summary.TotalSupportVectors, UniqueSupportVectors: summary.UniqueSupportVectors,
		})
		if c.TrainSeconds <= 0 || c.TestSeconds <= 0 {
			t.Errorf("%s was not timed: %v", name, c)
		}
	}
	tree, baseline := []string{"hard", "membership", "piecewise"}, []string{""}
	wantEqual(t, lines, map[string][]string{
		"hypersphere": tree, "hypercuboid": tree, "distance": tree, "cluster": tree, "confusion": tree,
		"one-vs-one": baseline, "one-vs-one-dag": baseline, "one-vs-rest": baseline,
	})
}

func TestCompareTunesEachDesignOnce(t *testing.T) {
	const written = "(van,(bus,(opel,saab)))"
	grid := &modelv1.TuneOptions{Costs: []float64{1, 64}, Gammas: []float64{0.25}, Folds: 2}
	comparison, phases, err := compare(t.Context(), data.Vehicle.Test(), &modelv1.TrainOptions{Tune: grid, Runoff: true},
		written, written+" ", "one-vs-one", "one-vs-one-dag")
	if err != nil {
		t.Fatal(err)
	}
	searches := slices.DeleteFunc(phases, func(phase string) bool { return !strings.HasSuffix(phase, "tuning") })
	wantEqual(t, searches, []string{written + " (1 of 4): tuning", "one-vs-one (3 of 4): tuning"})
	for _, c := range comparison.Contenders {
		if o := c.Options; o.GetCost() != 64 || o.GetGamma() != 0.25 || o.Runoff != (c.Routing != "") {
			t.Errorf("want C = 64, gamma = 0.25, and runoff on the trees alone; got %v", o)
		}
	}
}

func TestCompareReportsWhatSkewsIt(t *testing.T) {
	rows, o := data.Vehicle.Test(), vehicleOptions("")
	rows.Labels, o.MaxIterations = slices.Repeat([]string{"tram"}, rows.Rows), 3
	rows.Labels[0] = "bus"
	comparison, _, err := compare(t.Context(), rows, o, "one-vs-rest")
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, comparison.UnknownLabels, []string{"tram"})
	if c := comparison.Contenders[0]; c.Accuracy > 1/float64(rows.Rows) || !strings.Contains(strings.Join(c.Warnings, ""), "did not converge") {
		t.Errorf("got %v", c)
	}
}

func TestCompareRefusesBeforeItTrains(t *testing.T) {
	good, holed := data.Vehicle.Test(), data.Vehicle.Test()
	holed.Row(4)[2] = math.Inf(1)
	for _, c := range []struct {
		rows       *table.Table
		structures []string
		kind       problem.Kind
		cause      string
	}{
		{holed, nil, problem.Invalid, "test rows: row 5"},
		{&table.Table{}, nil, problem.Invalid, "test rows: there are no rows"},
		{good, []string{"cluster", "clusters"}, problem.Invalid, "clusters"},
		{good, []string{"cluster", "(bus,(van,opel))"}, problem.Invalid, "saab"},
		{good, make([]string, maxStructures+1), problem.Limit, "limit of 32"},
	} {
		_, phases, err := compare(t.Context(), c.rows, nil, c.structures...)
		wantError(t, err, c.kind, c.cause)
		if len(phases) > 0 {
			t.Errorf("%s: training began: %q", c.cause, phases)
		}
	}
}

func TestCompareStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	env := tune.Env{Budget: budget, Progress: func(*modelv1.Progress) { cancel() }}
	if _, err := Compare(ctx, data.Vehicle.Train(), data.Vehicle.Test(), nil, nil, env); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
