package table

import "bytes"

// LineSplitter splits one text into lines that end in LF, CRLF or CR.
// bufio.ScanLines does not know the last, which Excel for Mac has written.
type LineSplitter struct {
	Unended  bool // the text stopped inside the latest line
	searched int  // bytes of the coming line that are known to hold no line end
}

// Split is a bufio.SplitFunc.
func (l *LineSplitter) Split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := l.searched + lineLength(data[l.searched:])
	l.searched = 0
	switch rest := data[end:]; {
	case bytes.HasPrefix(rest, []byte("\r\n")):
		return end + 2, data[:end], nil
	case len(rest) > 1, len(rest) == 1 && (rest[0] == '\n' || atEOF):
		return end + 1, data[:end], nil
	case atEOF && end > 0:
		l.Unended = true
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
