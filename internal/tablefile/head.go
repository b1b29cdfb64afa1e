package tablefile

import (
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
	origin
	traits
	options    *Options
	sample     []*record // rows of data
	headed     bool      // the file names its columns
	headerLine int       // 0 unless the names are one of the rows
	titles     int       // lines that were skipped above the table
	// unused marks the columns that are no data: an index, or an empty margin.
	unused []bool
}

func readHead(from origin, s source, o *Options) (*head, error) {
	h := &head{origin: from, options: o}
	var r record
	for size := 0; len(h.sample) < sampleRows && (size < sampleBytes || len(h.sample) < leastSample); {
		if err := s.next(&r); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if r.split(); len(r.cells) > table.MaxFeatures {
			return nil, problem.Limit.Errorf("%s: the row is over the limit of %d columns", h.Place(r.line), table.MaxFeatures)
		}
		if r.filled() > 0 {
			copied, bytes := r.clone()
			h.sample, size = append(h.sample, copied), size+bytes
		}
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
	return h, h.nameColumns()
}

// takeHeader removes the titles and the header from the sample.
func (h *head) takeHeader() error {
	shape := newShape(h.sample, h.options)
	start, headed, err := shape.findStart()
	if err != nil {
		return h.errorAt(h.sample[start].line, "%w", err)
	}
	h.titles, h.sample, h.headed = start, h.sample[start:], headed
	if headed {
		header := h.sample[0]
		h.headerLine, h.names, h.sample = header.line, header.texts(), h.sample[1:]
		h.alignHeader(shape.width)
	} else {
		h.names = make([]string, shape.width)
	}
	return nil
}

// alignHeader allows for the headers of NumPy and R.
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
	for len(h.names) > 1 && h.names[len(h.names)-1] == "" && len(h.names) > width {
		h.names = h.names[:len(h.names)-1]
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
		if seen[name] || r.filled() <= len(h.names) || markOf(name) != undecided {
			return false
		}
		seen[name] = true
	}
	if len(seen) < 2 {
		return false
	}
	// R and pandas keep the numbers of rows that were shuffled or filtered.
	const enoughRows = 20
	first := h.sample[0].text(0)
	return first == "1" || !looksNumeric(first) || (h.delimiter == ' ' && len(seen) >= enoughRows)
}

// nameColumns gives every column a name, and finds those that are no data.
func (h *head) nameColumns() error {
	for j, name := range h.names {
		if !utf8.ValidString(name) {
			return h.errorAt(max(1, h.headerLine), "the name of column %d %s", j+1, faultEncoding)
		}
		h.names[j] = table.Normalise(name)
	}
	h.unused = make([]bool, len(h.names))
	if h.headed {
		h.findUnnamed()
	} else {
		h.findMargins()
	}
	for j, name := range h.names {
		if name == "" {
			h.names[j] = table.PositionName(j)
		}
	}
	return nil
}

func (h *head) findUnnamed() {
	first := true
	for j, name := range h.names {
		empty := name == "" && h.isEmpty(j)
		h.unused[j] = empty || (first && name == "") || name == "Unnamed: 0" || strings.HasPrefix(name, "__index_level_")
		first = first && empty
	}
	if n := len(h.names); h.headerLine > 0 {
		for n > 1 && h.names[n-1] == "" && h.unused[n-1] {
			n--
		}
		h.names, h.unused = h.names[:n], h.unused[:n]
	}
}

// findMargins drops only empty columns at the sides: without a header, one in
// the middle is a feature whose values are missing.
func (h *head) findMargins() {
	n := len(h.names)
	for n > max(1, len(h.options.Model.GetFeatures())) && h.isEmpty(n-1) {
		n--
	}
	h.names, h.unused = h.names[:n], h.unused[:n]
	for j := 0; h.ragged && j < n-len(h.options.Model.GetFeatures()) && h.isEmpty(j); j++ {
		h.unused[j] = true
	}
}

func (h *head) isEmpty(j int) bool {
	return !slices.ContainsFunc(h.sample, func(r *record) bool { return j < len(r.cells) && !r.cells[j].blank() })
}

// census counts the different numbers and words in column j of the sample.
func (h *head) census(j int) (numbers, words int) {
	seen := map[string]bool{}
	for _, r := range h.sample {
		if text := r.text(j); !seen[text] {
			number, word := h.options.judge(text)
			seen[text], numbers, words = true, numbers+number, words+word
		}
	}
	return numbers, words
}

// mostlyNumbers reports whether column j has over twice as many cells of numbers
// as of words. A census misses that in a column of few numbers, such as 0 and 1.
func (h *head) mostlyNumbers(j int) bool {
	var numbers, words int
	for _, r := range h.sample {
		number, word := h.options.judge(r.text(j))
		numbers, words = numbers+number, words+word
	}
	return numbers > 2*words
}
