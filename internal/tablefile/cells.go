package tablefile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// What can be wrong with a cell. Each follows the cell's text in a message.
const (
	faultEncoding  = "is not UTF-8: save the file as UTF-8, or name its encoding with --encoding, such as windows-1252"
	faultInfinite  = "is infinite"
	faultMissing   = "is a missing value: fill it in, or train with --impute mean or median"
	faultWord      = "is not a number"
	faultOpaque    = "stands for a list, an object or another kind of value that cannot be used: leave the column out with --ignore"
	faultSeparator = `has a thousands separator or an unclear decimal mark: name the decimal mark with --decimal "." or --decimal ","`
)

type columnKind int

const (
	otherColumn columnKind = iota // not a feature
	numberColumn
	textColumn
	emptyColumn // a feature that has had no value to tell its kind by
)

// column is the state of one of a file's columns.
type column struct {
	kind   columnKind
	target int // its place among the features, or none
	name   string

	categories table.Dictionary // of the current batch
	known      []string         // the model's categories
	// guessed marks a column that is text only by the look of its cells. It
	// stays so while it has shown more different words than numbers.
	guessed        bool
	words, numbers int
	first          string
}

func (t *tableReader) planFeature(target, j int) column {
	c := column{kind: numberColumn, target: target, name: t.names[j]}
	if t.options.Model != nil {
		feature := t.options.Model.GetFeatures()[target]
		if c.name, c.known = feature.GetName(), feature.GetCategories(); len(c.known) > 0 {
			c.kind = textColumn
		}
		return c
	}
	switch numbers, words := t.census(j); {
	case slices.Contains(t.text, j):
		c.kind = textColumn
	case words > numbers && !t.mostlyNumbers(j):
		c.kind, c.guessed, c.words = textColumn, true, words
	case numbers == 0:
		c.kind = emptyColumn
	}
	return c
}

func (t *tableReader) readCell(b *Batch, r *record, j int, row []float64) error {
	var fault string
	switch c, value := &t.columns[j], &r.cells[j]; {
	case value.kind == opaqueCell && (c.kind != otherColumn || j == t.label || j == t.weight):
		fault = faultOpaque
	case c.kind == numberColumn:
		row[c.target], fault = t.readNumber(value)
	case c.kind == textColumn:
		row[c.target], fault = t.readCategory(b, c, value.bytes())
	case c.kind == emptyColumn:
		row[c.target], fault = t.readFirstValue(b, c, value)
	case j == t.label:
		fault = t.readLabel(b, value.bytes())
	case j == t.weight:
		fault = t.readWeight(b, value)
	}
	for k, kept := range t.keep {
		if kept == j {
			text := r.text(j)
			b.Kept[k], b.size = append(b.Kept[k], text), b.size+len(text)
			if !utf8.ValidString(text) {
				fault = faultEncoding
			}
		}
	}
	if fault != "" {
		return t.cellError(r, j, fault)
	}
	return nil
}

func (t *tableReader) readNumber(c *cell) (value float64, fault string) {
	if t.numbersMayBeMissing && t.options.isMissing(string(c.bytes())) {
		return t.options.missing()
	}
	if c.kind == numberCell {
		if math.IsInf(c.number, 0) {
			return 0, faultInfinite
		}
		return c.number, ""
	}
	if value, ok := parsePlain(c.text, t.notation.point); ok {
		return value, ""
	}
	text := string(c.text)
	if t.options.isMissing(text) {
		return t.options.missing()
	}
	if value, ok := t.notation.parse(text); ok {
		return value, ""
	}
	switch {
	case isInfinite(text):
		return 0, faultInfinite
	case !utf8.ValidString(text):
		return 0, faultEncoding
	case t.delimiter != 0 && !t.notation.stated && strings.Trim(text, "-+0123456789.,") == "" && looksNumeric(text):
		return 0, faultSeparator
	case looksNumeric(text):
		return 0, "is not a number in a plain form, such as -1234.5"
	}
	return 0, faultWord
}

func (o *Options) missing() (value float64, fault string) {
	if o.AllowMissing {
		return math.NaN(), ""
	}
	return 0, faultMissing
}

func (t *tableReader) readCategory(b *Batch, c *column, text []byte) (value float64, fault string) {
	if code, ok := c.categories.Find(text); ok {
		return float64(code), ""
	}
	word := string(text)
	switch {
	case t.options.isMissing(word) && !slices.Contains(c.known, word):
		return t.options.missing()
	case !utf8.ValidString(word):
		return 0, faultEncoding
	case c.guessed && !c.staysText(word):
		return 0, fmt.Sprintf("is one of several numbers in a column that began with text, %.40q: correct that, or use --text", c.first)
	}
	code := c.categories.Add(word)
	b.Columns[c.target].Categories = c.categories.Words
	b.size += len(word) + 4
	return float64(code), ""
}

// staysText counts a word that is new to the batch. The counts start afresh
// with each batch, but for the most words that any has shown.
func (c *column) staysText(word string) bool {
	if len(c.categories.Words) == 0 {
		c.numbers, c.first = 0, cmp.Or(c.first, word)
	}
	if looksNumeric(word) {
		c.numbers++
	} else {
		c.words = max(c.words, len(c.categories.Words)+1-c.numbers)
	}
	return c.numbers <= c.words
}

// readFirstValue reads a column that has been empty so far.
func (t *tableReader) readFirstValue(b *Batch, c *column, value *cell) (float64, string) {
	switch text := string(value.bytes()); {
	case t.options.isMissing(text):
		return t.options.missing()
	case looksNumeric(text):
		c.kind = numberColumn
		return t.readNumber(value)
	}
	c.kind, c.guessed, b.Columns[c.target].Text = textColumn, true, true
	return t.readCategory(b, c, value.text)
}

func (t *tableReader) readLabel(b *Batch, text []byte) (fault string) {
	label, ok := t.labels[string(text)]
	if !ok {
		switch label = string(text); {
		case label == "":
			return "is a missing label"
		case t.options.isMissing(label) && !slices.Contains(t.options.Model.GetClasses(), label):
			return "is a missing label; if it is a class, list the words that do mean missing with --missing"
		case !utf8.ValidString(label):
			return faultEncoding
		}
		label = t.notation.label(label)
		t.labels[string(text)] = label
	}
	b.Labels, b.size = append(b.Labels, label), b.size+len(label)+4
	return ""
}

func (t *tableReader) readWeight(b *Batch, c *cell) (fault string) {
	weight, fault := t.readNumber(c)
	if fault == faultMissing || math.IsNaN(weight) {
		return "is a missing weight"
	}
	b.Weights, b.size = append(b.Weights, weight), b.size+8
	return fault
}

func (t *tableReader) cellError(r *record, j int, fault string) error {
	what := fmt.Sprintf("%.40q", r.text(j))
	if r.text(j) == "" {
		what = "the empty cell"
	}
	if fault == faultOpaque {
		what = "the cell"
	}
	column := table.PositionName(j)
	if t.names[j] != column {
		column += fmt.Sprintf(" (%.80q)", t.names[j])
	}
	hint := t.startHint(r)
	if hint == "" && strings.HasPrefix(fault, faultWord) && t.options.Model == nil && j != t.weight {
		hint = ": correct it, or read the column as categories with --text"
	}
	return problem.Invalid.Errorf("%s, %s: %s %s%s", t.Place(r.line), column, what, fault, hint)
}

// startHint suggests what else a faulty first row could be.
func (t *tableReader) startHint(r *record) string {
	if r != t.sample[0] || (t.headed && t.headerLine == 0) {
		return ""
	}
	var numbers, words int
	for _, text := range r.texts() {
		if looksNumeric(text) {
			numbers++
		} else if !t.options.isMissing(text) {
			words++
		}
	}
	switch {
	case words == 0:
		return ""
	case !t.headed && words > 1:
		return "; if this is the header, use --header yes"
	case numbers > 0 || !t.headed:
		return ""
	}
	return fmt.Sprintf("; if this is a row of units or a second header row, leave it out with --skip-lines %d, or the one above with --skip-lines %d",
		r.line, t.headerLine)
}
