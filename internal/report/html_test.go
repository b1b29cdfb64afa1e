package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"

	"github.com/svmtree/svmtree/internal/problem"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func parsedPage(t *testing.T, summary *modelv1.Summary, e *modelv1.Evaluation) *html.Node {
	t.Helper()
	var out strings.Builder
	if err := HTML(&out, "</title><script>", summary, e); err != nil {
		t.Fatal(err)
	}
	page, err := html.Parse(strings.NewReader(out.String()))
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func elements(root *html.Node, tags ...string) []*html.Node {
	var found []*html.Node
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && slices.Contains(tags, node.Data) {
			found = append(found, node)
		}
	}
	return found
}

// texts returns the text of each element that has one of the tags.
func texts(root *html.Node, tags ...string) []string {
	var all []string
	for _, element := range elements(root, tags...) {
		var text strings.Builder
		for node := range element.Descendants() {
			if node.Type == html.TextNode {
				text.WriteString(node.Data)
			}
		}
		all = append(all, text.String())
	}
	return all
}

// wantTable checks the rows under a heading, with | between their cells.
func wantTable(t *testing.T, page *html.Node, heading string, want ...string) {
	t.Helper()
	section := elements(page, "section")[slices.Index(texts(page, "h2"), heading)]
	var got []string
	for _, row := range elements(section, "tr") {
		got = append(got, strings.Join(texts(row, "th", "td"), "|"))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", heading, diff)
	}
}

func tuned(trials ...*modelv1.Trial) *modelv1.Summary {
	summary := threeClasses()
	summary.Training.Tuning = &modelv1.Tuning{Trials: trials, Score: 0.9}
	return summary
}

func TestPageHasThePartsThatApply(t *testing.T) {
	scored := []string{"Tree", "Confusion matrix", "Accuracy against coverage", "Classes"}
	allOutOfRange := tenRows()
	allOutOfRange.Coverage = []*modelv1.Coverage{{}}
	two, many := treeOf(numbered(2), chain), treeOf(numbered(200), chain)
	onePoint := tuned(&modelv1.Trial{Cost: 4, Gamma: 0.5, Score: 1})
	for name, c := range map[string]struct {
		summary    *modelv1.Summary
		evaluation *modelv1.Evaluation
		want       []string
	}{
		"trained":            {threeClasses(), nil, []string{"Tree"}},
		"tuned":              {onePoint, nil, []string{"Tree", "Tuning"}},
		"tuned and scored":   {onePoint, tenRows(), slices.Concat(scored, []string{"Tuning"})},
		"baseline":           {baseline(), nil, []string{"Tree", "Classes"}},
		"baseline, scored":   {baseline(), oneMistake(baseline()), scored},
		"nothing covered":    {threeClasses(), allOutOfRange, []string{"Tree", "Confusion matrix", "Classes"}},
		"two classes":        {two, oneMistake(two), scored},
		"200 classes":        {many, oneMistake(many), scored},
		"no training record": {&modelv1.Summary{Classes: numbered(2)}, nil, []string{"Tree", "Classes"}},
	} {
		if diff := cmp.Diff(c.want, texts(parsedPage(t, c.summary, c.evaluation), "h2")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestPageIsSelfContainedAndLabelsStayText(t *testing.T) {
	summary := threeClasses()
	summary.Training.Warnings = []string{markup + " did not converge"}
	page := parsedPage(t, summary, tenRows())
	if found := elements(page, "script", "b"); len(found) > 0 {
		t.Errorf("text became a <%s>", found[0].Data)
	}
	for node := range page.Descendants() {
		for _, attribute := range node.Attr {
			if attribute.Key == "src" || attribute.Key == "href" || strings.Contains(attribute.Val, "ZgotmplZ") {
				t.Errorf("<%s %s=%q>", node.Data, attribute.Key, attribute.Val)
			}
		}
	}
	wantParts(t, strings.Join(texts(page, "h1", "p"), "\n"), "</title><script>", "<b>&co did not converge", "count as errors: tram",
		"structure confusion · rbf kernel · C = 4 · gamma = 0.5")
	wantTable(t, page, "Confusion matrix", `|<b>&co|van\a|公交车`, "<b>&co|3||1", `van\a|||2`, "公交车|||3", "tram|1||")
	if plots := elements(page, "svg"); len(plots) != 2 || len(elements(plots[1], "circle")) != 2 {
		t.Errorf("want the tree, and a plot of two points")
	}
}

func TestPageShowsTheCrossValidatedScoreBesideTheAccuracy(t *testing.T) {
	got := texts(parsedPage(t, tuned(), tenRows()), "dt", "dd")[:4]
	if diff := cmp.Diff([]string{"accuracy", "60.00%", "cross-validated accuracy", "90.00%"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestPageListsTheWorstCellsOfALargeMatrix(t *testing.T) {
	summary := treeOf(numbered(26), chain)
	matrixThenList := elements(parsedPage(t, summary, oneMistake(summary)), "table")
	if diff := cmp.Diff([]string{"c000", "c025", "1"}, texts(matrixThenList[1], "td")); diff != "" {
		t.Error(diff)
	}
}

func TestPageRefusesAnotherModelsEvaluation(t *testing.T) {
	err := HTML(&strings.Builder{}, "", treeOf(numbered(3), chain), tenRows())
	if problem.KindOf(err) != problem.Conflict {
		t.Errorf("got %v, want a conflict", err)
	}
}

func TestHeatMapOfASparseSearch(t *testing.T) {
	summary := tuned(
		&modelv1.Trial{Cost: 4, Gamma: 0.5, Score: 0.9, Rows: 30},
		&modelv1.Trial{Cost: 4, Gamma: 0.5, Score: 0.7, Rows: 15},
		&modelv1.Trial{Cost: 1, Gamma: 0.5, Score: 0.6, Rows: 15},
		&modelv1.Trial{Cost: 1024, Gamma: 2, Score: 0.8, Rows: 30, CutShort: true})
	wantTable(t, parsedPage(t, summary, nil), "Tuning",
		"gamma ╲ C|2⁰|2²", "2⁻¹|60.0|70.0",
		"gamma ╲ C|2²|2¹⁰", "2¹||80.0*", "2⁻¹|90.0|")

	row := newTuning(summary.GetTraining()).Maps[0].Rows[0].Cells
	if worst := row[0]; worst.Class != "right" || worst.Shade != 0 {
		t.Errorf("the worst point is %+v", worst)
	}
	if best := row[1]; best.Class != "right chosen" || best.Shade != 1 {
		t.Errorf("the best point is %+v", best)
	}
}

func TestHeatMapOfCostAlone(t *testing.T) {
	summary := tuned(&modelv1.Trial{Cost: 4, Score: 0.9991}, &modelv1.Trial{Cost: 0.1, Score: 0.9985})
	summary.Training.Options.Kernel = modelv1.Kernel_KERNEL_LINEAR
	wantTable(t, parsedPage(t, summary, nil), "Tuning", "C|0.1|4", "|99.85|99.91")
}

func TestPercentTicksReachBelowTheLowestValue(t *testing.T) {
	for lowest, want := range map[float64]string{
		0:     "0% 20% 40% 60% 80% 100%",
		85.8:  "84% 86% 88% 90% 92% 94% 96% 98% 100%",
		99.91: "99.9% 99.92% 99.94% 99.96% 99.98% 100%",
		100:   "99.99% 100%",
	} {
		var labels []string
		for _, tick := range percentTicks(lowest) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("from %v: got %s, want %s", lowest, got, want)
		}
	}
}
