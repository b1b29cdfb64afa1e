package report

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func written[Message proto.Message](t *testing.T, write func(io.Writer, Message) error, message Message) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, message); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// wantText lets the wanted text start on the line after its opening quote.
func wantText(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(want, "\n"+got); diff != "" {
		t.Errorf("got:\n%s\ndiff (-want +got):\n%s", got, diff)
	}
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

func TestPrintable(t *testing.T) {
	for label, want := range map[string]string{
		"grey soil":      "grey soil",
		"公交车 <&> \\ 'é'": "公交车 <&> \\ 'é'",
		"\x1b[2Jbus":     `\x1b[2Jbus`,
		"a\r\nb\tc\x7f":  `a\r\nb\tc\x7f`,
		"\u009b31m":      `\u009b31m`,
		"a\u202eb\u2028": `a\u202eb\u2028`,
		"\uffff":         `\uffff`,
		"lone \x9b byte": "lone \ufffd byte",
		"می\u200cخواهم":  "می\u200cخواهم", // Persian needs its non-joiner
	} {
		if got := Printable(label); got != want {
			t.Errorf("Printable(%q) = %q, want %q", label, got, want)
		}
	}
}

func TestLongLabelsKeepBothEnds(t *testing.T) {
	for label, want := range map[string]string{
		strings.Repeat("a", 32):                     strings.Repeat("a", 32),
		"start" + strings.Repeat("-", 5000) + "end": "start----------…------------end",
		"头" + strings.Repeat("中", 16) + "尾":         "头中中中中中中…中中中中中中尾",
	} {
		if got := shortLabel(label); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTree(t *testing.T) {
	summary := threeClasses()
	summary.Nodes[1].Converged = false
	wantText(t, written(t, Tree, summary), `
tree                       rows  support vectors  left | right
node 0                       30                6  <b>&co | van\a, 公交车
├─ <b>&co                    10
└─ node 1 (not converged)    20                4  van\a | 公交车
   ├─ van\a                  10
   └─ 公交车                 10
`)
}

func TestTreeOfABaseline(t *testing.T) {
	wantText(t, written(t, Tree, baseline()), `
No tree: one-vs-one, with 3 machines for 3 classes.

class   rows
<b>&co    10
van\a     10
公交车    10
`)
}

func TestLargeTreesFitATerminal(t *testing.T) {
	for rootSplit, cut := range map[string]func(int) int{
		"c000 | c001, c002, c003, c004, c005, c006 +193 more":                                       chain,
		"c000, c001, c002, c003, c004, c005 +94 more | c100, c101, c102, c103, c104, c105 +94 more": halves,
	} {
		lines := strings.Split(strings.TrimSpace(written(t, Tree, treeOf(numbered(200), cut))), "\n")
		if len(lines) != 1+199+200 {
			t.Errorf("%d lines, want a header, 199 nodes and 200 leaves", len(lines))
		}
		wantParts(t, lines[1], rootSplit)
		for _, line := range lines {
			if width(line) > terminalWidth {
				t.Fatalf("too wide: %s", line)
			}
		}
	}
}

func TestEvaluation(t *testing.T) {
	wantText(t, written(t, Evaluation, tenRows()), `
accuracy                 60.00%
balanced accuracy        43.75%
always largest class     40.00%
rows                     10
nodes per row            1.70
kernel values per row    7.5
rows in a band           30.00%
errors the band rescued  2
errors the band caused   1

labels never seen in training count as errors: tram

class   rows  precision   recall      F1
<b>&co     4     75.00%   75.00%  75.00%
van\a      2          -    0.00%   0.00%
公交车     3     50.00%  100.00%  66.67%
tram       1          -    0.00%   0.00%

true \ answer  <b>&co  van\a  公交车
<b>&co              3      .       1
van\a               .      .       2
公交车              .      .       3
tram                1      .       .

wrong turn at  errors  visits  in band
node 1              2       7   14.29%
node 0              1      10   20.00%

min membership  coverage  accuracy
           0.0   100.00%    60.00%
           0.9    50.00%    80.00%
`)
}

func TestEvaluationOfManyClassesListsTheWorst(t *testing.T) {
	e := oneMistake(treeOf(numbered(200), halves))
	for i, node := range e.Nodes[:13] {
		node.Errors = int64(i + 1)
	}
	got := written(t, Evaluation, e)
	wantParts(t, got, "most confused  taken for  rows\nc000           c199          1\n",
		"in band\nnode 12            13 ", "3 other nodes       6\n")
	if strings.Contains(got, `true \ answer`) {
		t.Error("the matrix cannot fit, yet it is printed")
	}
}

func TestComparison(t *testing.T) {
	rbf := &modelv1.TrainOptions{Structure: "confusion", Runoff: true, Cost: proto.Float64(512), Gamma: proto.Float64(0.125)}
	linear := &modelv1.TrainOptions{Structure: "one-vs-rest", Kernel: modelv1.Kernel_KERNEL_LINEAR, Cost: proto.Float64(1)}
	wantText(t, written(t, Comparison, &modelv1.Comparison{UnknownLabels: []string{bell}, Contenders: []*modelv1.Contender{
		{
			Options: rbf, Routing: "hard", Accuracy: 0.8617, TrainSeconds: 0.25, TestSeconds: 0.00125,
			MeanNodesVisited: 2, TotalSupportVectors: 1200, UniqueSupportVectors: 900, Warnings: []string{"no convergence"},
		},
		{Options: linear, Accuracy: 0.75, TrainSeconds: 2, TestSeconds: 0.5, MeanNodesVisited: 4, TotalSupportVectors: 8, UniqueSupportVectors: 5},
	}}), `
structure           routing  kernel    C  gamma  accuracy  train ms  test ms  nodes/row  total SVs  unique SVs
confusion + runoff  hard     rbf     512  0.125    86.17%     250.0     1.25       2.00      1,200         900
one-vs-rest         -        linear    1      -    75.00%    2000.0   500.00       4.00          8           5

confusion: no convergence
labels never seen in training count as errors: van\a
`)
}
