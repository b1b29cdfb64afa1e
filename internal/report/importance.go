package report

import (
	"io"
	"math"
	"strings"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Importance lists the columns that matter most, if the model records them.
func Importance(w io.Writer, summary *modelv1.Summary) error {
	g := importance(summary)
	if len(g.Rows) == 0 {
		return nil
	}
	if _, err := io.WriteString(w, "\n"); err != nil {
		return err
	}
	return writeGrids(w, g)
}

func importance(summary *modelv1.Summary) grid {
	const shown, barWidth = 15, 24
	g := grid{Columns: []Column{{Title: "column"}, {Title: "importance", Number: true}, {}}}
	columns, rest := summary.GetTraining().GetImportance(), 1.0
	for _, column := range columns[:min(len(columns), shown)] {
		bar := math.Round(barWidth * column.GetShare() / columns[0].GetShare())
		if !(bar >= 0 && bar <= barWidth) { // a model file may hold anything
			bar = 0
		}
		g.add(shortLabel(column.GetColumn()), percent(column.GetShare()), strings.Repeat("█", int(bar)))
		rest -= column.GetShare()
	}
	if len(columns) > shown {
		g.add("the others", percent(max(rest, 0)), "")
	}
	return g
}
