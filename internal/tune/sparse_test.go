package tune

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/features/words"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// textRows has a column of text and one of numbers.
func textRows(texts []string, amounts ...float64) *table.Table {
	t := &table.Table{Rows: len(texts), Columns: []table.Column{{Name: "note", Text: true, Categories: texts}, {Name: "amount"}}}
	for i := range texts {
		t.Values = append(t.Values, float64(i), amounts[i%len(amounts)])
	}
	return t
}

// tickets labels made-up notes. Each holds one of the keywords, and an amount from 0 to 1.
func tickets(rows int, label func(keyword string, amount float64) string) *table.Table {
	random := rand.New(rand.NewPCG(uint64(rows), 1))
	filler := strings.Fields("please my the order today again thanks about with still urgent hello")
	var texts, labels []string
	var amounts []float64
	for range rows {
		keyword, amount := []string{"refund", "café", "👍", "退款"}[random.IntN(4)], random.Float64()
		random.Shuffle(len(filler), func(i, j int) { filler[i], filler[j] = filler[j], filler[i] })
		texts = append(texts, strings.Join(slices.Insert(slices.Clone(filler[:4]), random.IntN(5), keyword), " "))
		amounts, labels = append(amounts, amount), append(labels, label(keyword, amount))
	}
	t := textRows(texts, amounts...)
	t.Labels = labels
	return t
}

func byKeywordAndAmount(keyword string, amount float64) string {
	if keyword == "refund" && amount > 0.5 {
		return "large refund"
	}
	return keyword
}

// wideRows has three classes, each with ten indices to itself, among noise.
func wideRows(rows int, highest uint32) *table.Table {
	random := rand.New(rand.NewPCG(uint64(rows), 2))
	t := &table.Table{Rows: rows, Sparse: new(table.Sparse)}
	for i := range rows {
		own := uint32(1 + i%3*10 + random.IntN(10))
		t.Sparse.AppendRow([]uint32{own, 100 + random.Uint32N(highest-100), highest}, []float64{3, 1, -2})
		t.Labels = append(t.Labels, fmt.Sprint("class ", i%3))
	}
	return t
}

func answer(t *testing.T, m *model.Model, rows *table.Table, o routing.Options) *routing.Result {
	t.Helper()
	result, err := routing.New(m).Classify(t.Context(), rows, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantShareRight(t *testing.T, m *model.Model, rows *table.Table, least float64) {
	t.Helper()
	var right float64
	for row, label := range predict(t, m, rows, routing.Membership) {
		right += indicator(label == rows.Labels[row]) / float64(rows.Rows)
	}
	if right < least {
		t.Errorf("%.3f of the rows are right with %v", right, m.Training.GetOptions())
	}
}

func TestTextBesideNumbers(t *testing.T) {
	m := fit(t, tickets(300, byKeywordAndAmount), nil)
	wantShareRight(t, m, tickets(200, byKeywordAndAmount), 0.95)

	rows := textRows([]string{"my REFUND please", "CAFE order", "thanks👍", "我要退款", "", "zzz qqq?"}, 0.1)
	result := answer(t, m, rows, routing.Options{Explain: 1, Probabilities: true})
	if got := predict(t, m, rows, routing.Membership)[:4]; !slices.Equal(got, []string{"refund", "café", "👍", "退款"}) {
		t.Errorf("the labels are %q", got)
	}
	if reason := result.Reasons[1][0]; reason.Column != "note" || reason.Word != "cafe" || reason.Push <= 0 {
		t.Errorf("the reason is %+v", reason)
	}
	marks := m.Schema.Marks(rows, result.OutOfRange)
	if len(marks) != 1 || marks[0].Row != 5 || marks[0].Column != "note" || !strings.Contains(marks[0].Reason, "none of the words") {
		t.Errorf("the marks are %+v", marks)
	}
	if p := result.Probabilities[len(m.Classes)+slices.Index(m.Classes, "café")]; p < 0.8 || p > 1 {
		t.Errorf("the probability of café is %g", p)
	}
	for i := range int32(rows.Rows) {
		if alone := answer(t, m, rows.Select([]int32{i}), routing.Options{}); alone.Membership[0] != result.Membership[i] {
			t.Errorf("row %d alone has the membership %g, not %g", i, alone.Membership[0], result.Membership[i])
		}
	}
	if importance := m.Training.GetImportance(); len(importance) != 2 || importance[0].GetColumn() != "note" {
		t.Errorf("the importance is %v", importance)
	}
}

func TestUselessTextGivesWayToAKernel(t *testing.T) {
	middle := func(_ string, amount float64) string { return fmt.Sprint(math.Abs(amount-0.5) < 0.25) }
	rows := tickets(200, middle)
	m := fit(t, rows, nil)
	wantShareRight(t, m, tickets(100, middle), 0.9)
	if !slices.ContainsFunc(m.Training.GetFindings(), func(f *modelv1.Finding) bool { return f.GetKind() == "text_unread" }) {
		t.Errorf("the findings are %v", m.Training.GetFindings())
	}
	rows.Columns[0].Kind, rows.Columns[0].Stated = modelv1.ColumnKind_COLUMN_KIND_WORDS, true
	if !fit(t, rows, nil).Schema.Sparse() {
		t.Error("a column that was stated to be words is not read")
	}
	_, err := Train(t.Context(), rows, &options{Gamma: new(1.0)}, testEnv)
	wantRefusal(t, err, "is free text, which needs the linear kernel")
}

func TestTooLongATextIsRefused(t *testing.T) {
	rows, long := tickets(40, byKeywordAndAmount), strings.Repeat("a ", words.LongestText/2)+"b"
	_, classifying := routing.New(fit(t, rows, &options{Cost: new(1.0)})).Classify(t.Context(), textRows([]string{"", long}, 0), routing.Options{})
	rows.Columns[0].Categories[1] = long
	_, training := Train(t.Context(), rows, nil, testEnv)
	for _, err := range []error{classifying, training} {
		if problem.KindOf(err) == problem.Internal || !strings.Contains(err.Error(), `row 2, column "note": the text is longer than the limit of 1 MiB`) {
			t.Errorf("got the error %v", err)
		}
	}
}

func TestWideRowsStaySparse(t *testing.T) {
	const highest = 10_000_000
	for _, o := range []*options{
		nil, {Cost: new(1.0)}, {Runoff: true}, {Structure: "one-vs-rest"}, {Structure: "one-vs-one", Balanced: true}, {Tune: &tuneOptions{Costs: []float64{1, 4}}},
	} {
		m := fit(t, wideRows(300, highest), o)
		if wantShareRight(t, m, wideRows(100, highest), 0.999); m.Kernel.Kind != kernel.Linear || m.MemoryBytes() > 1<<20 {
			t.Errorf("%v gave the kernel %v and %d bytes", o, m.Kernel, m.MemoryBytes())
		}
	}
	_, err := Train(t.Context(), wideRows(30, highest), &options{Kernel: modelv1.Kernel_KERNEL_RBF}, testEnv)
	if problem.KindOf(err) != problem.Limit || !strings.Contains(err.Error(), "the linear kernel keeps them sparse") {
		t.Errorf("got the error %v", err)
	}
}

func TestWideRowsUnlikeTraining(t *testing.T) {
	m := fit(t, wideRows(300, 5000), nil)
	rows := &table.Table{Rows: 5, Sparse: &table.Sparse{RowEnds: []uint32{2, 2, 3, 4, 6}, Indices: []uint32{1, 9999, 50, 1, 0, 1}, Values: []float64{3, 1, 1, 300, 1, 3}}}
	result := answer(t, m, rows, routing.Options{Explain: 2})
	if !slices.Equal(result.OutOfRange, []bool{false, false, true, true, true}) || len(result.Reasons[0]) != 1 || result.Reasons[0][0].Column != "index 1" {
		t.Errorf("out of range: %v; reasons: %v", m.Schema.Marks(rows, result.OutOfRange), result.Reasons)
	}
}

func TestSparseRowsThatFitTakeEveryKernel(t *testing.T) {
	for _, k := range []modelv1.Kernel{modelv1.Kernel_KERNEL_UNSPECIFIED, modelv1.Kernel_KERNEL_RBF, modelv1.Kernel_KERNEL_POLY} {
		if m := fit(t, wideRows(30, 2000), &options{Kernel: k, Cost: new(1.0), Gamma: new(0.01)}); m.Schema.Sparse() || m.Centres.Rows == 0 {
			t.Errorf("%v gave a linear model", k)
		}
	}
	if fit(t, wideRows(30, 2000), &options{Kernel: modelv1.Kernel_KERNEL_LINEAR, Cost: new(1.0), Structure: "hypersphere"}).Schema.Sparse() {
		t.Error("a rule that needs dense rows got sparse ones")
	}
}

func TestACostAloneOnWideRowsPointsToTheLinearKernel(t *testing.T) {
	for k, want := range map[modelv1.Kernel]bool{modelv1.Kernel_KERNEL_UNSPECIFIED: true, modelv1.Kernel_KERNEL_RBF: false} {
		findings := fit(t, wideRows(30, 2000), &options{Kernel: k, Cost: new(1.0)}).Training.Findings
		if slices.ContainsFunc(findings, func(f *modelv1.Finding) bool { return f.Kind == "mostly_zeros" }) != want {
			t.Errorf("%v gave the findings %v", k, findings)
		}
	}
}

func TestSparseRecipeRebuildsItsModelOnAnyCores(t *testing.T) {
	for _, rows := range []*table.Table{tickets(600, byKeywordAndAmount), wideRows(600, 1<<21)} {
		m := fit(t, rows, nil)
		again, err := Train(t.Context(), rows, m.Training.GetOptions(), Env{Budget: compute.New(1, 1<<20)})
		if err != nil {
			t.Fatal(err)
		}
		again.Training = proto.CloneOf(m.Training)
		want, _ := m.Marshal()
		if got, err := again.Marshal(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%v gave another model, or the error %v", m.Training.GetOptions(), err)
		}
	}
}

func TestLinearMachinesOnDenseRows(t *testing.T) {
	// Many weak columns, which a weight vector adds up better than distances do.
	draw := func(rows int) *table.Table {
		const width = 300
		random := rand.New(rand.NewPCG(uint64(rows), 3))
		t := &table.Table{Rows: rows, Columns: make([]table.Column, width)}
		for i := range rows {
			for range width {
				t.Values = append(t.Values, random.NormFloat64()+0.3*indicator(i%4 == 0))
			}
			t.Labels = append(t.Labels, fmt.Sprint(i%4 == 0))
		}
		return t
	}
	wantShareRight(t, fit(t, draw(200), &options{Kernel: modelv1.Kernel_KERNEL_LINEAR}), draw(100), 0.9)
	trials := fit(t, draw(200), nil).Training.GetTuning().GetTrials()
	if !slices.ContainsFunc(trials, func(trial *modelv1.Trial) bool { return trial.GetRecipe().GetKernel() == modelv1.Kernel_KERNEL_LINEAR }) {
		t.Error("no linear recipe was tried")
	}
}
