package tune

import (
	"math"
	"slices"
	"testing"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestWeightsBoundEveryMachine(t *testing.T) {
	rows := blobs(1, 1, 60, 30, 10)
	rows.Weights = slices.Repeat([]float64{1}, rows.Rows)
	for row := 90; row < 100; row++ {
		rows.Weights[row] = 3
	}
	// The classes' own weights add up to 60, 30 and 30, so balancing multiplies by 2/3, 4/3 and 4/3.
	const cost = 0.01
	want := []float64{cost * 2 / 3, cost * 4 / 3 * 5, cost * 4 / 3 * 3}
	m := fit(t, rows, &options{
		Cost: new(cost), Gamma: new(1.0), Structure: "((c000,c001),c002)", Runoff: true,
		Balanced: true, ClassWeights: map[string]float64{"c001": 5},
	})
	x, err := m.Schema.Transform(rows)
	if err != nil {
		t.Fatal(err)
	}
	machines := slices.Clone(m.Machines)
	for _, pair := range m.Pairs {
		machines = append(machines, pair.Machine)
	}
	if len(machines) != 4 {
		t.Fatalf("%d machines, want 2 nodes and 2 pairs", len(machines))
	}
	for number, machine := range machines {
		fullest := 0.0
		for i, vector := range machine.Centres {
			row := slices.IndexFunc(kernel.Sequence(x.Rows), func(row int32) bool { return slices.Equal(x.Row(int(row)), m.Centres.Row(int(vector))) })
			fullest = max(fullest, math.Abs(machine.Coefficients[i])/want[slices.Index(m.Classes, rows.Labels[row])])
		}
		if math.Abs(fullest-1) > 1e-6 {
			t.Errorf("machine %d: the largest α is %g of its row's bound, want 1", number, fullest)
		}
	}
}

func TestWeightOfTwoIsTheRowTwice(t *testing.T) {
	weighted, testRows := blobs(1, 0.6, 40, 40, 40), blobs(2, 0.6, 300, 300, 300)
	twice := weighted.Select(append(kernel.Sequence(weighted.Rows), kernel.Sequence(50)...))
	weighted.Weights = slices.Concat(slices.Repeat([]float64{2}, 50), slices.Repeat([]float64{1}, 70))
	o := &options{Cost: new(1.0), Gamma: new(1.0), Structure: "(c000,(c001,c002))"}
	if same := agreement(predict(t, fit(t, weighted, o), testRows, routing.Membership), predict(t, fit(t, twice, o), testRows, routing.Membership)); same < 99.7 {
		t.Errorf("only %.1f%% of the labels agree", same)
	}
}

func TestRowsOfWeightZeroLeaveNoTrace(t *testing.T) {
	clean, padded := blobs(1, 0.4, 20, 20, 20), blobs(1, 0.4, 20, 20, 20)
	addRow(padded, label(0), 1e6, -1e6)
	padded.Weights = append(slices.Repeat([]float64{1}, clean.Rows), 0)
	if timeless(t, fit(t, padded, nil)) != timeless(t, fit(t, clean, nil)) {
		t.Error("a row of weight 0 changed the model")
	}
}

func TestTuningDoesNotUndoClassWeights(t *testing.T) {
	skipIfShort(t)
	trainRows, rare := blobs(1, 0.6, 300, 20), blobs(2, 0.6, 0, 300)
	plain := accuracy(t, fit(t, trainRows, nil), rare)
	for _, o := range []*options{{Balanced: true}, {ClassWeights: map[string]float64{"c001": 15}}} {
		if recall := accuracy(t, fit(t, trainRows, o), rare); recall < max(plain+20, 65) {
			t.Errorf("%v: the rare class's recall is %.0f, and %.0f without weights", o, recall, plain)
		}
	}
}

func TestScaleOfWeightsDoesNotMatterToTuning(t *testing.T) {
	rows := blobs(1, 0.4, 30, 30, 30)
	plain := fit(t, rows, nil).Training.Options
	rows.Weights = slices.Repeat([]float64{1 << 20}, rows.Rows)
	if heavy := fit(t, rows, nil).Training.Options; heavy.GetCost()*(1<<20) != plain.GetCost() || heavy.GetGamma() != plain.GetGamma() {
		t.Errorf("chose %v with heavy rows and %v without", heavy, plain)
	}
}

func TestBadWeightsAreRefused(t *testing.T) {
	for _, c := range []struct {
		rows    []float64
		classes map[string]float64
		message string
	}{
		{[]float64{1, -1, 1, 1}, nil, "row 2"},
		{[]float64{1, 1, math.NaN(), 1}, nil, "row 3"},
		{[]float64{1, 1, 1, math.Inf(1)}, nil, "row 4"},
		{[]float64{1, 1, 0, 0}, nil, `class "2" has weight 0`},
		{[]float64{1, 1, 1}, nil, "3 weights"},
		{nil, map[string]float64{"3": 2}, `"3", but no row has that label`},
		{nil, map[string]float64{"1": 2, "1.0": 3}, "one class twice"},
	} {
		rows := &table.Table{Columns: make([]table.Column, 1), Rows: 4, Values: []float64{0, 0.1, 1, 1.1}, Labels: []string{"1", "1", "2", "2"}, Weights: c.rows}
		_, err := Train(t.Context(), rows, &modelv1.TrainOptions{ClassWeights: c.classes}, testEnv)
		wantRefusal(t, err, c.message)
	}
}
