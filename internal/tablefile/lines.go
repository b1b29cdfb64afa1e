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
}

func newLineReader(from origin, text io.Reader, skip []int) *lineReader {
	l := &lineReader{origin: from, scanner: bufio.NewScanner(text), skip: skip}
	l.scanner.Buffer(make([]byte, readBytes), maxLineBytes)
	l.scanner.Split(new(table.LineSplitter).Split)
	return l
}

// next returns a line that is valid until the next call, or io.EOF.
func (l *lineReader) next() ([]byte, error) {
	for {
		found := l.scanner.Scan()
		l.number++
		switch err := l.scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return nil, l.tooBig(fmt.Sprintf("line %d", l.number), maxLineBytes)
		case err != nil:
			return nil, l.unreadable(err)
		case !found:
			return nil, io.EOF
		case !slices.Contains(l.skip, l.number):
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
