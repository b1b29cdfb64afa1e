package tablefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// lineReader yields lines that end in LF, CRLF or CR.
type lineReader struct {
	origin
	scanner  *bufio.Scanner
	number   int // of the latest line
	searched int // bytes of the coming line that are known to hold no line end
	skip     []int
}

func newLineReader(from origin, text io.Reader, skip []int) *lineReader {
	l := &lineReader{origin: from, scanner: bufio.NewScanner(text), skip: skip}
	l.scanner.Buffer(make([]byte, readBytes), maxLineBytes)
	l.scanner.Split(l.split)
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

func (l *lineReader) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := l.searched + lineLength(data[l.searched:])
	l.searched = 0
	switch rest := data[end:]; {
	case bytes.HasPrefix(rest, []byte("\r\n")):
		return end + 2, data[:end], nil
	case len(rest) > 1, len(rest) == 1 && (rest[0] == '\n' || atEOF):
		return end + 1, data[:end], nil
	case atEOF && end > 0:
		return end, data, nil
	}
	l.searched = end
	return 0, nil, nil
}

// lineLength searches a window at a time, so that a file with no LF at all does
// not cost a search of the whole buffer for each line.
func lineLength(data []byte) int {
	const windowBytes = 512
	for start := 0; start < len(data); start += windowBytes {
		window := data[start:min(start+windowBytes, len(data))]
		lf := bytes.IndexByte(window, '\n')
		if lf >= 0 {
			window = window[:lf]
		}
		if cr := bytes.IndexByte(window, '\r'); cr >= 0 {
			return start + cr
		}
		if lf >= 0 {
			return start + lf
		}
	}
	return len(data)
}

// firstLines yields the lines at the start of a file, without the last if it
// may be incomplete.
func firstLines(start []byte, skip []int) *lineReader {
	if end := bytes.LastIndexAny(start, "\r\n"); len(start) == sniffBytes && end > 0 {
		start = start[:end]
	}
	return newLineReader(origin{}, bytes.NewReader(start), skip)
}
