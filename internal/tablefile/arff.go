package tablefile

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/svmtree/svmtree/internal/table"
)

// arffSource reads Weka's attribute-relation file format, dense or sparse.
type arffSource struct {
	*lineReader
	known traits
	zeros []cell // what a sparse row leaves out: 0, or the first of a set of values
	words []byte
}

func newARFFSource(lines *lineReader) (*arffSource, error) {
	s := &arffSource{lineReader: lines, known: traits{origin: lines.origin, format: formatARFF, names: []string{}}}
	for len(s.zeros) <= table.MaxFeatures {
		line, err := s.nextLine()
		if errors.Is(err, io.EOF) {
			return nil, s.errorf("this is not whole ARFF: it has no @data line")
		}
		if err != nil {
			return nil, err
		}
		s.words = nil // the header's are kept
		switch keyword, rest := s.cutWord(line, " \t"); strings.ToLower(string(keyword)) {
		case "", "@relation":
		case "@attribute":
			if err := s.addAttribute(rest); err != nil {
				return nil, err
			}
		case "@data":
			return s, nil
		default:
			return nil, s.errorAt(s.number, "ARFF needs @relation, @attribute or @data here, not %.40q", keyword)
		}
	}
	return nil, s.errorf("there are over %d attributes", table.MaxFeatures)
}

func (s *arffSource) addAttribute(line []byte) error {
	name, rest := s.cutWord(line, " \t{")
	zero, declared := cell{kind: numberCell}, declaration(0)
	kind, _ := s.cutWord(rest, " \t{[(")
	switch strings.ToLower(string(kind)) {
	case "numeric", "real", "integer", "date":
	case "string":
		zero, declared = cell{kind: nullCell}, stringColumn
	default:
		values, nominal := bytes.CutPrefix(trim(rest), []byte{'{'})
		if !nominal {
			return s.errorAt(s.number, "the attribute %.80q is of the type %.40q, which cannot be read", name, kind)
		}
		first, _ := s.cutWord(values, ",}")
		zero, declared = cell{text: first}, categoryColumn
	}
	s.known.add(string(name), declared)
	s.zeros = append(s.zeros, zero)
	return nil
}

func (s *arffSource) traits() traits { return s.known }

func (s *arffSource) next(r *record) error {
	line, err := s.nextLine()
	if err != nil {
		return err
	}
	r.reset(s.number)
	s.words = s.words[:0]
	switch line = trim(line); {
	case len(line) == 0 || line[0] == '%':
		return nil
	case line[0] == '{':
		return s.readSparse(r, line[1:])
	}
	for more := true; more && len(r.cells) <= table.MaxFeatures; {
		var value cell
		if value, line = s.cutCell(line, ",\t"); bytes.HasPrefix(value.text, []byte{'{'}) && len(r.cells) == len(s.zeros) {
			return s.errorAt(s.number, "a row's weight in braces cannot be read: put the weights in a column, and name it with %v", optionWeight)
		}
		r.cells = append(r.cells, value)
		if more = len(line) > 0; more {
			line = line[1:]
		}
	}
	return nil
}

// readSparse reads "index value, index value}".
func (s *arffSource) readSparse(r *record, line []byte) error {
	r.cells = append(r.cells, s.zeros...)
	for {
		index, rest := s.cutWord(line, " \t}")
		if len(index) == 0 && string(trim(rest)) == "}" {
			return nil
		}
		j, err := strconv.Atoi(string(index))
		if err != nil || j < 0 || j >= len(r.cells) {
			return s.errorAt(s.number, "a sparse row must be {index value, ...} with indices from 0 to %d, and no weight", len(r.cells)-1)
		}
		r.cells[j], line = s.cutCell(rest, ",}")
		line = bytes.TrimPrefix(line, []byte{','})
	}
}

func (s *arffSource) cutCell(line []byte, ends string) (value cell, rest []byte) {
	word, rest := s.cutWord(line, ends)
	if string(word) == "?" {
		return cell{kind: nullCell}, rest
	}
	return storedCell(word), rest
}

// cutWord reads up to one of ends or a comment. A word may be in single or
// double quotes, with backslash escapes.
func (s *arffSource) cutWord(line []byte, ends string) (word, rest []byte) {
	line = bytes.TrimLeft(line, " \t")
	start := len(s.words)
	var closing byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case i == 0 && (c == '\'' || c == '"'):
			closing = c
		case closing != 0 && c == closing:
			closing = 0
		case closing != 0 && c == '\\' && i+1 < len(line):
			i++
			if k := strings.IndexByte("ntr", line[i]); k >= 0 {
				s.words = append(s.words, "\n\t\r"[k])
			} else {
				s.words = append(s.words, line[i])
			}
		case closing == 0 && c == '%' && (i == 0 || line[i-1] <= ' '):
			return trim(s.words[start:]), nil
		case closing == 0 && strings.IndexByte(ends, c) >= 0:
			return trim(s.words[start:]), line[i:]
		default:
			s.words = append(s.words, c)
		}
	}
	return trim(s.words[start:]), nil
}
