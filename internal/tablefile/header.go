package tablefile

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/svmtree/svmtree/internal/table"
)

// shape is what the later rows of a sample say about the table. Against it the
// first rows are judged to be titles, a header or data.
type shape struct {
	options *Options
	rows    []*record
	width   int
	used    []int // the columns that hold anything
	numeric []int // those that hold mostly numbers
}

func newShape(sample []*record, o *Options) *shape {
	const enoughRows = 50
	s := &shape{options: o, rows: sample}
	later := sample[min((len(sample)+1)/2, len(sample)-1):]
	later = later[:min(len(later), enoughRows)]
	widths := map[int]int{}
	for _, r := range later {
		n := len(r.cells)
		if widths[n]++; widths[n] > widths[s.width] || (widths[n] == widths[s.width] && n > s.width) {
			s.width = n
		}
	}
	for j := range s.width {
		var filled, numbers, words int
		for _, r := range later {
			number, word := s.options.judge(r.text(j))
			filled, numbers, words = filled+min(1, len(r.text(j))), numbers+number, words+word
		}
		if filled > 0 {
			s.used = append(s.used, j)
		}
		if numbers > 0 && numbers >= words {
			s.numeric = append(s.numeric, j)
		}
	}
	return s
}

func (o *Options) judge(text string) (number, word int) {
	switch {
	case o.isMissing(text):
		return 0, 0
	case looksNumeric(text):
		return 1, 0
	}
	return 0, 1
}

// tally counts what a row holds where numbers are expected.
func (s *shape) tally(r *record) (numbers, words int) {
	for _, j := range s.numeric {
		number, word := s.options.judge(r.text(j))
		numbers, words = numbers+number, words+word
	}
	return numbers, words
}

func (s *shape) covered(r *record) int {
	var n int
	for _, j := range s.used {
		if r.text(j) != "" {
			n++
		}
	}
	return n
}

// spans reports whether a row has a cell in every column, but perhaps an index.
func (s *shape) spans(r *record) bool {
	n := s.covered(r)
	return n > 0 && (n == len(s.used) || (n == len(s.used)-1 && r.text(s.used[0]) == ""))
}

// findStart returns the row where the table starts, and whether it is a header.
// Only rows that cannot be data are ever passed over, as titles.
func (s *shape) findStart() (start int, headed bool, err error) {
	data := 0
	for data < len(s.rows)-1 && !s.passesAsData(data) {
		data++
	}
	if s.options.Header != "no" {
		if start := slices.IndexFunc(s.rows[:data+1], s.namesFeatures); start >= 0 {
			return start, true, nil
		}
		if start := s.headerAmong(s.rows[:data]); start >= 0 {
			return start, !s.isFaultyData(start), nil
		}
	}
	for start < data && s.isTitle(s.rows[start]) {
		start++
	}
	if s.options.Header != "" {
		return start, s.options.Header == "yes", nil
	}
	headed, err = s.isHeader(start)
	return start, headed, err
}

func (s *shape) passesAsData(i int) bool {
	r := s.rows[i]
	if numbers, words := s.tally(r); numbers+words > 0 {
		return numbers > words
	}
	// With no word where numbers belong, it may be a row whose numbers are missing.
	repeated, _ := s.repeats(i)
	return s.spans(r) || (repeated > 0 && len(s.numeric) > 0) ||
		slices.ContainsFunc(s.numeric, func(j int) bool { return r.text(j) != "" })
}

// isTitle reports whether a row is a few words, too few for a row of the table.
func (s *shape) isTitle(r *record) bool {
	numbers, words := s.tally(r)
	return numbers <= words && !s.spans(r) && (s.covered(r) <= 1 || 2*s.covered(r) <= len(s.used) || len(r.cells) != s.width)
}

func (s *shape) namesFeatures(r *record) bool {
	names := s.options.featureNames()
	if table.Positional(names) {
		return false
	}
	_, err := table.MatchNames(names, r.texts())
	return err == nil
}

// headerAmong picks the header from the rows above the data, or returns -1.
func (s *shape) headerAmong(rows []*record) int {
	// A sentence split at its spaces can span the table too, but seldom exactly.
	if i := slices.IndexFunc(rows, func(r *record) bool { return s.spans(r) && r.filled() <= s.width }); i >= 0 {
		return i
	}
	if last := len(rows) - 1; last >= 0 && s.covered(rows[last]) > 1 && 2*s.covered(rows[last]) > len(s.used) {
		return last
	}
	return -1
}

// isFaultyData tells a first row with a stray word from a header: it also has a
// number, and a text that later rows repeat.
func (s *shape) isFaultyData(i int) bool {
	repeated, _ := s.repeats(i)
	numbers, _ := s.tally(s.rows[i])
	return s.options.Header == "" && numbers > 0 && repeated > 0
}

// repeats counts the cells of row i, in text columns, that later rows repeat
// and that they do not.
func (s *shape) repeats(i int) (repeated, unique int) {
	for _, j := range s.used {
		text := s.rows[i].text(j)
		if _, numeric := slices.BinarySearch(s.numeric, j); numeric || s.options.isMissing(text) {
			continue
		}
		if s.recurs(i, j) {
			repeated++
		} else {
			unique++
		}
	}
	return repeated, unique
}

func (s *shape) recurs(i, j int) bool {
	text := s.rows[i].text(j)
	return slices.ContainsFunc(s.rows[i+1:], func(r *record) bool { return r.text(j) == text })
}

var (
	labelName    = regexp.MustCompile(`(?i)^(class|classes|labels?|target|category|species|outcome)$`)
	errAmbiguous = errors.New("this could be column names or a row of data: say which with --header yes or --header no")
)

// isHeader judges a first row that would also pass as data: one in a table of
// text alone, or one whose names are numbers.
func (s *shape) isHeader(i int) (bool, error) {
	r := s.rows[i]
	repeated, unique := s.repeats(i)
	if len(s.numeric) == 0 {
		return repeated < unique && !s.holdsCategory(r) || s.namesLabel(r), nil
	}
	if repeated > 0 || i == len(s.rows)-1 || s.holdsCategory(r) {
		return false, nil
	}
	if s.namesLabel(r) {
		return true, nil
	}
	const enoughRows, enoughColumns = 10, 5
	names, next := s.numbers(r), s.numbers(s.rows[i+1])
	strangeLabel := len(s.rows) >= enoughRows && !s.recurs(i, s.used[len(s.used)-1])
	switch _, words := s.tally(r); {
	case words > 0 && unique > 0 && strangeLabel:
		return true, nil
	case isStepping(next):
		return false, nil
	case isStepping(names) && names[0] == 0 && names[1] == 1: // pandas's default names
		return strangeLabel || len(names) >= enoughColumns, nil
	case strangeLabel && unique > 0 && (isStepping(names) || (len(names) >= enoughColumns && isMonotonic(names) && !isMonotonic(next))):
		return false, errAmbiguous
	}
	return false, nil
}

// namesLabel reports whether a row holds the name of the label column.
func (s *shape) namesLabel(r *record) bool {
	return slices.ContainsFunc(r.texts(), func(text string) bool {
		named := strings.EqualFold(text, s.options.Label) || strings.EqualFold(text, s.options.Model.GetTraining().GetLabelColumn())
		return labelName.MatchString(text) || (named && text != "" && !looksNumeric(text))
	})
}

// holdsCategory reports whether a row holds a word that the model was trained on.
func (s *shape) holdsCategory(r *record) bool {
	words := slices.Clone(s.options.Model.GetClasses())
	for _, feature := range s.options.Model.GetFeatures() {
		words = append(words, feature.GetCategories()...)
	}
	slices.Sort(words)
	return slices.ContainsFunc(r.texts(), func(text string) bool {
		_, found := slices.BinarySearch(words, table.NormalCategory(text))
		return found && !looksNumeric(text)
	})
}

func (s *shape) numbers(r *record) []float64 {
	var numbers []float64
	for _, j := range s.numeric {
		if number, err := strconv.ParseFloat(r.text(j), 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// isStepping reports whether numbers go up or down in equal steps, as years do.
func isStepping(numbers []float64) bool {
	for k := 2; k < len(numbers); k++ {
		if numbers[k]-numbers[k-1] != numbers[1]-numbers[0] {
			return false
		}
	}
	return len(numbers) > 2 && numbers[0] != numbers[1]
}

func isMonotonic(numbers []float64) bool {
	for k := 1; k < len(numbers); k++ {
		if numbers[k] == numbers[k-1] || (numbers[k] > numbers[k-1]) != (numbers[1] > numbers[0]) {
			return false
		}
	}
	return true
}
