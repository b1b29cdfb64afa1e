package svmtree

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// caused returns rows of noise, with a category, whose labels follow a rule.
func caused(seed uint64, rows, width int, rule func(x []float64, plan string) string) (t Table, labels []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	for j := range width {
		t.Names = append(t.Names, fmt.Sprint("x", j))
	}
	t.Text = []TextColumn{{Name: "plan"}}
	for i := range rows {
		for range width {
			t.Numbers = append(t.Numbers, 2*random.Float64()-1)
		}
		plan := []string{"free", "gold", "team"}[random.IntN(3)]
		t.Text[0].Cells, labels = append(t.Text[0].Cells, plan), append(labels, rule(t.Numbers[i*width:], plan))
	}
	return t, labels
}

func either(condition bool) string { return map[bool]string{true: "yes", false: "no"}[condition] }

func TestImportanceAndReasonsNameTheCauses(t *testing.T) {
	sum := func(x []float64, _ string) string { return either(x[1]+x[4] > 0) }
	ring := func(x []float64, _ string) string { return either(math.Hypot(x[0], x[5]) < 0.8) }
	tiers := func(x []float64, plan string) string {
		if plan == "gold" {
			return "gold"
		}
		return either(x[3] > 0.2)
	}
	for name, c := range map[string]struct {
		width   int
		rule    func([]float64, string) string
		options TrainOptions
		causes  []string
	}{
		"ring":        {8, ring, TrainOptions{}, []string{"x0", "x5"}},
		"xor":         {8, func(x []float64, _ string) string { return either(x[2]*x[6] > 0) }, TrainOptions{}, []string{"x2", "x6"}},
		"tiers":       {12, tiers, TrainOptions{}, []string{"plan", "x3"}},
		"one-vs-one":  {12, tiers, TrainOptions{Cost: 4, Gamma: 0.1, Structure: "one-vs-one"}, []string{"plan", "x3"}},
		"one-vs-rest": {12, tiers, TrainOptions{Cost: 4, Gamma: 0.1, Structure: "one-vs-rest"}, []string{"plan", "x3"}},
		"linear":      {12, sum, TrainOptions{Kernel: "linear", Cost: 1}, []string{"x1", "x4"}},
		"wide":        {300, sum, TrainOptions{Cost: 1, Gamma: 0.003}, []string{"x1", "x4"}},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && c.options.Cost == 0 {
				t.Skip("searches for a recipe")
			}
			rows, labels := caused(1, 1000, c.width, c.rule)
			m, err := Train(t.Context(), rows, labels, c.options)
			if err != nil {
				t.Fatal(err)
			}
			top := m.Importance()[:2]
			if !slices.Contains(c.causes, top[0].Column) || !slices.Contains(c.causes, top[1].Column) || top[0].Share+top[1].Share < 0.6 {
				t.Errorf("the most important are %v, want %v", top, c.causes)
			}

			unseen, _ := caused(2, 100, c.width, c.rule)
			checkReasons(t, m, unseen, c.width, c.causes)
		})
	}
}

func TestEachRowGetsItsOwnReason(t *testing.T) {
	rule := func(x []float64, _ string) string { return either(x[0] > 0.6 || x[1] > 0.6) }
	rows, labels := caused(1, 1000, 6, rule)
	m, err := Train(t.Context(), rows, labels, TrainOptions{})
	if err != nil {
		t.Fatal(err)
	}
	rows.Numbers, rows.Text[0].Cells = []float64{0.9, -0.5, 0.9, 0, 0, 0, -0.5, 0.9, 0, 0.9, 0, 0}, []string{"free", "free"}
	answers, err := m.Classify(t.Context(), rows, ClassifyOptions{Explain: 1})
	if err != nil {
		t.Fatal(err)
	}
	for row, want := range []string{"x0", "x1"} {
		if reasons := answers.Reasons(row); answers.At(row).Label != "yes" || len(reasons) != 1 || reasons[0].Column != want {
			t.Errorf("row %d is %v because of %v, want yes because of %s", row, answers.At(row), reasons, want)
		}
	}
}

func checkReasons(t *testing.T, m *Model, unseen Table, width int, causes []string) {
	t.Helper()
	answers, err := m.Classify(t.Context(), unseen, ClassifyOptions{Explain: 2, Cores: 2})
	if err != nil {
		t.Fatal(err)
	}
	named := 0
	for row := range answers.Len() {
		if first := answers.Reasons(row)[0]; slices.Contains(causes, first.Column) && first.Push > 0 {
			named++
		}
	}
	if named < 80 {
		t.Errorf("the first reason is a cause for %d rows of 100", named)
	}
	unseen.Numbers, unseen.Text[0].Cells = unseen.Numbers[99*width:], unseen.Text[0].Cells[99:]
	alone, err := m.Classify(t.Context(), unseen, ClassifyOptions{Explain: 2})
	if err != nil || !reflect.DeepEqual(alone.Reasons(0), answers.Reasons(99)) {
		t.Errorf("the last row alone has other reasons than %v: %v", answers.Reasons(99), err)
	}
}
