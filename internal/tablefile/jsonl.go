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
	*lineReader
	strict bool // a key that the sample lacks is an error
	frozen bool // the sample has been read
	known  traits
	keys   table.Dictionary
	fields []jsonField // by key
	texts  []byte
}

// jsonField is where a key's values go.
type jsonField struct {
	column int
	items  int  // the columns that its lists fill; 0 if it has had none
	filled bool // it has had a value
	line   int  // the latest that had the key
}

func (s *jsonSource) traits() traits {
	s.frozen = true
	s.known.origin, s.known.format, s.known.ragged = s.origin, formatJSONL, true
	known := s.known
	known.names = append([]string{}, known.names...)
	return known
}

func (s *jsonSource) next(r *record) error {
	line, err := s.nextLine()
	if err != nil {
		return err
	}
	r.reset(s.number)
	if line = trim(line); len(line) == 0 {
		return nil
	}
	object, err := s.parse(line)
	if err != nil {
		return err
	}
	first := len(s.fields) == 0
	r.cells, s.texts = append(r.cells, make([]cell, len(s.known.names))...), s.texts[:0]
	k := none
	object.ForEach(func(key, value gjson.Result) bool {
		if k, err = s.field(r, key.Str, k+1); err == nil && k != none {
			if s.store(r, k, value); first && s.fields[k].items == 0 {
				s.known.last = s.fields[k].column
			}
		}
		return err == nil && len(r.cells) <= table.MaxFeatures
	})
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
		return gjson.Result{}, s.errorAt(s.number, "JSON Lines needs one whole object on each line; convert an array with jq -c '.[]'")
	}
	if !json.Valid(line) {
		line = pythonNaN.ReplaceAllFunc(line, func(match []byte) []byte {
			if match[0] == '"' {
				return match
			}
			return []byte("null")
		})
		if err := json.Unmarshal(line, new(json.RawMessage)); err != nil {
			return gjson.Result{}, s.errorAt(s.number, "JSON Lines needs one whole object on each line: %w", err)
		}
	}
	return gjson.ParseBytes(line), nil
}

// field finds a key, first at the place where it usually is.
func (s *jsonSource) field(r *record, key string, likely int) (int, error) {
	k, known := likely, likely < len(s.keys.Words) && s.keys.Words[likely] == key
	if !known {
		k, known = s.keys.Find([]byte(key))
	}
	switch {
	case !known && s.frozen && s.strict:
		return none, s.errorAt(r.line, "the key %.80q is in none of the first rows, which set the columns: add it to the first, as null", key)
	case !known && s.frozen:
		return none, nil
	case !known:
		k, s.fields = s.keys.Add(key), append(s.fields, jsonField{column: len(r.cells)})
		s.known.names, r.cells = append(s.known.names, key), append(r.cells, cell{})
	case s.fields[k].line == r.line:
		return none, s.errorAt(r.line, "the key %.80q occurs twice", key)
	}
	s.fields[k].line = r.line
	return k, nil
}

func (s *jsonSource) store(r *record, k int, value gjson.Result) {
	f := &s.fields[k]
	if value.Type == gjson.Null {
		return
	}
	if !f.filled && !s.frozen && value.IsArray() {
		s.addItems(r, k, value.Array())
	}
	if f.filled = true; f.items == 0 {
		r.cells[f.column] = s.cell(value)
		return
	}
	var n int
	sound := value.IsArray()
	value.ForEach(func(_, item gjson.Result) bool {
		if sound = sound && n < f.items && isItem(item); sound {
			r.cells[f.column+n] = s.cell(item)
			n++
		}
		return sound
	})
	if !sound || (n > 0 && n < f.items) {
		r.cells[f.column] = cell{kind: oddListCell}
	}
}

func isItem(item gjson.Result) bool { return item.Type == gjson.Number || item.Type == gjson.Null }

// addItems gives a key whose first value is a list of numbers a column for each.
func (s *jsonSource) addItems(r *record, k int, items []gjson.Result) {
	if len(items) == 0 || slices.ContainsFunc(items, func(item gjson.Result) bool { return !isItem(item) }) {
		return
	}
	f := &s.fields[k]
	if s.known.names[f.column] = ""; f.column == len(r.cells)-1 {
		s.known.names, r.cells = s.known.names[:f.column], r.cells[:f.column]
	}
	f.column, f.items = len(r.cells), len(items)
	for n := range items {
		s.known.add(itemName(s.keys.Words[k], n), itemColumn)
	}
	r.cells = append(r.cells, make([]cell, f.items)...)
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
	c := cell{text: trim(slices.Clip(s.texts[start:]))}
	if value.Type == gjson.Number {
		c.kind, c.number = numberCell, value.Num
	}
	return c
}
