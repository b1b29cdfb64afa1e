package tablefile

import (
	"fmt"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/table/notation"
)

// cause is a kind of fault. That of a cell follows the cell's text in a message.
type cause struct {
	error
	remedy remedyKind
}

type remedyKind uint8

const (
	skipLines remedyKind = iota
	takeAsMissing
	readAsText
	ignoreColumn
	nameEncoding
	nameDecimal
	nameDateOrder
)

func because(remedy remedyKind, format string, options ...any) *cause {
	return &cause{problem.Invalid.Errorf(format, options...), remedy}
}

var (
	notNumber  = because(takeAsMissing, "is not a number: correct it, or name it as a gap with %v", optionMissing)
	notDate    = because(takeAsMissing, "is not a date: correct it, or name it as a gap with %v", optionMissing)
	otherUnit  = because(takeAsMissing, "has another unit than the column has, here or in training: correct it, or name it as a gap with %v", optionMissing)
	notFinite  = because(takeAsMissing, "is infinite: correct it, or name it as a gap with %v", optionMissing)
	lateValues = because(readAsText, "is one of many numbers or dates in a column that began with text: correct that, or use %v", optionText)
	notUTF8    = because(nameEncoding, "is not UTF-8: save the file as UTF-8, or name its encoding with %v, such as windows-1252", optionEncoding)

	unclearMark  = because(nameDecimal, `has a thousands separator or an unclear decimal mark: name the decimal mark with %[1]v "." or %[1]v ","`, optionDecimal)
	otherMark    = because(takeAsMissing, "is not a number with the decimal mark of the rest of the file: correct it, or see %v", optionDecimal)
	unclearOrder = because(nameDateOrder, "could have the day or the month first, and no other date shows which: say with %[1]v dmy or %[1]v mdy", optionDateOrder)
	otherOrder   = because(takeAsMissing, "is not a date with day and month in the order of the rest of the file: correct it, or see %v", optionDateOrder)

	opaque   = because(ignoreColumn, "holds a map, an object or a list of other than numbers: leave the column out with %v", optionIgnore)
	oddList  = because(ignoreColumn, "holds a list that is not as long as the first, or not of numbers: leave the column out with %v", optionIgnore)
	bareDays = because(ignoreColumn, "is a bare number in a column of times: if it counts days, give the column the format [h]:mm:ss, and if seconds, save the sheet as CSV")
	unstored = because(ignoreColumn, "is a formula with no stored value: open the workbook in a spreadsheet program and save it, or leave the column out with %v", optionIgnore)

	noLabel      = because(skipLines, "is a missing label")
	missingLabel = because(skipLines, "is a missing label; if it is a class, list the words that do mean missing with %v", optionMissing)
	noWeight     = because(skipLines, "is a missing weight")
	badWeight    = because(skipLines, "is not a number, as a weight must be")

	// These have messages of their own.
	longRow, shortRow, notData, badLine = &cause{remedy: skipLines}, &cause{remedy: skipLines}, &cause{remedy: skipLines}, &cause{remedy: skipLines}
	twinName                            = &cause{remedy: ignoreColumn}
)

func strayCause(c notation.Column, v notation.Value) *cause {
	switch {
	case c.Kind == notation.Date:
		return notDate
	case v.Kind == notation.Number && (c.Unit != "" || v.Unit == notation.Percent || notation.IsCurrency(v.Unit)):
		return otherUnit
	}
	return notNumber
}

func styleCause(v notation.Value) *cause {
	switch {
	case v.Kind == notation.Date && v.Ambiguous():
		return unclearOrder
	case v.Kind == notation.Date:
		return otherOrder
	case v.Ambiguous():
		return unclearMark
	}
	return otherMark
}

type cellFault struct {
	column int
	cause  *cause
}

// addFaults notes what is wrong with a row's cells. Words in most of the numeric
// columns, or all that the first row has there, make it a row that is not data.
func (t *tableReader) addFaults(r *record, wrong []cellFault) error {
	first := r == t.sample[0]
	var words, numeric, filled int
	var cell string
	for _, w := range wrong {
		if w.cause == notNumber || w.cause == notDate {
			words, cell = words+1, t.describeCell(r, w.column)
		}
	}
	for j, c := range t.columns {
		if c.feature != nil && c.Kind != notation.Word {
			if numeric++; first && !t.options.isMissing(r.text(j)) {
				filled++
			}
		}
	}
	switch {
	case first && words > 1 && !t.headed:
		return t.addRowFault(r, notData, "the row has text where numbers belong, such as %s; if it is the header, use %v yes", cell, optionHeader)
	case first && words > 0 && words == filled && t.header != nil && (numeric > 1 || wrong[len(wrong)-1].cause == noLabel):
		return t.addRowFault(r, notData, "this looks like a row of units or a second header row: leave it out with %[1]v %[2]d, or the one above with %[1]v %[3]d",
			optionSkipLines, r.line, t.header.line)
	case words > 2 && 2*words > numeric:
		return t.addRowFault(r, notData, "the row has text in %d columns of numbers, such as %s; if it is not data, use %v %d", words, cell, optionSkipLines, r.line)
	}
	for _, w := range wrong {
		f := fault{cause: w.cause, column: t.listName(w.column)}
		if !t.faults.has(f) {
			f.first = t.cellError(r, w)
		}
		_ = t.faults.add(f, t.span(r), r.text(w.column))
	}
	return errFaulty
}

func (t *tableReader) addRowFault(r *record, c *cause, format string, args ...any) error {
	f := fault{cause: c}
	if !t.faults.has(f) {
		f.first = t.errorAt(r.line, format, args...)
	}
	return t.faults.add(f, t.span(r), "")
}

func (t *tableReader) span(r *record) span { return span{t.tag(r.line), r.moreLines} }

func (t *tableReader) describeCell(r *record, j int) string {
	switch text := r.text(j); {
	case r.cells[j].kind > nullCell:
		return "the cell"
	case text != "":
		return fmt.Sprintf("%.40q", text)
	}
	return "the empty cell"
}

func (t *tableReader) cellError(r *record, w cellFault) error {
	j := w.column
	column := table.PositionName(j)
	if t.names[j] != column {
		column += fmt.Sprintf(" (%.80q)", t.listName(j))
	}
	err := fmt.Errorf("%s, %s: %s %w", t.place(r.line), column, t.describeCell(r, j), w.cause.error)
	switch {
	case j == t.label && t.labelAssumed:
		return problem.Invalid.Errorf("%w; the labels were taken from the last column, so name any other with %v", err, optionLabel)
	case t.plan.training && (w.cause == notNumber || w.cause == notDate || w.cause == otherUnit):
		return problem.Invalid.Errorf("%w, or read the column as categories with %v", err, optionText)
	}
	return err
}
