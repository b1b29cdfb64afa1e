package tablefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/svmtree/svmtree/internal/table"
)

// lineReader yields lines that end in LF, CRLF or CR.
type lineReader struct {
	origin
	scanner *bufio.Scanner
	number  int // of the latest line
	skip    []int
	ahead   []heldLine // read by peek, and yet to be returned
	scanned int        // lines, with those ahead
}

type heldLine struct {
	number int
	text   []byte
}

func newLineReader(from origin, text io.Reader, skip []int) *lineReader {
	l := &lineReader{origin: from, scanner: bufio.NewScanner(text), skip: skip}
	l.scanner.Buffer(make([]byte, readBytes), maxLineBytes)
	l.scanner.Split(new(table.LineSplitter).Split)
	return l
}

// nextLine returns a line that is valid until the next call, or io.EOF.
func (l *lineReader) nextLine() (line []byte, err error) {
	if len(l.ahead) > 0 {
		l.number, line, l.ahead = l.ahead[0].number, l.ahead[0].text, l.ahead[1:]
		return line, nil
	}
	line, err = l.scan()
	l.number = l.scanned
	return line, err
}

// peek returns the next line that is not empty, or nil if none comes soon. It
// overwrites the latest line. An error comes again from nextLine.
func (l *lineReader) peek() []byte {
	const mostEmpty = 100
	for k := range mostEmpty {
		if k == len(l.ahead) {
			line, err := l.scan()
			if err != nil {
				break
			}
			l.ahead = append(l.ahead, heldLine{l.scanned, bytes.Clone(line)})
		}
		if len(l.ahead[k].text) > 0 {
			return l.ahead[k].text
		}
	}
	return nil
}

func (l *lineReader) scan() ([]byte, error) {
	for {
		found := l.scanner.Scan()
		l.scanned++
		switch err := l.scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return nil, l.tooBig(fmt.Sprintf("line %d", l.scanned), maxLineBytes)
		case err != nil:
			return nil, l.unreadable(err)
		case !found:
			return nil, io.EOF
		case !slices.Contains(l.skip, l.scanned):
			return l.scanner.Bytes(), nil
		}
	}
}

// firstLines yields the lines at the start of a file, without the last if it
// may be incomplete.
func firstLines(start []byte, skip []int) *lineReader {
	if end := bytes.LastIndexAny(start, "\r\n"); len(start) == sniffBytes && end > 0 {
		start = start[:end]
	}
	return newLineReader(origin{}, bytes.NewReader(start), skip)
}
