package libsvm

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// maxLineBytes leaves room for a million features, or the biases of 2,000 classes.
const maxLineBytes = 64 << 20

// lines reads one of LIBSVM's text files, word by word. After its first error
// it yields nothing more, so callers need only look at err when they finish.
type lines struct {
	name     string
	scanner  *bufio.Scanner
	line     int
	rest     string // of the line
	splitter table.LineSplitter
	err      error
}

func newLines(name string, source io.Reader) *lines {
	l := &lines{name: name, scanner: bufio.NewScanner(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))}
	l.scanner.Buffer(nil, maxLineBytes)
	l.scanner.Split(l.splitter.Split)
	return l
}

// next moves to the next line that is not blank.
func (l *lines) next() bool {
	for l.err == nil && l.scanner.Scan() && l.scanner.Err() == nil {
		l.line++
		if l.rest = strings.TrimSpace(l.scanner.Text()); l.rest != "" {
			return true
		}
	}
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		l.stop(problem.Limit.Errorf("%s, line %d: it is longer than the limit of %d MiB", l.name, l.line+1, maxLineBytes>>20))
	}
	l.stop(l.scanner.Err())
	l.rest = ""
	return false
}

// more reports whether the line has another word.
func (l *lines) more() bool { return l.err == nil && l.rest != "" }

// word returns the line's next word, which is expected to be what.
func (l *lines) word(what string) string {
	if !l.more() {
		l.fail("the line ends where %s should be", what)
		return ""
	}
	end := 0
	for end < len(l.rest) && l.rest[end] != ' ' && l.rest[end] != '\t' {
		end++
	}
	word := l.rest[:end]
	l.rest = strings.TrimSpace(l.rest[end:])
	return word
}

// end requires that the line has no more words.
func (l *lines) end() {
	if l.more() {
		l.fail("the line has more values than it should")
	}
}

func (l *lines) number(what string) float64 { return l.parseNumber(l.word(what), what) }

func (l *lines) integer(what string) int { return l.parseInteger(l.word(what), what) }

func (l *lines) count(what string) int { return l.parseCount(l.word(what), what) }

func (l *lines) classCount(limits table.Limits) int {
	classes := l.count("nr_class")
	if classes < 2 {
		l.fail("nr_class is %d, and a classifier needs at least two classes", classes)
	}
	l.stop(checkClassLimit(classes, limits))
	return classes
}

func (l *lines) labelList(classes int) []int {
	labels := readList(l, "label", classes, classes, l.integer)
	if len(slices.Compact(slices.Sorted(slices.Values(labels)))) < classes {
		l.fail("a label is repeated")
	}
	return labels
}

// readList takes memory as it reads, since the size is only the file's claim.
func readList[T int | float64](l *lines, key string, classes, size int, read func(what string) T) (list []T) {
	if classes == 0 {
		l.fail("%s must come after nr_class", key)
	}
	for what := "a value of " + key; l.more() && len(list) < size; {
		list = append(list, read(what))
	}
	if len(list) < size || l.more() {
		l.fail("%s must have %d values for %d classes", key, size, classes)
	}
	return list
}

// The messages leave the word out, as it may be a feature's value.

func (l *lines) parseNumber(word, what string) float64 {
	value, err := strconv.ParseFloat(word, 64)
	if err != nil || !(math.Abs(value) <= model.Largest) {
		l.fail("%s is not a number within ±%g", what, model.Largest)
	}
	return value
}

func (l *lines) parseInteger(word, what string) int {
	value, err := strconv.ParseInt(word, 10, 32)
	if err != nil {
		l.fail("%s is not a whole number of 32 bits", what)
	}
	return int(value)
}

func (l *lines) parseCount(word, what string) int {
	value := l.parseInteger(word, what)
	if value < 0 {
		l.fail("%s is negative", what)
	}
	return value
}

// fail stops at a fault in the present line.
func (l *lines) fail(format string, args ...any) {
	if l.err != nil {
		return
	}
	message := fmt.Sprintf(format, args...)
	if l.splitter.Unended {
		message += "; the file stops inside this line, so it may be truncated"
	}
	l.err = problem.Invalid.Errorf("%s, line %d: %s", l.name, l.line, message)
}

// stop keeps the first error. A nil one changes nothing.
func (l *lines) stop(err error) {
	if l.err == nil {
		l.err = err
	}
}
