package tablefile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// The sample from which a file's shape is learned.
const (
	sampleRows  = 1000
	sampleBytes = 4 << 20
	leastSample = 4 // however long the rows are
)

// head is the start of a table: its column names and a sample of its rows.
type head struct {
	traits
	options *Options
	sample  []*record // rows of data
	whole   bool      // the sample is all of the file
	headed  bool      // the file names its columns
	header  *record   // nil unless the names are one of the rows
	titles  int       // lines that were skipped above the table
	// unused marks the columns that are no data: an index, or an empty margin.
	unused []bool
	// emptyIsRow is true of text with one column, where a row of gaps has no separator to show.
	emptyIsRow bool
}

func readHead(s source, o *Options) (*head, error) {
	h := &head{options: o}
	var r record
	for size := 0; len(h.sample) < sampleRows && (size < sampleBytes || len(h.sample) < leastSample); {
		r.reset(0)
		err := r.skipBlank(s)
		if h.whole = errors.Is(err, io.EOF); h.whole {
			break
		} else if err != nil {
			return nil, err
		}
		if len(r.cells) > table.MaxFeatures {
			return nil, problem.Limit.Errorf("%s: the row is over the limit of %d columns", s.traits().place(r.line), table.MaxFeatures)
		}
		copied, bytes := r.clone()
		h.sample, size = append(h.sample, copied), size+bytes
	}
	h.traits = s.traits()
	if h.headed = h.names != nil; !h.headed && len(h.sample) > 0 {
		if err := h.takeHeader(); err != nil {
			return nil, err
		}
	}
	if len(h.sample) == 0 {
		return nil, h.noRows()
	}
	_, isText := s.(*csvSource)
	doubleSpaced := !slices.ContainsFunc(h.sample[1:], func(r *record) bool { return r.emptyAbove == 0 })
	if h.emptyIsRow = isText && len(h.names) == 1 && !doubleSpaced; h.emptyIsRow {
		for _, r := range h.sample {
			r.bareAbove += r.emptyAbove
		}
	}
	return h, h.nameColumns()
}

// takeHeader removes the titles and the header from the sample.
func (h *head) takeHeader() (err error) {
	shape := newShape(h.sample, h.options)
	if h.titles, h.headed, err = shape.findStart(); err != nil {
		return h.errorAt(h.sample[h.titles].line, "%w", err)
	}
	h.sample, h.names = h.sample[h.titles:], make([]string, shape.width)
	if h.headed {
		h.header = h.sample[0]
		h.names, h.sample = h.header.texts(), slices.DeleteFunc(h.sample[1:], h.repeatsHeader)
		h.alignHeader(shape.width)
	} else if h.titles > 0 || h.ragged { // empty rows above the table are its margin
		h.sample[0].bareAbove = 0
	}
	return nil
}

// repeatsHeader finds where files were joined end to end. Names that are
// numbers could be data too.
func (h *head) repeatsHeader(r *record) bool {
	return h.header != nil && len(r.cells) > 1 &&
		slices.EqualFunc(r.cells, h.header.cells, func(a, b cell) bool { return bytes.Equal(a.text, b.text) }) &&
		!isValue(r.text(len(r.cells)-1))
}

// alignHeader allows for NumPy, which writes # before the names, and for R,
// which writes no name over its row names.
func (h *head) alignHeader(width int) {
	if h.names[0] == "#" && len(h.names) == width+1 {
		h.names = h.names[1:]
	}
	if len(h.names) > 1 && strings.HasPrefix(h.names[0], "# ") && !strings.HasPrefix(h.names[0], "# of ") {
		h.names[0] = h.names[0][2:]
	}
	if !h.ragged && len(h.names) > 1 && len(h.names) == width-1 && h.startsWithRowNames() {
		h.names = slices.Insert(h.names, 0, "")
	}
	if h.ragged {
		h.names = append(h.names, make([]string, max(0, width-len(h.names)))...)
	}
}

// startsWithRowNames reports whether each row is longer than the header, and
// starts with a word or a whole number that no other row does.
func (h *head) startsWithRowNames() bool {
	seen := map[string]bool{}
	for _, r := range h.sample {
		name := r.text(0)
		if seen[name] || r.filled() <= len(h.names) || (isValue(name) && strings.ContainsAny(name, ".,")) {
			return false
		}
		seen[name] = true
	}
	// R and pandas keep the numbers of rows that were shuffled or filtered.
	const enoughRows = 20
	return len(seen) > 1 && (h.sample[0].text(0) == "1" || !isValue(h.sample[0].text(0)) || (h.delimiter == ' ' && len(seen) >= enoughRows))
}

// nameColumns gives every column a name, and finds those that are no data: a
// first column without a name is an index, and empty ones at the sides are margins.
func (h *head) nameColumns() error {
	for j, name := range h.names {
		if !utf8.ValidString(name) {
			return &Refusal{h.errorf("the name of column %d %w", j+1, notUTF8.error), []Remedy{legacyEncoding}}
		}
		h.names[j] = table.Normalise(name)
	}
	// Without a header, an empty column may be a feature whose values are missing.
	least := 1
	if !h.headed {
		least = max(1, len(h.options.Model.GetFeatures()))
	}
	for n := len(h.names); n > least && h.names[n-1] == "" && h.isEmpty(n-1); n-- {
		h.names = h.names[:n-1]
	}
	h.unused = make([]bool, len(h.names))
	margin := true
	for j, name := range h.names {
		empty := name == "" && h.isEmpty(j)
		if h.headed {
			h.unused[j] = empty || (margin && name == "") || name == "Unnamed: 0" || h.declared[j] == indexColumn
		} else {
			h.unused[j] = margin && empty && h.ragged && j < len(h.names)-least
		}
		if margin = margin && empty; name == "" {
			h.names[j] = table.PositionName(j)
		}
	}
	return nil
}

func (h *head) isEmpty(j int) bool {
	return !slices.ContainsFunc(h.sample, func(r *record) bool { return j < len(r.cells) && !r.cells[j].blank() })
}
