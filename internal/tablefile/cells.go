package tablefile

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/svmtree/svmtree/internal/table/notation"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// readCell returns what is wrong with the cell, if anything is.
func (t *tableReader) readCell(b *Batch, r *record, j int, row []float64) (wrong *cause) {
	c, value := &t.columns[j], &r.cells[j]
	switch {
	case value.kind > nullCell && (c.feature != nil || j == t.label || j == t.weight):
		wrong = map[cellKind]*cause{opaqueCell: opaque, oddListCell: oddList, unstoredCell: unstored}[value.kind]
	case j == t.label:
		wrong = t.readLabel(b, value.bytes())
	case j == t.weight:
		wrong = t.readWeight(b, value)
	case c.feature == nil:
	case c.Kind == notation.Word:
		row[c.target], wrong = t.readCategory(b, c, value)
	default:
		row[c.target], wrong = t.readValue(c.feature, value)
	}
	for k, kept := range t.keep {
		if kept == j {
			text := r.text(j)
			b.Kept[k], b.size = append(b.Kept[k], text), b.size+len(text)
			if !utf8.ValidString(text) {
				wrong = notUTF8
			}
		}
	}
	return wrong
}

// isMissing also notes the word, as a remedy that names others must keep it.
func (t *tableReader) isMissing(text string) bool {
	if text == "" {
		return true
	}
	k := slices.Index(t.missing, text)
	if k >= 0 && !slices.Contains(t.faults.missingSeen, text) {
		t.faults.missingSeen = append(t.faults.missingSeen, t.missing[k])
	}
	return k >= 0
}

// readValue reads a number or a date.
func (t *tableReader) readValue(f *feature, c *cell) (float64, *cause) {
	if c.kind == textCell && f.Kind == notation.Number && !t.numbersMayBeMissing && f.declared != stringColumn && !t.needsUnit(f) {
		if value, ok := parsePlain(c.text, t.point); ok {
			return value, nil
		}
	}
	if c.kind == nullCell || c.blank() {
		return math.NaN(), nil
	}
	v := c.value()
	if f.Kind == notation.Date {
		v = v.AsDate()
	}
	if style := t.evidence.Learn(t.style, v); style != t.style && v.Kind == f.Kind {
		t.setStyle(style)
	}
	value, readable := v.In(t.style)
	if readable && t.belongs(f, v, c) && !math.IsInf(value, 0) && !t.numbersMayBeMissing && !t.mayCountDays(f, v, value) {
		return value, nil
	}
	switch text := string(c.bytes()); {
	case t.isMissing(text) || text == f.Gap:
		return math.NaN(), nil
	case math.IsInf(value, 0) || infinite.MatchString(text):
		return 0, notFinite
	case !utf8.ValidString(text):
		return 0, notUTF8
	case !t.belongs(f, v, c):
		return 0, strayCause(f.Column, v)
	case t.mayCountDays(f, v, value):
		return 0, bareDays
	case !readable:
		return 0, styleCause(v)
	}
	return value, nil
}

// needsUnit reports whether a bare number is out of place, as 2 is after 5more.
func (t *tableReader) needsUnit(f *feature) bool { return f.Unit != "" && t.options.Model == nil }

// mayCountDays finds a duration as pandas saves it in a workbook: in days, with
// nothing to show that it is a time.
func (t *tableReader) mayCountDays(f *feature, v notation.Value, value float64) bool {
	return f.Unit == notation.Clock && v.Unit == "" && value != 0 && t.format == formatXLSX
}

// belongs reports whether a value is of a feature's kind and unit.
func (t *tableReader) belongs(f *feature, v notation.Value, c *cell) bool {
	switch {
	case c.kind == dateCell && f.Kind == notation.Number: // in seconds, if a number is wanted
		return t.options.Model != nil || f.stated == modelv1.ColumnKind_COLUMN_KIND_NUMBER
	case t.options.Model == nil:
		return f.Holds(v) && (f.Values > 0 || f.declared != stringColumn || f.stated != modelv1.ColumnKind_COLUMN_KIND_UNSPECIFIED)
	case v.Unit == notation.Percent && f.Unit == "": // which a workbook only shows
		return f.Kind == notation.Number && t.options.Model.GetReading().GetFormat() == formatXLSX
	}
	return f.Accepts(v)
}

func (t *tableReader) readCategory(b *Batch, c *column, value *cell) (float64, *cause) {
	text := value.bytes()
	if code, ok := c.categories.Find(text); ok {
		return float64(code), nil
	}
	word := string(text)
	switch {
	case word == "", c.declared != categoryColumn && t.isMissing(word) && !slices.Contains(c.known, word):
		return math.NaN(), nil
	case !utf8.ValidString(word):
		return 0, notUTF8
	case t.outgrowsText(c, value):
		return 0, lateValues
	}
	code := c.categories.Add(word)
	b.Columns[c.target].Categories = c.categories.Words
	b.size += len(word) + 4
	return float64(code), nil
}

// outgrowsText counts a category that is new to the batch. It reports whether a
// column that the sample took for text has since turned to numbers or dates.
func (t *tableReader) outgrowsText(c *column, value *cell) bool {
	const enoughValues = 20
	if !t.plan.training || t.plan.final || c.Values+c.Others == 0 || (c.declared == stringColumn && c.Plain) {
		return false
	}
	if value.value().Kind != notation.Word {
		c.values++
	}
	return c.values > enoughValues && c.values > 10*(len(c.categories.Words)+1-c.values)
}

var commaDecimal = regexp.MustCompile(`^[-+]?\d+,\d+$`)

func (t *tableReader) readLabel(b *Batch, text []byte) *cause {
	label, ok := t.labels[string(text)]
	if !ok {
		switch label = string(text); {
		case label == "":
			return noLabel
		case t.declared[t.label] != categoryColumn && t.isMissing(label) && (t.plan.training || !slices.Contains(t.options.Model.GetClasses(), label)):
			return missingLabel
		case !utf8.ValidString(label):
			return notUTF8
		case (t.point == ',' || t.delimiter == ';') && commaDecimal.MatchString(label): // as other files would write it
			label = strings.Replace(label, ",", ".", 1)
		}
		t.labels[string(text)] = label
	}
	b.Labels, b.size = append(b.Labels, label), b.size+len(label)+4
	return nil
}

var weights = feature{Verdict: notation.Verdict{Column: notation.Column{Kind: notation.Number}}}

func (t *tableReader) readWeight(b *Batch, c *cell) *cause {
	weight, wrong := t.readValue(&weights, c)
	b.Weights, b.size = append(b.Weights, weight), b.size+8
	switch {
	case math.IsNaN(weight):
		return noWeight
	case wrong != nil && wrong.remedy == takeAsMissing:
		return badWeight
	}
	return wrong
}
