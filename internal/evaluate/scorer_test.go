package evaluate

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// row is a true label, and the decision values that toyTree's nodes give it.
type row struct {
	label       string
	root, inner float64
}

func tableOf(rows ...row) *table.Table {
	t := &table.Table{Columns: make([]table.Column, 2), Rows: len(rows)}
	for _, r := range rows {
		t.Values, t.Labels = append(t.Values, r.root, r.inner), append(t.Labels, r.label)
	}
	return t
}

// toyTree is (a,(b,c)). Its root decides by the first feature, and its other
// node by the second.
func toyTree(t *testing.T, a, b, c string) *model.Model {
	t.Helper()
	o := &modelv1.TrainOptions{Kernel: modelv1.Kernel_KERNEL_LINEAR, Scale: modelv1.Scale_SCALE_NONE}
	schema, err := features.Fit(t.Context(), tableOf(row{a, -2, -2}, row{b, 2, 2}), o, table.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return &model.Model{
		Schema: schema, Classes: []string{a, b, c}, Kernel: model.KernelParams(o), Centres: kernel.Matrix{Width: 2},
		Tree:     model.Shape{{Left: model.Leaf(0), Right: 1}, {Left: model.Leaf(1), Right: model.Leaf(2)}},
		Machines: []model.Machine{{Weights: []float64{1, 0}}, {Weights: []float64{0, 1}}},
	}
}

func tryScore(t *testing.T, m *model.Model, o routing.Options, batches ...*table.Table) (*modelv1.Evaluation, error) {
	scorer := New(m, routing.New(m), o)
	for _, batch := range batches {
		if err := scorer.Add(t.Context(), batch); err != nil {
			return nil, err
		}
	}
	return scorer.Result()
}

func score(t *testing.T, m *model.Model, o routing.Options, batches ...*table.Table) *modelv1.Evaluation {
	t.Helper()
	e, err := tryScore(t, m, o, batches...)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, protocmp.Transform(), cmpopts.EquateApprox(0, 1e-12)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, kind problem.Kind, cause string) {
	t.Helper()
	if err == nil || problem.KindOf(err) != kind || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v of kind %d, want %q of kind %d", err, problem.KindOf(err), cause, kind)
	}
}

// workedRows has each row's answer and membership beside it.
var workedRows = []row{
	{"a", 2, 0},        // a, 1
	{"a", 0.5, 0},      // a, 0.75
	{"a", -0.125, 0},   // a, 0.4375 against 0.28125 twice; hard says b
	{"a", -0.25, -0.1}, // a, 0.375 against 0.34375; hard says c
	{"b", -0.125, 0.5}, // a, 0.4375 against 0.421875; hard says b
	{"b", -2, 2},       // b, 1
	{"b", -2, -0.25},   // c, 0.625
	{"c", -2, -2},      // c, 1
	{"tram", -2, 2},    // b, 1
	{"c", 1e6, 0},      // a, 1, but far out of range
}

func TestWorkedExample(t *testing.T) {
	got := score(t, toyTree(t, "a", "b", "c"), routing.Options{}, tableOf(workedRows...))

	want := &modelv1.Evaluation{
		Rows: 10, Accuracy: 0.6, BalancedAccuracy: (1 + 1.0/3 + 0.5 + 0) / 4, UnknownLabels: []string{"tram"},
		BaselineAccuracy: 0.4, BandShare: 0.5, MeanNodesVisited: 1.7, BandRescued: 2, BandCaused: 1, OutOfRangeRows: 1,
		OutOfRangeCause: "column 1: far outside the training range",
		Classes: []*modelv1.ClassScore{
			{Label: "a", Rows: 4, Precision: 4.0 / 6, Recall: 1, F1: 0.8, Predicted: []int64{4, 0, 0}},
			{Label: "b", Rows: 3, Precision: 0.5, Recall: 1.0 / 3, F1: 0.4, Predicted: []int64{1, 1, 1}},
			{Label: "c", Rows: 2, Precision: 0.5, Recall: 0.5, F1: 0.5, Predicted: []int64{1, 0, 1}},
			{Label: "tram", Rows: 1, Predicted: []int64{0, 1, 0}},
		},
		Nodes: []*modelv1.NodeScore{{Left: 2, Right: 4, Both: 4, Errors: 2}, {Left: 2, Right: 1, Both: 4, Errors: 1}},
	}
	for _, stretch := range []struct {
		lastPercent int
		kept, right float64
	}{{35, 9, 6}, {40, 8, 5}, {60, 6, 4}, {75, 5, 4}, {100, 4, 3}} {
		for percent := 5 * len(want.Coverage); percent <= stretch.lastPercent; percent += 5 {
			want.Coverage = append(want.Coverage, &modelv1.Coverage{
				MinMembership: float64(percent) / 100, Coverage: stretch.kept / 10, Accuracy: stretch.right / stretch.kept,
			})
		}
	}
	wantEqual(t, got, want)
}

func TestRoutingOptionsApply(t *testing.T) {
	for name, o := range map[string]routing.Options{"hard": {Rule: routing.Hard}, "a narrow band": {Band: 0.01}} {
		e := score(t, toyTree(t, "a", "b", "c"), o, tableOf(workedRows...))
		if e.Accuracy != 0.5 || e.BandRescued != 0 || e.BandCaused != 0 {
			t.Errorf("%s: accuracy %v, rescued %d, caused %d; want 0.5, 0, 0", name, e.Accuracy, e.BandRescued, e.BandCaused)
		}
	}
}

func TestBatchesDoNotMatter(t *testing.T) {
	m, rows := toyTree(t, "a", "b", "c"), append([]row{{"van", 2, 2}}, workedRows...)
	var singles []*table.Table
	for i := range rows {
		singles = append(singles, tableOf(rows[len(rows)-1-i]))
	}
	wantEqual(t, score(t, m, routing.Options{TopK: 3, Trace: true}, singles...), score(t, m, routing.Options{}, tableOf(rows...)))
}

func TestLabelsMatchAsInTraining(t *testing.T) {
	e := score(t, toyTree(t, "1", "2", "3"), routing.Options{},
		tableOf(row{" 1.0", 2, 0}, row{"+2", -2, 2}, row{"e\u0301", 2, 0}, row{"é ", 2, 0}, row{"01", 2, 0}))
	wantEqual(t, e.UnknownLabels, []string{"01", "é"})
	wantEqual(t, []int64{e.Classes[3].Rows, e.Classes[4].Rows}, []int64{1, 2})
	wantEqual(t, e.Accuracy, 0.4)
	wantEqual(t, e.BalancedAccuracy, 0.5) // class 3 has no rows, so it is left out
}

func TestSpellingsOfAnUnknownNumberAreOneLabel(t *testing.T) {
	rows := tableOf(row{"7", 2, 0}, row{"7.0", 2, 0}, row{"1", 2, 0})
	wantEqual(t, score(t, toyTree(t, "1", "2", "3"), routing.Options{}, rows).UnknownLabels, []string{"7"})
	wantEqual(t, score(t, toyTree(t, "1", "b", "c"), routing.Options{}, rows).UnknownLabels, []string{"7", "7.0"})
}

func TestScorerRefusals(t *testing.T) {
	good, unlabelled := tableOf(workedRows[:3]...), tableOf(workedRows...)
	unlabelled.Labels = nil
	var ids []row
	for i := range maxUnknownLabels + 1 {
		ids = append(ids, row{label: fmt.Sprint("id", i)})
	}
	for _, c := range []struct {
		batches []*table.Table
		kind    problem.Kind
		cause   string
	}{
		{nil, problem.Invalid, "there are no rows"},
		{[]*table.Table{unlabelled}, problem.Invalid, "scoring needs a label"},
		{[]*table.Table{good, tableOf(row{label: "a"}, row{label: " "})}, problem.Invalid, "row 5 has no label"},
		{[]*table.Table{good, good, tableOf(row{"a", math.Inf(1), 0})}, problem.Invalid, "row 7"},
		{[]*table.Table{good, tableOf(ids...)}, problem.Limit, "row 1004: the labels that the model never saw"},
		{[]*table.Table{tableOf(row{label: strings.Repeat("x", maxUnknownBytes+1)})}, problem.Limit, "row 1: the labels"},
	} {
		_, err := tryScore(t, toyTree(t, "a", "b", "c"), routing.Options{}, c.batches...)
		wantError(t, err, c.kind, c.cause)
	}
}

func TestFiguresAgreeOnRealData(t *testing.T) {
	m, rows := fit(t, vehicleOptions("distance")), data.Vehicle.Test()
	banded, hard := score(t, m, routing.Options{}, rows), score(t, m, routing.Options{Rule: routing.Hard}, rows)

	right := func(e *modelv1.Evaluation) int64 { return int64(math.Round(e.Accuracy * float64(e.Rows))) }
	wantEqual(t, banded.BandRescued-banded.BandCaused, right(banded)-right(hard))
	var errors, visits int64
	for _, node := range banded.Nodes {
		errors, visits = errors+node.Errors, visits+node.Left+node.Right+node.Both
	}
	wantEqual(t, errors, banded.Rows-right(banded))
	wantEqual(t, ratio(visits, banded.Rows), banded.MeanNodesVisited)
	if values := banded.MeanKernelValues; values < float64(m.Machines[0].SupportVectors) || values > float64(m.Summary().TotalSupportVectors) {
		t.Errorf("%v kernel values a row is under the root's or over the tree's", values)
	}
}

func TestBaselineHasNoTreeFigures(t *testing.T) {
	e := score(t, fit(t, vehicleOptions("one-vs-one")), routing.Options{}, data.Vehicle.Test())
	if len(e.Nodes) > 0 || e.BandRescued+e.BandCaused != 0 || e.BandShare != 0 || e.MeanNodesVisited != 6 {
		t.Errorf("got %v", e)
	}
}
