package tablefile

import (
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/table/notation"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// tableReader turns the records of any source into rows.
type tableReader struct {
	*head
	*layout
	source  source
	plan    *plan
	faults  *faults
	columns []column // one for each of the file's

	evidence notation.Evidence
	style    notation.Style
	point    byte // style's decimal mark, or undecided

	missing             []string
	numbersMayBeMissing bool // as when -999 is

	// targets gives each column's place in a row if it is a numeric feature and
	// nothing else, and otherwise none.
	targets []int
	absent  []int // the places of the features that the model does not use
	every   []int // 0, 1, 2, … for each column
	pending []int // the columns of the current row that are yet to be read
	record  record
	queue   []*record         // rows that were read ahead, as the sample was
	labels  map[string]string // of the current batch, so that each is allocated once
}

// column is the state of one of a file's columns.
type column struct {
	*feature     // nil for any other column
	target   int // its place among the features
	// Of the current batch.
	categories table.Dictionary
	values     int // among those categories, the numbers and dates
}

func newTableReader(h *head, s source, p *plan, f *faults) (*tableReader, error) {
	l, err := h.layout()
	if err != nil {
		return nil, err
	}
	t := &tableReader{head: h, layout: l, source: s, plan: p, faults: f, queue: h.sample, missing: h.options.missingWords()}
	t.numbersMayBeMissing = slices.ContainsFunc(t.missing, isValue)
	if p.training {
		if err := t.checkNames(); err != nil {
			return nil, err
		}
	}
	first := p.features == nil
	switch {
	case first && p.training:
		p.followFile(h, l)
	case first:
		p.followModel(h.options.Model)
	}
	t.placeFeatures()
	t.chooseStyle(first)
	for j, c := range t.columns {
		if c.feature == nil || c.Kind != notation.Number || t.numbersMayBeMissing || t.needsUnit(c.feature) || slices.Contains(t.keep, j) {
			c.target = none
		}
		t.every, t.targets = append(t.every, j), append(t.targets, c.target)
	}
	return t, nil
}

// checkNames makes sure that training files name each column once, and that a
// later one has no more than the first.
func (t *tableReader) checkNames() error {
	used := append([]int{t.label}, t.features...)
	if t.index > 0 {
		taken := t.namesAmong(used)
		for _, j := range t.unclaimed(t.layout) {
			if taken[j] == "" {
				return t.errorf("column %.80q is not in the first file: leave it out with %v", t.names[j], optionIgnore)
			}
		}
		return nil
	}
	seen := map[string]int{}
	for _, j := range used {
		if earlier, twice := seen[t.names[j]]; twice {
			err := t.errorf("columns %d and %d are both named %.80q: rename one, or leave it out with %v and its number",
				min(earlier, j)+1, max(earlier, j)+1, t.names[j], optionIgnore)
			_ = t.faults.add(fault{cause: twinName, column: strconv.Itoa(j + 1), first: err}, span{}, "")
		} else {
			seen[t.names[j]] = j
		}
	}
	return nil
}

func (t *tableReader) placeFeatures() {
	t.columns = make([]column, len(t.names))
	for target, j := range t.features {
		if f := &t.plan.features[target]; f.unused {
			t.absent = append(t.absent, target)
		} else {
			t.columns[j] = column{feature: f, target: target}
		}
	}
}

// chooseStyle surveys the sample, unless the whole file has been.
func (t *tableReader) chooseStyle(makePlan bool) {
	p, clues := t.plan, t.plan.clues
	if t.index < len(clues) {
		clues = clues[t.index:]
	} else {
		s := p.newSurvey()
		t.surveySample(s)
		if clues = s.clues; makePlan {
			p.adopt(s)
			p.final = t.whole && p.inputs == 1
		}
	}
	t.evidence = p.evidence(clues[0], t.delimiter)
	t.evidence.Earlier = p.earlierStyle(t.options.Model, t.delimiter)
	t.setStyle(t.evidence.Style(table.StyleOf(t.options.Decimal, t.options.DateOrder)))
}

func (t *tableReader) setStyle(style notation.Style) {
	t.style, t.point = style, [...]byte{undecided, '.', ','}[style.Decimal]
}

func (t *tableReader) surveySample(s *survey) {
	s.clues, s.delimiters = append(s.clues, make([]notation.Clues, len(t.features))), append(s.delimiters, t.delimiter)
	for _, r := range t.sample {
		t.surveyRow(s, r)
	}
}

// surveyAll reads to the end, or to an error, which the next pass reports.
func (t *tableReader) surveyAll(s *survey) {
	t.surveySample(s)
	for r := &t.record; t.source.next(r) == nil; {
		if r.split(); !t.repeatsHeader(r) {
			t.surveyRow(s, r)
		}
	}
}

func (t *tableReader) surveyRow(s *survey, r *record) {
	if !t.fits(r) {
		return
	}
	clues := s.clues[len(s.clues)-1]
	for j := range min(len(r.cells), len(t.columns)) {
		c, cell := &t.columns[j], &r.cells[j]
		if c.feature == nil || cell.kind >= nullCell || (!t.plan.training && c.Kind == notation.Word) {
			continue
		}
		v, text := cell.value(), ""
		if v.Kind == notation.Word || t.numbersMayBeMissing {
			if text = string(cell.bytes()); t.isMissing(text) || infinite.MatchString(text) {
				continue
			}
		}
		if c.stated == modelv1.ColumnKind_COLUMN_KIND_DATE {
			v = v.AsDate()
		}
		if clues[c.target].Add(v); t.plan.training {
			s.tallies[c.target].Add(v, text, 1)
		}
	}
}

func (t *tableReader) start(b *Batch) {
	width := len(t.features)
	rows := min(t.options.BatchRows, t.options.BatchBytes/(8*width)+1, defaultBatchRows)
	b.Values, b.Lines = make([]float64, 0, rows*width), make([]int, 0, rows)
	b.Columns, b.Kept = make([]table.Column, width), make([][]string, len(t.keep))
	for target := range b.Columns {
		b.Columns[target] = t.plan.features[target].column()
	}
	for j := range t.columns {
		t.columns[j].categories, t.columns[j].values = table.Dictionary{}, 0
	}
	if t.label != none {
		b.LabelColumn, b.Labels, t.labels = t.names[t.label], make([]string, 0, rows), map[string]string{}
	}
}

func (t *tableReader) readRow(b *Batch) error {
	width := len(t.features)
	values := slices.Grow(b.Values, width)[:len(b.Values)+width]
	row := values[len(b.Values):]
	r, pending, err := t.nextRecord(row)
	if err != nil {
		return err
	}
	var wrong []cellFault
	for _, j := range pending {
		if cause := t.readCell(b, r, j, row); cause != nil {
			wrong = append(wrong, cellFault{j, cause})
		}
	}
	if wrong != nil {
		return t.addFaults(r, wrong)
	}
	for _, target := range t.absent {
		row[target] = math.NaN()
	}
	b.Values, b.Lines = values, append(b.Lines, t.tag(r.line))
	b.Rows++
	b.size += 8 * width
	if len(t.faults.list) > 0 { // in the header, or in an earlier row
		return errFaulty
	}
	return nil
}

// nextRecord returns the next row of data, and those of its columns that it has
// not already read into row.
func (t *tableReader) nextRecord(row []float64) (r *record, pending []int, err error) {
	if len(t.queue) > 0 {
		return t.nextQueued()
	}
	for r = &t.record; ; {
		if err := t.source.next(r); err != nil {
			return nil, nil, err
		}
		if r.block != nil {
			r.cells = slices.Grow(r.cells, len(t.targets))[:len(t.targets)]
			t.pending = r.block.splitNumbers(r.cells, t.targets, row, t.pending[:0])
			return r, t.pending, nil
		}
		if r.unsplit != nil {
			r.cells = slices.Grow(r.cells, len(t.targets))[:len(t.targets)]
			var ok bool
			t.pending, ok = splitNumbers(r, t.point, t.targets, row, t.pending[:0])
			if ok && (len(t.pending) < len(t.targets) || (r.filled() > 0 && !t.repeatsHeader(r))) {
				return r, t.pending, nil
			}
		}
		err := r.skipBlank(t.source)
		if t.emptyIsRow {
			r.bareAbove += r.emptyAbove
		}
		switch {
		case err != nil:
			return nil, nil, err
		case t.repeatsHeader(r):
		case r.bareAbove > 0:
			t.queue = []*record{r}
			return t.nextQueued()
		default:
			return r, t.every, t.fitWidth(r)
		}
	}
}

// nextQueued takes bare separators above a row to classify for a row of gaps,
// since to skip them would shift the later answers.
func (t *tableReader) nextQueued() (r *record, pending []int, err error) {
	if r = t.queue[0]; r.bareAbove > 0 && t.options.classifies() {
		gaps := &record{line: r.line - r.bareAbove, cells: make([]cell, len(t.columns))}
		r.bareAbove--
		return gaps, t.every, nil
	}
	t.queue = t.queue[1:]
	return r, t.every, t.fitWidth(r)
}

func (t *tableReader) fits(r *record) bool {
	return r.filled() <= len(t.columns) && (t.ragged || len(r.cells) >= len(t.columns))
}

func (t *tableReader) fitWidth(r *record) error {
	width, n := len(t.columns), len(r.cells)
	switch {
	case t.fits(r):
		r.cells = append(r.cells, make([]cell, max(0, width-n))...)
		return nil
	case n > width:
		return t.addRowFault(r, longRow, "the row has %d cells, but the table has %s; quote text that holds the delimiter",
			r.filled(), english.Plural(width, "column", ""))
	}
	return t.addRowFault(r, shortRow, "the row has %s, but the table has %d columns; if it is not data, use %v %d",
		english.Plural(n, "cell", ""), width, optionSkipLines, r.line)
}
