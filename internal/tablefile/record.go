package tablefile

import (
	"bytes"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/svmtree/svmtree/internal/table"
)

// source yields the rows of one tabular format.
type source interface {
	// next fills r with the next row, which is valid until the next call, or
	// returns io.EOF.
	next(r *record) error
	// traits is called once, after the first rows have been read.
	traits() traits
}

// traits is what a format knows about its table.
type traits struct {
	format    string   // in words
	names     []string // nil if a header, if any, is among the rows
	last      int      // with names: the column that holds labels by default
	delimiter byte     // of delimited text
	ragged    bool     // rows leave out their last cells when those are empty
}

// record is one row of a source.
type record struct {
	line  int
	cells []cell
	// unsplit, when set, is a line without quotes that stands in for cells, so
	// that its numbers can be read in the pass that splits it.
	unsplit   []byte
	delimiter byte
}

type cellKind uint8

const (
	textCell   cellKind = iota
	numberCell          // a binary number, without text
	opaqueCell          // a list, an object or the like, without text
	nullCell            // missing, in a format where that does not make a row blank
)

type cell struct {
	text   []byte // without padding
	number float64
	kind   cellKind
}

func (c cell) bytes() []byte {
	if c.kind == numberCell {
		return strconv.AppendFloat(nil, c.number, 'f', -1, 64)
	}
	return c.text
}

func (c cell) blank() bool { return c.kind == textCell && len(c.text) == 0 }

func (r *record) reset(line int) { r.line, r.cells, r.unsplit = line, r.cells[:0], nil }

func (r *record) addText(text []byte) { r.cells = append(r.cells, cell{text: trim(text)}) }

// split turns an unsplit line into cells. It stops once there are too many.
func (r *record) split() {
	if r.unsplit == nil {
		return
	}
	line := r.unsplit
	r.reset(r.line)
	for len(r.cells) <= table.MaxFeatures {
		end := cellEnd(line, r.delimiter)
		r.addText(line[:end])
		if end == len(line) {
			return
		}
		line = line[end+1:]
	}
}

// cellEnd is quicker than bytes.IndexByte over the few bytes of a cell.
func cellEnd(line []byte, delimiter byte) int {
	for i, c := range line {
		if c == delimiter {
			return i
		}
	}
	return len(line)
}

// filled returns the number of cells up to the last that is not blank.
func (r *record) filled() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1].blank() {
		n--
	}
	return n
}

// text returns cell j, which may lie past the end.
func (r *record) text(j int) string {
	if j >= len(r.cells) {
		return ""
	}
	return string(r.cells[j].bytes())
}

func (r *record) texts() []string {
	texts := make([]string, len(r.cells))
	for j := range texts {
		texts[j] = r.text(j)
	}
	return texts
}

func (r *record) clone() (copied *record, size int) {
	copied = &record{line: r.line, cells: slices.Clone(r.cells)}
	for j, c := range copied.cells {
		copied.cells[j].text = bytes.Clone(c.text)
		size += len(c.text) + 40
	}
	return copied, size
}

// trim removes spaces, and the invisible padding that exports leave.
func trim(text []byte) []byte {
	for len(text) > 0 && text[0] == ' ' {
		text = text[1:]
	}
	if n := len(text); n == 0 || (text[0] > ' ' && text[0] < utf8.RuneSelf && text[n-1] > ' ' && text[n-1] < utf8.RuneSelf) {
		return text
	}
	return bytes.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == '\x1a' || r == '\ufeff' || r == '\u200b'
	})
}
