package tablefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/svmtree/svmtree/internal/table"
)

// csvSource reads delimited text. Unlike encoding/csv it takes CR line ends,
// runs of spaces and padding around quotes, and it allocates nothing for a row.
type csvSource struct {
	lines     *lineReader
	delimiter byte // a space stands for any run of spaces and tabs
	unquoted  []byte
}

func (s *csvSource) traits() traits {
	name := map[byte]string{',': "commas", ';': "semicolons", '\t': "tabs", ' ': "spaces"}[s.delimiter]
	if name == "" {
		name = fmt.Sprintf("%q", s.delimiter)
	}
	return traits{format: "text separated by " + name, delimiter: s.delimiter}
}

func (s *csvSource) next(r *record) error {
	line, err := s.lines.next()
	if err != nil {
		return err
	}
	r.reset(s.lines.number)
	switch {
	case len(line) == 0:
		return nil
	case s.delimiter != ' ' && bytes.IndexByte(line, '"') < 0:
		r.unsplit, r.delimiter = line, s.delimiter
		return nil
	}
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
	opened := s.lines.number
	for {
		text, rest, closed := bytes.Cut(line, []byte{'"'})
		s.unquoted = append(s.unquoted, text...)
		switch {
		case closed && len(rest) > 0 && rest[0] == '"':
			s.unquoted, line = append(s.unquoted, '"'), rest[1:]
			continue
		case closed && (s.lines.number == opened || len(trim(rest[:s.cellEnd(rest)])) == 0):
			return rest, nil
		case closed: // the quote that opens some later cell
			err = io.EOF
		default:
			s.unquoted = append(s.unquoted, '\n')
			line, err = s.lines.next()
		}
		if errors.Is(err, io.EOF) || len(s.unquoted) > maxLineBytes {
			return nil, s.lines.errorAt(opened, "the quote that opens column %d is never closed", len(r.cells)+1)
		}
		if err != nil {
			return nil, err
		}
	}
}
