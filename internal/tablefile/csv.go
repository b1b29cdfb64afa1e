package tablefile

import (
	"bytes"
	"errors"
	"io"

	"github.com/svmtree/svmtree/internal/table"
)

// csvSource reads delimited text. Unlike encoding/csv it takes CR line ends,
// runs of spaces and padding around quotes, and it allocates nothing for a row.
type csvSource struct {
	*lineReader
	delimiter byte // a space stands for any run of spaces and tabs
	unquoted  []byte
	tabs      int // in a row of tab-separated text, going by the one before
}

func (s *csvSource) traits() traits {
	return traits{origin: s.origin, format: formatCSV, delimiter: s.delimiter}
}

func (s *csvSource) next(r *record) error {
	line, err := s.nextLine()
	if err != nil {
		return err
	}
	r.reset(s.number)
	switch {
	case len(line) == 0:
		return nil
	case s.delimiter != ' ' && bytes.IndexByte(line, '"') < 0:
		if r.unsplit, r.delimiter = line, s.delimiter; s.delimiter == '\t' {
			s.tabs = bytes.Count(line, tab)
		}
		return nil
	case s.delimiter != '\t':
		return s.splitQuoted(line, r)
	}
	if line = bytes.Clone(line); s.isWholeRow(line) {
		for text := range bytes.SplitSeq(line, tab) {
			r.addText(withoutQuotes(trim(text)))
		}
		return nil
	}
	err = s.splitQuoted(line, r)
	s.tabs = len(r.cells) - 1
	return err
}

var tab, quote = []byte{'\t'}, []byte{'"'}

// isWholeRow reports whether a line of tab-separated text is a row whatever its
// quotes, which many programs write as they are. It has a row's tabs, and if it
// leaves a quote open, so has the next line.
func (s *csvSource) isWholeRow(line []byte) bool {
	tabs := bytes.Count(line, tab)
	if tabs == 0 || (s.tabs != 0 && tabs != s.tabs) {
		return false
	}
	if s.tabs != 0 && bytes.Count(line, quote)%2 == 0 {
		return true
	}
	next := s.peek()
	return (next == nil && s.tabs != 0) || bytes.Count(next, tab) == tabs
}

// withoutQuotes unquotes a cell only if it is quoted properly.
func withoutQuotes(text []byte) []byte {
	if len(text) < 2 || text[0] != '"' || text[len(text)-1] != '"' {
		return text
	}
	inner := text[1 : len(text)-1]
	if bytes.Count(inner, quote) != 2*bytes.Count(inner, []byte(`""`)) {
		return text
	}
	return bytes.ReplaceAll(inner, []byte(`""`), quote)
}

func (s *csvSource) splitQuoted(line []byte, r *record) (err error) {
	// Cells are copied, as reading on to a closing quote overwrites the line.
	s.unquoted = s.unquoted[:0]
	for len(r.cells) <= table.MaxFeatures {
		start := len(s.unquoted)
		if line = s.skipPadding(line); len(line) > 0 && line[0] == '"' {
			if line, err = s.readQuoted(line[1:], r); err != nil {
				return err
			}
		}
		end := s.cellEnd(line)
		s.unquoted = append(s.unquoted, line[:end]...)
		r.addText(s.unquoted[start:])
		if end == len(line) || (s.delimiter == ' ' && len(s.skipPadding(line[end:])) == 0) {
			break
		}
		line = line[end+1:]
	}
	if r.moreLines = s.number - r.line; len(r.cells) == 1 && r.cells[0].blank() && s.delimiter != ' ' { // "" is a gap in a table of one column
		r.cells[0].kind = nullCell
	}
	return nil
}

func (s *csvSource) skipPadding(line []byte) []byte {
	for len(line) > 0 && (line[0] == ' ' || (line[0] == '\t' && s.delimiter != '\t')) {
		line = line[1:]
	}
	return line
}

func (s *csvSource) cellEnd(line []byte) int {
	end := cellEnd(line, s.delimiter)
	if s.delimiter == ' ' {
		return cellEnd(line[:end], '\t')
	}
	return end
}

// readQuoted copies a cell up to its closing quote, which may be on a later
// line, and returns what follows.
func (s *csvSource) readQuoted(line []byte, r *record) (rest []byte, err error) {
	opened := s.number
	for {
		text, rest, closed := bytes.Cut(line, quote)
		s.unquoted = append(s.unquoted, text...)
		switch {
		case closed && len(rest) > 0 && rest[0] == '"':
			s.unquoted, line = append(s.unquoted, '"'), rest[1:]
			continue
		case closed && (s.number == opened || len(trim(rest[:s.cellEnd(rest)])) == 0):
			return rest, nil
		case closed: // the quote that opens some later cell
			err = io.EOF
		default:
			s.unquoted = append(s.unquoted, '\n')
			line, err = s.nextLine()
		}
		if errors.Is(err, io.EOF) || len(s.unquoted) > maxLineBytes {
			return nil, s.errorAt(opened, "the quote that opens column %d is never closed", len(r.cells)+1)
		}
		if err != nil {
			return nil, err
		}
	}
}
