package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table/notation"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// How options and a Reading spell each notation.Way.
var (
	DecimalMarks = []string{notation.Point: ".", notation.Comma: ","}
	DateOrders   = []string{notation.MonthFirst: "mdy", notation.DayFirst: "dmy"}
)

// MissingWords mean a missing value, unless others are given.
var MissingWords = []string{"NA", "N/A", "n/a", "NaN", "nan", "NAN", "NaT", "?", "#N/A", "<NA>", "null", "NULL"}

// StyleOf returns the style with a decimal mark and a date order, either of which may be empty.
func StyleOf(decimal, dateOrder string) notation.Style {
	return notation.Style{
		Decimal: notation.Way(max(0, slices.Index(DecimalMarks, decimal))),
		Order:   notation.Way(max(0, slices.Index(DateOrders, dateOrder))),
	}
}

// CellReader returns a function that reads text in a column of numbers or dates
// as it was read in training. A missing value is NaN. The reading may be nil,
// and a column with no name goes by its PositionName.
func CellReader(r *modelv1.Reading, name string, isDate bool) func(text string) (float64, bool) {
	column, missing := notation.Column{Kind: notation.Number}, missingWords(r)
	if isDate {
		column.Kind = notation.Date
	}
	for _, c := range r.GetColumns() {
		if c.GetName() == name {
			column.Unit, column.Gap = c.GetUnit(), c.GetGap()
		}
	}
	evidence := notation.Evidence{Earlier: StyleOf(r.GetDecimal(), r.GetDateOrder())}
	return func(text string) (float64, bool) {
		if text = Normalise(text); text == "" || text == column.Gap || slices.Contains(missing, text) {
			return math.NaN(), true
		}
		v := notation.Parse(text)
		if isDate {
			v = v.AsDate()
		}
		// A date that cannot be in the known order puts its neighbours in doubt.
		value, ok := v.In(evidence.Learn(notation.Style{Order: evidence.Earlier.Order}, v))
		return value, ok && column.Accepts(v) && !math.IsInf(value, 0)
	}
}

// IsMissing reports whether a reading takes text for a missing value.
func IsMissing(r *modelv1.Reading, text string) bool {
	return slices.Contains(missingWords(r), Normalise(text))
}

func missingWords(r *modelv1.Reading) []string {
	if len(r.GetMissing()) > 0 {
		return r.GetMissing()
	}
	return MissingWords
}

// Record notes in r how a column is read, with a finding if it could have been
// read otherwise.
func Record(r *modelv1.Reading, name string, v notation.Verdict) {
	if v.Unit != "" || v.Gap != "" {
		r.Columns = append(r.Columns, &modelv1.ColumnReading{Name: name, Unit: v.Unit, Gap: v.Gap})
	}
	find := func(kind, option, format string, args ...any) {
		message := fmt.Sprintf("%v ", DescribeColumn(0, name)) + fmt.Sprintf(format, args...)
		r.Findings = append(r.Findings, &modelv1.Finding{Kind: kind, Column: name, Option: option, Message: message})
	}
	switch {
	case v.Kind == notation.Date:
		find("date", "text", "holds dates, and is read as points in time")
	case v.Unit == notation.Clock:
		find("unit", "text", "holds times, and is read as seconds")
	case v.Unit == notation.Percent:
		find("unit", "text", "holds percentages, and is read as numbers: 50%% is 0.5")
	case v.Unit != "":
		find("unit", "text", "holds amounts in %q, and is read as numbers", v.Unit)
	case v.Kind == notation.Word && v.Values > 0 && v.Others == 0:
		find("numbers_as_text", "number", "holds numbers that are stored as text, and is read as categories")
	case v.Kind == notation.Word && v.Values > v.Others/3:
		find("mixed", "number", "mixes numbers or dates with other text, and is read as categories")
	}
	if v.Gap != "" {
		find("gap_word", "text", "has %.40q among its values, which is read as a missing value", v.Gap)
	}
}

// ReadStrings returns the table with each text column of dates or amounts read
// as it would be in a file. Plain numbers that were sent as text stay text, unless
// they spell out gaps, which is why a reader such as pandas leaves them unread.
// The table must be valid, and is not changed.
func (t *Table) ReadStrings() (*Table, error) {
	if t.Reading.GetFormat() != "" {
		return t, nil
	}
	reading := cmp.Or(proto.CloneOf(t.Reading), &modelv1.Reading{})
	var evidence notation.Evidence
	var found []int
	dates := map[int]bool{}
	spellsGap := func(text string) bool {
		return text != "" && (Normalise(text) == "" || slices.Contains(missingWords(t.Reading), Normalise(text)))
	}
	for j, column := range t.Columns {
		if !column.Text || column.Kind == modelv1.ColumnKind_COLUMN_KIND_CATEGORY || column.Kind == modelv1.ColumnKind_COLUMN_KIND_WORDS {
			continue
		}
		verdict, clues := t.judgeStrings(j)
		meantAsText := verdict.Plain && verdict.Gap == "" && !slices.ContainsFunc(column.Categories, spellsGap)
		if column.Stated || (verdict.Kind != notation.Word && verdict.Others == 0 && verdict.Values > 0 && !meantAsText) {
			found, dates[j] = append(found, j), verdict.Kind == notation.Date
			evidence.Add(verdict.Kind, &clues)
			Record(reading, cmp.Or(Normalise(column.Name), PositionName(j)), verdict)
		}
	}
	if found == nil {
		return t, nil
	}
	style := evidence.Style(StyleOf(reading.GetDecimal(), reading.GetDateOrder()))
	reading.Decimal, reading.DateOrder = DecimalMarks[style.Decimal], DateOrders[style.Order]
	read := *t
	read.Columns, read.Values, read.Reading = slices.Clone(t.Columns), slices.Clone(t.Values), reading
	for _, j := range found {
		if err := read.parseColumn(j, dates[j]); err != nil {
			return nil, err
		}
	}
	return &read, nil
}

func (t *Table) judgeStrings(j int) (notation.Verdict, notation.Clues) {
	column := t.Columns[j]
	uses := make([]int, len(column.Categories))
	for i := range t.Rows {
		if cell := t.Row(i)[j]; !math.IsNaN(cell) {
			uses[int(cell)]++
		}
	}
	var tally notation.Tally
	var clues notation.Clues
	for k, text := range column.Categories {
		if text = Normalise(text); uses[k] > 0 && text != "" && !slices.Contains(missingWords(t.Reading), text) {
			v := notation.Parse(text)
			tally.Add(v, text, uses[k])
			clues.Add(v)
		}
	}
	switch column.Kind {
	case modelv1.ColumnKind_COLUMN_KIND_DATE:
		return tally.DecideAs(notation.Date), clues
	case modelv1.ColumnKind_COLUMN_KIND_NUMBER:
		return tally.DecideAs(notation.Number), clues
	default:
		return tally.Decide(), clues
	}
}

// parseColumn replaces the cells of a text column with the values that they spell.
func (t *Table) parseColumn(j int, isDate bool) error {
	column := &t.Columns[j]
	read, categories := CellReader(t.Reading, cmp.Or(Normalise(column.Name), PositionName(j)), isDate), column.Categories
	column.Text, column.Categories = false, nil
	what, option := "a number, or its decimal mark is unclear", problem.Option("decimal")
	if isDate {
		column.Kind = modelv1.ColumnKind_COLUMN_KIND_DATE
		what, option = "a date, or its day and month cannot be told apart", "date_order"
	}
	for i := range t.Rows {
		cell, ok := &t.Row(i)[j], true
		if !math.IsNaN(*cell) {
			*cell, ok = read(categories[int(*cell)])
		}
		if !ok {
			return problem.Invalid.Errorf("%v, %v: the text is not %s; see %v", problem.Row(i), problem.Column{Index: j, Name: column.Name}, what, option)
		}
	}
	return nil
}
