package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// confusionGrid returns the confusion matrix as text, if it fits a terminal.
func confusionGrid(e *modelv1.Evaluation) (g grid, fits bool) {
	const corner, gap = `true \ answer`, 2
	g.Columns = textColumns(corner)
	firstWidth, otherWidths := width(corner), 0
	for _, class := range e.GetClasses() {
		firstWidth = max(firstWidth, width(shortLabel(class.GetLabel())))
	}
	for answer, given := range answers(e) {
		title := shortLabel(e.GetClasses()[answer].GetLabel())
		g.Columns = append(g.Columns, numberColumns(title)...)
		otherWidths += gap + max(width(title), len(strconv.FormatInt(given, 10)))
	}
	if firstWidth+otherWidths > terminalWidth {
		return grid{}, false
	}
	for _, class := range e.GetClasses() {
		cells := []string{shortLabel(class.GetLabel())}
		for _, rows := range class.GetPredicted() {
			if rows == 0 {
				cells = append(cells, ".")
			} else {
				cells = append(cells, strconv.FormatInt(rows, 10))
			}
		}
		g.add(cells...)
	}
	return g, true
}

// confusion is a cell of the confusion matrix.
type confusion struct {
	truth, answer int
	rows          int64
}

// mistakes returns the cells off the diagonal that have rows, the largest first.
func mistakes(e *modelv1.Evaluation) []confusion {
	var cells []confusion
	for truth, class := range e.GetClasses() {
		for answer, rows := range class.GetPredicted() {
			if rows > 0 && answer != truth {
				cells = append(cells, confusion{truth, answer, rows})
			}
		}
	}
	slices.SortStableFunc(cells, func(a, b confusion) int { return cmp.Compare(b.rows, a.rows) })
	return cells
}

func worstConfusions(e *modelv1.Evaluation) grid {
	g := grid{Columns: append(textColumns("most confused", "taken for"), numberColumns("rows")...)}
	classes, cells := e.GetClasses(), mistakes(e)
	for _, cell := range cells[:min(len(cells), worstShown)] {
		g.add(shortLabel(classes[cell.truth].GetLabel()), shortLabel(classes[cell.answer].GetLabel()), humanize.Comma(cell.rows))
	}
	return g
}

// matrix is the confusion matrix as the page draws it.
type matrix struct {
	Size    string // the style: "roomy", "tight", or "pixels", which shows no text
	Cell    int    // the side of one of those pixels
	Upright bool   // the column labels are too long to lie flat
	Labels  []string
	Rows    []shadedRow
}

// shadedRow is a row of the confusion matrix or of the tuning heat map.
type shadedRow struct {
	Label string
	Cells []shadedCell
}

// shadedCell is empty where it has no Text.
type shadedCell struct {
	Text, Hint, Class string
	Shade             float64 // from 0 to 1
}

// newMatrix shades a right answer by its class's recall. It shades a mistake
// against the largest one, since next to the diagonal all would look blank.
func newMatrix(e *modelv1.Evaluation) matrix {
	classes := modelClasses(e)
	m := matrix{Size: "roomy"}
	switch {
	case len(classes) > 48:
		m.Size, m.Cell = "pixels", max(720/len(classes), 2)
	case len(classes) > 8:
		m.Size = "tight"
	}
	for _, class := range classes {
		label := shortLabel(class.GetLabel())
		m.Labels = append(m.Labels, label)
		m.Upright = m.Upright || m.Size == "tight" && width(label) > 3
	}
	for _, class := range e.GetClasses() {
		m.Rows = append(m.Rows, shadedRow{shortLabel(class.GetLabel()), make([]shadedCell, len(classes))})
	}
	fill := func(c confusion, class string, shade float64) {
		row := m.Rows[c.truth]
		hint := fmt.Sprintf("%s taken for %s: %s", row.Label, m.Labels[c.answer], counted(c.rows, "row"))
		row.Cells[c.answer] = shadedCell{humanize.Comma(c.rows), hint, class, shade}
	}
	for i, class := range classes {
		if rows := class.GetPredicted()[i]; rows > 0 {
			fill(confusion{i, i, rows}, "right", class.GetRecall())
		}
	}
	wrong := mistakes(e)
	for _, cell := range wrong {
		fill(cell, "wrong", math.Sqrt(ratio(cell.rows, wrong[0].rows)))
	}
	return m
}
