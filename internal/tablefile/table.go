package tablefile

import (
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/svmtree/svmtree/internal/table"
)

// tableReader turns the records of any source into rows.
type tableReader struct {
	*head
	*layout
	source   source
	notation notation
	columns  []column // one for each of the file's
	// targets gives each column's place in a row if it is a numeric feature and
	// nothing else, and otherwise none.
	targets []int
	every   []int // 0, 1, 2, … for each column
	pending []int // the columns of the current row that are yet to be read
	record  record
	queue   []*record         // sampled rows that are yet to be read
	labels  map[string]string // of the current batch, so that each is allocated once

	numbersMayBeMissing bool // as with --missing -999
}

func newTableReader(from origin, s source, o *Options) (*tableReader, error) {
	h, err := readHead(from, s, o)
	if err != nil {
		return nil, err
	}
	if o.Decimal == "," && h.delimiter == 0 {
		return nil, h.errorf("--decimal , applies only to delimited text, and this is %s", h.format)
	}
	l, err := h.layout()
	if err != nil {
		return nil, err
	}
	t := &tableReader{head: h, layout: l, source: s, queue: h.sample, notation: newNotation(o, h.delimiter)}
	t.numbersMayBeMissing = slices.ContainsFunc(o.Missing, looksNumeric)
	t.planColumns()
	var numeric []int
	for j, c := range t.columns {
		if c.kind == numberColumn {
			numeric = append(numeric, j)
		}
	}
	if r, j := t.notation.learn(h.sample, numeric); r != nil {
		return nil, t.cellError(r, j, faultSeparator)
	}
	return t, nil
}

func (t *tableReader) planColumns() {
	t.columns = slices.Repeat([]column{{target: none}}, len(t.names))
	for target, j := range t.features {
		t.columns[j] = t.planFeature(target, j)
	}
	for j, c := range t.columns {
		if c.kind != numberColumn || t.numbersMayBeMissing || slices.Contains(t.keep, j) {
			c.target = none
		}
		t.every, t.targets = append(t.every, j), append(t.targets, c.target)
	}
}

func (t *tableReader) start(b *Batch) {
	width := len(t.features)
	rows := min(t.options.BatchRows, t.options.BatchBytes/(8*width)+1, defaultBatchRows)
	b.Values, b.Lines = make([]float64, 0, rows*width), make([]int, 0, rows)
	b.Columns, b.Kept = make([]table.Column, width), make([][]string, len(t.keep))
	for target, j := range t.features {
		c := &t.columns[j]
		b.Columns[target] = table.Column{Name: c.name, Text: c.kind == textColumn}
		c.categories = table.Dictionary{}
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
	for _, j := range pending {
		if err := t.readCell(b, r, j, row); err != nil {
			return err
		}
	}
	b.Values, b.Lines = values, append(b.Lines, r.line)
	b.Rows++
	b.size += 8 * width
	return nil
}

// nextRecord returns the next row that is not blank, and those of its columns
// that it has not already read into row.
func (t *tableReader) nextRecord(row []float64) (r *record, pending []int, err error) {
	if len(t.queue) > 0 {
		r, t.queue = t.queue[0], t.queue[1:]
		return r, t.every, t.fitWidth(r)
	}
	for r = &t.record; ; {
		if err := t.source.next(r); err != nil {
			return nil, nil, err
		}
		if r.unsplit != nil {
			r.cells = slices.Grow(r.cells, len(t.targets))[:len(t.targets)]
			var ok bool
			t.pending, ok = splitNumbers(r, t.notation.point, t.targets, row, t.pending[:0])
			if ok && (len(t.pending) < len(t.targets) || r.filled() > 0) {
				return r, t.pending, nil
			}
			r.split()
		}
		if r.filled() > 0 {
			return r, t.every, t.fitWidth(r)
		}
	}
}

func (t *tableReader) fitWidth(r *record) error {
	width, n := len(t.columns), len(r.cells)
	switch {
	case n > width && r.filled() > width:
		return t.errorAt(r.line, "the row has %d cells, but the table has %s; quote text that holds the delimiter%s",
			r.filled(), english.Plural(width, "column", ""), t.startHint(r))
	case n < width && !t.ragged:
		return t.errorAt(r.line, "the row has %s, but the table has %d columns; if it is not data, use --skip-lines %d",
			english.Plural(n, "cell", ""), width, r.line)
	case n < width:
		r.cells = append(r.cells, make([]cell, width-n)...)
	}
	return nil
}
