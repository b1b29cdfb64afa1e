package tablefile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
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

// open recognises the format and prepares to read rows.
func (r *Reader) open(in io.Reader) error {
	file, _ := in.(*os.File)
	content := bufio.NewReaderSize(in, readBytes)
	if startsWith(content, "\x1f\x8b") {
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return r.unreadable(err)
		}
		file, content = nil, bufio.NewReaderSize(unzipped, readBytes)
	}
	format := r.options.Format
	switch {
	case startsWith(content, "\xd0\xcf\x11\xe0"):
		return r.errorf("this is an old .xls workbook or has a password: save it as plain .xlsx or CSV")
	case format == formatXLSX, format == "" && startsWith(content, "PK\x03\x04"):
		return r.openTable(r.openWorkbook(content))
	case format == formatParquet, format == "" && startsWith(content, "PAR1\x15"):
		return r.openTable(r.openParquet(file, content))
	}
	return r.openText(content)
}

func startsWith(content *bufio.Reader, magic string) bool {
	start, _ := content.Peek(len(magic)) // an error comes again with the next read
	return string(start) == magic
}

func (r *Reader) openText(content io.Reader) (err error) {
	charset := encoding.Nop
	if name := r.options.Encoding; name != "" {
		if charset, err = htmlindex.Get(name); err != nil {
			return problem.Invalid.Errorf("--encoding %q is unknown: use a name such as windows-1252, shift_jis or utf-16le", name)
		}
	}
	text := bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(charset.NewDecoder())), sniffBytes)
	start, err := text.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return r.unreadable(err)
	}
	if 3*bytes.Count(start, []byte{0}) > len(start) {
		return r.errorf("this is not UTF-8 text: if it is text, name its encoding with --encoding, such as utf-16le")
	}
	lines := newLineReader(r.origin, text, r.options.SkipLines)
	switch r.textFormat(start) {
	case formatLIBSVM:
		r.rows, err = newSparseReader(lines, &r.options)
		return err
	case formatJSONL:
		return r.openTable(&jsonSource{lines: lines, strict: r.options.Model == nil}, nil)
	}
	return r.openTable(newCSVSource(lines, start, &r.options), nil)
}

var jsonStart = regexp.MustCompile(`^[\s\[]*\{\s*["}]`)

func (r *Reader) textFormat(start []byte) string {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(r.name), ".gz"))
	switch {
	case r.options.Format != "":
		return r.options.Format
	case r.options.Delimiter != "":
		return formatCSV
	case jsonStart.Match(start) || extension == ".jsonl":
		return formatJSONL
	case looksLikeLIBSVM(start) || slices.Contains([]string{".libsvm", ".svm", ".svmlight"}, extension):
		return formatLIBSVM
	}
	return formatCSV
}

func (r *Reader) openTable(s source, err error) error {
	if err != nil {
		return err
	}
	r.rows, err = newTableReader(r.origin, s, &r.options)
	return err
}

// buffer holds a whole file in memory, for formats that are read from their end.
func (o origin) buffer(content io.Reader) (*bytes.Reader, error) {
	whole, err := io.ReadAll(io.LimitReader(content, maxBufferedBytes+1))
	if err != nil {
		return nil, o.unreadable(err)
	}
	if len(whole) > maxBufferedBytes {
		return nil, o.tooBig("a workbook, or Parquet that is piped or gzipped,", maxBufferedBytes)
	}
	return bytes.NewReader(whole), nil
}

// unreadable does not wrap err, which could pass for the end of the file.
func (o origin) unreadable(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return o.errorf("the file is cut short")
	}
	return o.errorf("the file cannot be read: %s", err.Error())
}

// survive is deferred around a library that can panic on a damaged file.
func (o origin) survive(err *error) {
	if cause := recover(); cause != nil {
		*err = o.errorf("the file is damaged: %v", cause)
	}
}
