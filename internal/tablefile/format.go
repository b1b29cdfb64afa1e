package tablefile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/svmtree/svmtree/internal/problem"
)

const (
	readBytes  = 64 << 10
	sniffBytes = 256 << 10 // of text, from which its format is recognised
)

// open recognises the format and prepares to read rows from the start.
func (in *input) open(o *Options, p *plan, f *faults) (rowReader, error) {
	whole, content := in.whole, bufio.NewReaderSize(in.fromStart(), readBytes)
	if startsWith(content, "\x1f\x8b") {
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return nil, in.unreadable(err)
		}
		whole, content = nil, bufio.NewReaderSize(unzipped, readBytes)
	}
	var s source
	var err error
	switch {
	case startsWith(content, "\xd0\xcf\x11\xe0"):
		err = in.errorf("this is an old .xls workbook or has a password: save it as plain .xlsx or CSV")
	case o.Format == formatXLSX, o.Format == "" && startsWith(content, "PK\x03\x04"):
		if whole, err = in.randomAccess(whole, content); err == nil {
			s, err = in.openWorkbook(whole, o)
		}
	case o.Format == formatParquet, o.Format == "" && startsWith(content, "PAR1\x15"):
		if whole, err = in.randomAccess(whole, content); err == nil {
			s, err = in.openParquet(whole, o)
		}
	default:
		return in.openText(content, o, p, f)
	}
	if err != nil {
		return nil, err
	}
	return in.openTable(s, o, p, f)
}

func startsWith(content *bufio.Reader, magic string) bool {
	start, _ := content.Peek(len(magic)) // an error comes again with the next read
	return string(start) == magic
}

func (in *input) openText(content io.Reader, o *Options, p *plan, f *faults) (_ rowReader, err error) {
	charset := encoding.Nop
	if o.Encoding != "" {
		if charset, err = htmlindex.Get(o.Encoding); err != nil {
			return nil, problem.Invalid.Errorf("%v %q is unknown: use a name such as windows-1252, shift_jis or utf-16le", optionEncoding, o.Encoding)
		}
	}
	text := bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(charset.NewDecoder())), sniffBytes)
	start, err := text.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, in.unreadable(err)
	}
	if 3*bytes.Count(start, []byte{0}) > len(start) {
		return nil, in.errorf("this is not UTF-8 text: if it is text, name its encoding with %v, such as utf-16le", optionEncoding)
	}
	lines := newLineReader(in.origin, text, o.SkipLines)
	switch in.textFormat(start, o) {
	case formatLIBSVM:
		in.placed.Store(&lines.origin)
		return newSparseReader(lines, o, f)
	case formatJSONL:
		return in.openTable(&jsonSource{lineReader: lines, strict: o.Model == nil}, o, p, f)
	case formatARFF:
		s, err := newARFFSource(lines)
		if err != nil {
			return nil, err
		}
		return in.openTable(s, o, p, f)
	}
	return in.openTable(newCSVSource(lines, start, o), o, p, f)
}

var (
	jsonStart = regexp.MustCompile(`^[\s\[]*\{\s*["}]`)
	arffStart = regexp.MustCompile(`^(\s*%[^\r\n]*[\r\n])*\s*(?i:@relation)\s`)
)

func (in *input) textFormat(start []byte, o *Options) string {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(in.name), ".gz"))
	switch {
	case o.Format != "":
		return o.Format
	case o.Delimiter != "":
		return formatCSV
	case jsonStart.Match(start) || extension == ".jsonl":
		return formatJSONL
	case arffStart.Match(start) || extension == ".arff":
		return formatARFF
	case looksLikeLIBSVM(start) || slices.Contains([]string{".libsvm", ".svm", ".svmlight"}, extension):
		return formatLIBSVM
	}
	return formatCSV
}

func (in *input) openTable(s source, o *Options, p *plan, f *faults) (rowReader, error) {
	h, err := readHead(s, o)
	if err != nil {
		return nil, err
	}
	in.placed.Store(&h.origin)
	return newTableReader(h, s, p, f)
}

// randomAccess serves formats that are read from their end. Unless it is given
// the whole, it holds the content in memory.
func (o origin) randomAccess(whole *io.SectionReader, content io.Reader) (*io.SectionReader, error) {
	if whole != nil {
		return whole, nil
	}
	held, err := io.ReadAll(io.LimitReader(content, maxBufferedBytes+1))
	if err != nil {
		return nil, o.unreadable(err)
	}
	if len(held) > maxBufferedBytes {
		return nil, o.tooBig("a workbook or Parquet file that is piped or gzipped", maxBufferedBytes)
	}
	return io.NewSectionReader(bytes.NewReader(held), 0, int64(len(held))), nil
}
