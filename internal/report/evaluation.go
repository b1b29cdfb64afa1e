package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const (
	// terminalWidth is the widest confusion matrix that the terminal gets.
	terminalWidth = 144
	// worstShown is the length of a list of the worst nodes or confusions.
	worstShown = 10
)

// Evaluation writes how a model did: the headline figures, each class's scores,
// the confusions, where in the tree errors arose, and accuracy against coverage.
func Evaluation(w io.Writer, e *modelv1.Evaluation) error {
	headline := grid{Columns: textColumns("", "")}
	for _, f := range figures(e) {
		headline.add(f.Name, f.Value)
	}
	confusions, fits := confusionGrid(e)
	if !fits {
		confusions = worstConfusions(e)
	}
	return writeGrids(w, headline, notes(unknownWarning(e.GetUnknownLabels(), modelClasses(e))...),
		classScores(e), confusions, worstNodes(e), coverageSteps(e), thresholdSteps(e))
}

// figure is one headline number.
type figure struct{ Name, Value string }

func figures(e *modelv1.Evaluation) []figure {
	all := slices.Concat([]figure{
		{"accuracy", percent(e.GetAccuracy())},
		{"balanced accuracy", percent(e.GetBalancedAccuracy())},
		{"always largest class", percent(e.GetBaselineAccuracy())},
	}, probabilityFigures(e), []figure{
		{"rows", humanize.Comma(e.GetRows())},
		{"nodes per row", fmt.Sprintf("%.2f", e.GetMeanNodesVisited())},
		{"kernel values per row", humanize.FormatFloat("#,###.#", e.GetMeanKernelValues())},
	})
	if len(e.GetNodes()) > 0 {
		all = append(all,
			figure{"rows in a band", percent(e.GetBandShare())},
			figure{"errors the band rescued", humanize.Comma(e.GetBandRescued())},
			figure{"errors the band caused", humanize.Comma(e.GetBandCaused())})
	}
	if far := e.GetOutOfRangeRows(); far > 0 {
		all = append(all, figure{"rows far out of range", humanize.Comma(far)})
	}
	return all
}

// modelClasses leaves out the labels that the model never saw.
func modelClasses(e *modelv1.Evaluation) []*modelv1.ClassScore {
	return e.GetClasses()[:len(e.GetClasses())-len(e.GetUnknownLabels())]
}

// unknownWarning is nil when there is no unknown label.
func unknownWarning(labels []string, known []*modelv1.ClassScore) []string {
	if len(labels) == 0 {
		return nil
	}
	var classes []string
	for _, class := range known {
		classes = append(classes, class.GetLabel())
	}
	warning := "labels never seen in training count as errors: " + labelList(labels, len(labels), 20*listWidth)
	if near := table.NearMatches(labels, classes); near != "" {
		warning += " (" + Printable(near) + ")"
	}
	return []string{warning}
}

// answers returns how many rows were given each of the model's classes.
func answers(e *modelv1.Evaluation) []int64 {
	given := make([]int64, len(modelClasses(e)))
	for _, class := range e.GetClasses() {
		for answer, rows := range class.GetPredicted() {
			given[answer] += rows
		}
	}
	return given
}

// classScores shows a dash for a share of no rows.
func classScores(e *modelv1.Evaluation) grid {
	g := grid{Columns: append(textColumns("class"), numberColumns("rows", "precision", "recall", "F1")...)}
	given := answers(e)
	for i, class := range e.GetClasses() {
		answered, occurs := i < len(given) && given[i] > 0, class.GetRows() > 0
		g.add(shortLabel(class.GetLabel()), humanize.Comma(class.GetRows()), percentIf(answered, class.GetPrecision()),
			percentIf(occurs, class.GetRecall()), percentIf(answered || occurs, class.GetF1()))
	}
	return g
}

func percentIf(defined bool, share float64) string {
	if !defined {
		return "-"
	}
	return percent(share)
}

// worstNodes lists the nodes at which most errors left their true path.
func worstNodes(e *modelv1.Evaluation) grid {
	nodes := e.GetNodes()
	var worst []int
	for i, node := range nodes {
		if node.GetErrors() > 0 {
			worst = append(worst, i)
		}
	}
	slices.SortStableFunc(worst, func(a, b int) int { return cmp.Compare(nodes[b].GetErrors(), nodes[a].GetErrors()) })

	g := grid{Columns: append(textColumns("wrong turn at"), numberColumns("errors", "visits", "in band")...)}
	var others int64
	for rank, i := range worst {
		if node := nodes[i]; rank < worstShown {
			g.add("node "+strconv.Itoa(i), humanize.Comma(node.GetErrors()), humanize.Comma(visits(node)), percent(bandShare(node)))
		} else {
			others += node.GetErrors()
		}
	}
	if others > 0 {
		g.add(counted(int64(len(worst)-worstShown), "other node"), humanize.Comma(others))
	}
	return g
}

func visits(node *modelv1.NodeScore) int64 { return node.GetLeft() + node.GetRight() + node.GetBoth() }

func bandShare(node *modelv1.NodeScore) float64 { return ratio(node.GetBoth(), visits(node)) }

// coverageSteps lists the thresholds in whole tenths, to keep the table short.
func coverageSteps(e *modelv1.Evaluation) grid {
	g := grid{Columns: numberColumns("min membership", "coverage", "accuracy")}
	tenths := slices.DeleteFunc(slices.Clone(e.GetCoverage()), func(c *modelv1.Coverage) bool {
		return int(math.Round(100*c.GetMinMembership()))%10 != 0
	})
	for _, step := range distinctCoverage(tenths) {
		g.add(fmt.Sprintf("%.1f", step.GetMinMembership()), percent(step.GetCoverage()), percent(step.GetAccuracy()))
	}
	return g
}

// distinctCoverage returns the thresholds that keep some rows, but fewer than
// the one before.
func distinctCoverage(steps []*modelv1.Coverage) []*modelv1.Coverage {
	steps = slices.DeleteFunc(slices.Clone(steps), func(c *modelv1.Coverage) bool { return c.GetCoverage() == 0 })
	return slices.CompactFunc(steps, func(a, b *modelv1.Coverage) bool { return a.GetCoverage() == b.GetCoverage() })
}
