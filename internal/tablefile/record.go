package tablefile

import (
	"bytes"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/table/notation"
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
	origin
	format    string   // one of Formats
	names     []string // nil if a header, if any, is among the rows
	declared  map[int]declaration
	last      int  // of JSON Lines: the first row's last column, which holds labels by default
	delimiter byte // of delimited text
	ragged    bool // rows leave out their last cells when those are empty
}

// add appends a column. Its declaration may be 0.
func (t *traits) add(name string, declared declaration) {
	if t.declared == nil {
		t.declared = map[int]declaration{}
	}
	t.declared[len(t.names)], t.names = declared, append(t.names, name)
}

// declaration is what a file says of a column.
type declaration uint8

const (
	stringColumn   declaration = iota + 1 // which may yet spell dates or amounts
	categoryColumn                        // with no word for a missing value
	indexColumn                           // of a pandas frame
	itemColumn                            // one place in a list of numbers
)

// record is one row of a source.
type record struct {
	line      int
	moreLines int // that quoted text runs over
	// The rows of bare separators since the last filled row, and the empty lines.
	bareAbove, emptyAbove int
	cells                 []cell
	// Either of these stands in for cells, so that numbers can go straight to their place.
	unsplit   []byte // a line without quotes
	delimiter byte
	block     *parquetBlock
}

type cellKind uint8

const (
	textCell    cellKind = iota
	numberCell           // with its text only if the file has that
	float32Cell          // a number whose text has fewer digits
	clockCell            // a time of day or a duration, in seconds
	dateCell             // in seconds since 1970
	// The kinds from here on hold no value, and those after nullCell are faults.
	nullCell     // missing, in a format where that does not make a row blank
	opaqueCell   // a map, an object or the like
	oddListCell  // the start of a list that is not as long as the first
	unstoredCell // a formula that was never calculated
)

type cell struct {
	text   []byte // without padding
	number float64
	kind   cellKind
}

func (c *cell) bytes() []byte {
	switch {
	case c.text != nil:
	case c.kind == numberCell, c.kind == clockCell:
		return strconv.AppendFloat(nil, c.number, 'f', -1, 64)
	case c.kind == float32Cell:
		return strconv.AppendFloat(nil, c.number, 'f', -1, 32)
	case c.kind == dateCell:
		return []byte(notation.FormatDate(c.number))
	}
	return c.text
}

// value reads a cell that is not missing.
func (c *cell) value() notation.Value {
	switch c.kind {
	case numberCell, float32Cell:
		return notation.Known(notation.Number, c.number)
	case clockCell:
		return notation.Seconds(c.number)
	case dateCell:
		return notation.Known(notation.Date, c.number)
	default:
		return parseText(c.text)
	}
}

// storedCell is for formats that write their numbers with a point in every country.
func storedCell(text []byte) cell {
	if number, ok := parsePlain(text, '.'); ok {
		return cell{text: text, number: number, kind: numberCell}
	}
	return cell{text: text}
}

func (c *cell) blank() bool { return c.kind == textCell && len(c.text) == 0 }

func (r *record) reset(line int) {
	r.line, r.moreLines, r.bareAbove, r.cells, r.unsplit, r.block = line, 0, 0, r.cells[:0], nil, nil
}

func (r *record) addText(text []byte) { r.cells = append(r.cells, cell{text: trim(text)}) }

// split fills in the cells of a row that has none yet. It stops once there are too many.
func (r *record) split() {
	line, block := r.unsplit, r.block
	if line == nil && block == nil {
		return
	}
	if r.reset(r.line); block != nil {
		r.cells = block.appendCells(r.cells)
		return
	}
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

// skipBlank reads on until r is a filled row, if it is not one already.
func (r *record) skipBlank(s source) error {
	var bare, empty int
	for r.split(); r.filled() == 0; r.split() {
		if len(r.cells) > 1 {
			bare++
		} else if r.line > 0 {
			empty++
		}
		if err := s.next(r); err != nil {
			return err
		}
	}
	r.bareAbove, r.emptyAbove = bare, empty
	return nil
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
	copied = &record{line: r.line, moreLines: r.moreLines, bareAbove: r.bareAbove, emptyAbove: r.emptyAbove, cells: slices.Clone(r.cells)}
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
