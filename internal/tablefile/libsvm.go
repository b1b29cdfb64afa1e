package tablefile

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

var libsvmEntry = regexp.MustCompile(`^(qid|-?\d+):[^,;:]*$`)

// looksLikeLIBSVM reports whether most words after the labels are index:value.
func looksLikeLIBSVM(start []byte) bool {
	const enoughWords = 200
	var entries, others int
	lines := firstLines(start, nil)
	for entries+others < enoughWords {
		line, err := lines.nextLine()
		if err != nil {
			break
		}
		for k, word := range bytes.Fields(withoutComment(line)) {
			if libsvmEntry.Match(word) {
				entries++
			} else if k > 0 {
				others++
			}
		}
	}
	return entries > 2*others
}

func withoutComment(line []byte) []byte {
	line, _, _ = bytes.Cut(line, []byte{'#'})
	return line
}

// sparseReader reads LIBSVM's data format: a label, then index:value entries.
type sparseReader struct {
	lines   *lineReader
	options *Options
	faults  *faults
	labels  table.Dictionary
	entries int // in the last batch, to size the next
}

func newSparseReader(lines *lineReader, o *Options, f *faults) (*sparseReader, error) {
	if o.NamesColumns() {
		return nil, lines.errorf("LIBSVM data has no columns, so options such as %v and %v do not apply", optionLabel, optionIgnore)
	}
	return &sparseReader{lines: lines, options: o, faults: f}, nil
}

func (s *sparseReader) describe() []string {
	return []string{"format: LIBSVM data, with the label first and features by index"}
}

func (s *sparseReader) start(b *Batch) {
	room := s.entries + s.entries/8
	b.Sparse = &table.Sparse{Indices: make([]uint32, 0, room), Values: make([]float64, 0, room)}
	s.labels = table.Dictionary{}
}

func (s *sparseReader) readRow(b *Batch) error {
	var line []byte
	for len(line) == 0 {
		whole, err := s.lines.nextLine()
		if err != nil {
			return err
		}
		line = trim(withoutComment(whole))
	}
	err := s.readLine(b, line)
	if err == nil || problem.KindOf(err) != problem.Invalid {
		return err
	}
	return s.faults.add(fault{cause: badLine, first: err}, span{line: s.lines.tag(s.lines.number)}, "")
}

func (s *sparseReader) readLine(b *Batch, line []byte) error {
	label, rest := cutWord(line)
	if bytes.IndexByte(label, ':') >= 0 {
		label, rest = nil, line
	}
	if err := s.readLabel(b, label); err != nil {
		return err
	}
	first := len(b.Sparse.Indices)
	for len(rest) > 0 {
		var word []byte
		word, rest = cutWord(rest)
		if err := s.readEntry(b.Sparse, word); err != nil {
			return s.entryError(line[:len(line)-len(rest)], word, err)
		}
	}
	if index, found := table.RepeatedIndex(b.Sparse.Indices[first:]); found {
		return s.lines.errorAt(s.lines.number, "index %d occurs twice", index)
	}
	b.Sparse.EndRow()
	b.Lines, s.entries = append(b.Lines, s.lines.tag(s.lines.number)), len(b.Sparse.Indices)
	b.Rows++
	b.size += 13*(s.entries-first) + len(label) + 8
	return nil
}

// cutWord returns the word that line starts with, and the line from the next.
func cutWord(line []byte) (word, rest []byte) {
	end := 0
	for end < len(line) && line[end] > ' ' {
		end++
	}
	next := end
	for next < len(line) && line[next] <= ' ' {
		next++
	}
	return line[:end], line[next:]
}

func (s *sparseReader) readLabel(b *Batch, label []byte) error {
	if !s.options.NeedLabels {
		return nil
	}
	code, ok := s.labels.Find(label)
	if !ok {
		switch text := string(label); {
		case s.options.isMissing(text):
			return s.lines.errorAt(s.lines.number, "the label is missing")
		case !utf8.Valid(label):
			return s.lines.errorAt(s.lines.number, "the label %w", notUTF8.error)
		case bytes.IndexByte(label, ',') >= 0:
			return s.lines.errorAt(s.lines.number, "%.40q is several labels, but a row can have only one", text)
		default:
			code = s.labels.Add(text)
		}
	}
	b.Labels = append(b.Labels, s.labels.Words[code])
	return nil
}

func (s *sparseReader) readEntry(into *table.Sparse, word []byte) error {
	colon := cellEnd(word, ':')
	if string(word[:colon]) == "qid" {
		return nil
	}
	index, err := strconv.ParseUint(string(word[:colon]), 10, 32)
	if err != nil || colon >= len(word)-1 {
		return problem.Invalid.Errorf("is not index:value with an index from 0 to %d", uint32(math.MaxUint32))
	}
	if s.options.Model == nil && index > table.MaxIndex {
		return problem.Limit.Errorf("has an index over the limit of %d", table.MaxIndex)
	}
	value, ok := parsePlain(word[colon+1:], '.')
	if !ok {
		switch text := string(word[colon+1:]); {
		case s.options.isMissing(text):
			value = math.NaN()
		case infinite.MatchString(text) || math.IsInf(value, 0):
			return problem.Invalid.Errorf("has a value that is infinite")
		default:
			return problem.Invalid.Errorf("has a value that is not a number")
		}
	}
	into.Indices, into.Values = append(into.Indices, uint32(index)), append(into.Values, value)
	return nil
}

// entryError counts columns in words, the label being the first.
func (s *sparseReader) entryError(read, word []byte, err error) error {
	return fmt.Errorf("%s, column %d: %.40q %w", s.lines.place(s.lines.number), len(bytes.Fields(read)), word, err)
}
