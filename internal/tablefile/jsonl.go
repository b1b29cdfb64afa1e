package tablefile

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/svmtree/svmtree/internal/table"
)

// jsonSource reads one object a line. The keys of the sampled rows are the
// columns, and a key that a row leaves out is a missing value.
type jsonSource struct {
	lines  *lineReader
	strict bool // a key that the sample lacks is an error
	keys   table.Dictionary
	last   int  // the last key of the first row
	frozen bool // the sample has been read
	seen   []bool
	texts  []byte
}

func (s *jsonSource) traits() traits {
	s.frozen = true
	return traits{format: "JSON Lines", names: append([]string{}, s.keys.Words...), last: s.last, ragged: true}
}

func (s *jsonSource) next(r *record) error {
	line, err := s.lines.next()
	if err != nil {
		return err
	}
	r.reset(s.lines.number)
	if line = trim(line); len(line) == 0 {
		return nil
	}
	object, err := s.parse(line)
	if err != nil {
		return err
	}
	width := len(s.keys.Words)
	r.cells = append(r.cells, make([]cell, width)...)
	s.seen, s.texts = append(s.seen[:0], make([]bool, width)...), s.texts[:0]
	j := none
	object.ForEach(func(key, value gjson.Result) bool {
		if j, err = s.column(r, key.Str, j+1); err == nil && j != none {
			r.cells[j] = s.cell(value)
		}
		return err == nil
	})
	if width == 0 {
		s.last = j
	}
	if r.filled() == 0 { // a row all of whose values are missing is still a row
		r.cells = append(r.cells[:0], cell{kind: nullCell})
	}
	return err
}

// pythonNaN matches a string, or the NaN that Python writes though JSON has none.
var pythonNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN`)

// parse validates with encoding/json, which bounds nesting as gjson does not.
func (s *jsonSource) parse(line []byte) (gjson.Result, error) {
	if line[0] != '{' {
		return gjson.Result{}, s.lines.errorAt(s.lines.number, "JSON Lines needs one whole object on each line; convert an array with jq -c '.[]'")
	}
	if !json.Valid(line) {
		line = pythonNaN.ReplaceAllFunc(line, func(match []byte) []byte {
			if match[0] == '"' {
				return match
			}
			return []byte("null")
		})
		if err := json.Unmarshal(line, new(json.RawMessage)); err != nil {
			return gjson.Result{}, s.lines.errorAt(s.lines.number, "JSON Lines needs one whole object on each line: %w", err)
		}
	}
	return gjson.ParseBytes(line), nil
}

// column finds a key, first at the place where it usually is.
func (s *jsonSource) column(r *record, key string, likely int) (int, error) {
	j, known := likely, likely < len(s.keys.Words) && s.keys.Words[likely] == key
	if !known {
		j, known = s.keys.Find([]byte(key))
	}
	switch {
	case !known && s.frozen && s.strict:
		return none, s.lines.errorAt(r.line, "the key %.80q is in none of the first rows, which set the columns: add it to the first, as null", key)
	case !known && s.frozen:
		return none, nil
	case !known:
		j = s.keys.Add(key)
		r.cells, s.seen = append(r.cells, cell{}), append(s.seen, false)
	case s.seen[j]:
		return none, s.lines.errorAt(r.line, "the key %.80q occurs twice", key)
	}
	s.seen[j] = true
	return j, nil
}

func (s *jsonSource) cell(value gjson.Result) cell {
	text := value.Raw
	switch value.Type {
	case gjson.Null:
		return cell{}
	case gjson.JSON:
		return cell{kind: opaqueCell}
	case gjson.String:
		text = value.Str
	case gjson.Number, gjson.True, gjson.False:
	}
	start := len(s.texts)
	s.texts = append(s.texts, text...)
	return cell{text: trim(slices.Clip(s.texts[start:]))}
}
