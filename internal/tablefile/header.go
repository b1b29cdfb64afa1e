package tablefile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// shape is what the later rows of a sample say about the table. Against it the
// first rows are judged to be titles, a header or data.
type shape struct {
	options *Options
	rows    []*record
	width   int
	numeric []int // the columns that hold mostly numbers or dates
	textual []int // the others that hold anything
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
		var values, words int
		for _, r := range later {
			s.count(r.text(j), &values, &words)
		}
		if values > 0 && values >= words {
			s.numeric = append(s.numeric, j)
		} else if words > 0 {
			s.textual = append(s.textual, j)
		}
	}
	return s
}

func (s *shape) count(text string, values, words *int) {
	switch {
	case s.options.isMissing(text):
	case isValue(text):
		*values++
	default:
		*words++
	}
}

// clues is how a row compares with those below it.
type clues struct {
	values, words  int // in the numeric columns
	known, strange int // categories that later rows or the model have, and have not
	namesLabel     bool
}

var labelName = regexp.MustCompile(`(?i)^(class|classes|labels?|target|category|species|outcome)$`)

func (s *shape) compare(i int) (c clues) {
	r := s.rows[i]
	for _, j := range s.numeric {
		words := c.words
		if s.count(r.text(j), &c.values, &c.words); c.words > words && ((j == s.width-1 && s.options.Model == nil) || s.isLabelName(r.text(j))) {
			c.namesLabel = !slices.ContainsFunc(s.rows[i+1:], func(later *record) bool { return later.text(j) == r.text(j) })
		}
	}
	trained := s.trainedWords()
	for _, j := range s.textual {
		uses := map[string]int{}
		for _, later := range s.rows[i+1:] {
			uses[later.text(j)]++
		}
		switch text := r.text(j); {
		case s.options.isMissing(text):
		case uses[text] > 0 || trained[table.NormalCategory(text)]:
			c.known++
		case s.isLabelName(text):
			c.namesLabel = true
		case 2*len(uses) < len(s.rows)-i: // ids and free text are new in every row
			c.strange++
		}
	}
	return c
}

func (s *shape) isLabelName(text string) bool {
	return labelName.MatchString(text) || strings.EqualFold(text, s.options.Label)
}

func (s *shape) trainedWords() map[string]bool {
	words := map[string]bool{}
	for _, class := range s.options.Model.GetClasses() {
		words[class] = true
	}
	for _, feature := range s.options.Model.GetFeatures() {
		for _, category := range feature.GetCategories() {
			words[category] = true
		}
	}
	return words
}

// mostTitles is how far down a table may start.
const mostTitles = 100

// findStart returns the row where the table starts, and whether it is a header.
func (s *shape) findStart() (start int, headed bool, err error) {
	top := s.rows[:min(len(s.rows), mostTitles)]
	if i := slices.IndexFunc(top, s.options.namesFeatures); i >= 0 && s.options.Header != "no" {
		return i, true, nil
	}
	for start < len(top)-1 && s.isTitle(start) {
		start++
	}
	if headed = s.options.Header == "yes"; s.options.Header == "" {
		headed, err = s.isHeader(start)
	}
	// With no header below it, a row of the table's width is data that has gaps.
	for !headed && s.options.classifies() && start > 0 && len(top[start-1].cells) == s.width {
		start--
	}
	return start, headed, err
}

// namesFeatures reports whether a row is plainly the header of a file for the model.
func (o *Options) namesFeatures(r *record) bool {
	names := o.neededNames()
	if table.Positional(names) || len(r.cells) < len(names) {
		return false
	}
	_, err := table.MatchNames(names, r.texts())
	return err == nil
}

// isTitle reports whether a row can be neither data nor the header: it is a few
// words, or too many above a row of names.
func (s *shape) isTitle(i int) bool {
	r, used := s.rows[i], len(s.numeric)+len(s.textual)
	filled := len(slices.DeleteFunc(r.texts(), s.options.isMissing))
	few := 2*filled <= used && (used > 2 || r.text(s.width-1) == "")
	if filled == 0 || (!few && len(r.cells) == s.width) {
		return false
	}
	c := s.compare(i)
	if c.values > c.words || c.known > 0 {
		return false
	}
	next := s.compare(i + 1)
	return few || next.words > next.values
}

// isHeader judges the first row of the table.
func (s *shape) isHeader(i int) (bool, error) {
	const enoughRows, enoughColumns = 10, 10
	c := s.compare(i)
	counts := s.countsFromZero(s.rows[i]) && !slices.ContainsFunc(s.rows[i+1:], s.countsFromZero) // as pandas names columns
	switch {
	case c.words > c.values, c.namesLabel && (c.known == 0 || len(s.numeric) == 0):
		return true, nil
	case len(s.numeric) == 0 && s.options.Model != nil: // as in training, unless it plainly differs
		return c.known == 0 && (c.strange > 1 || !table.Positional(s.options.neededNames())), nil
	case len(s.numeric) == 0:
		return c.known == 0 || c.strange > c.known, nil
	case c.known > 0:
		return false, nil
	case c.words > 0 && (c.strange > 0 || c.words == c.values):
		return true, nil
	case counts && (s.options.Model == nil || len(s.numeric) >= enoughColumns):
		return true, nil
	case counts && i+1 < len(s.rows),
		s.options.Model == nil && len(s.rows) >= enoughRows && s.rises(s.rows[i]) && !slices.ContainsFunc(s.rows[i+1:], s.rises): // years, or wavelengths
		return false, problem.Invalid.Errorf("this could be column names or a row of data: say which with %[1]v yes or %[1]v no", optionHeader)
	}
	return false, nil
}

func (s *shape) countsFromZero(r *record) bool {
	for k, j := range s.numeric {
		if r.text(j) != strconv.Itoa(k) && r.text(j) != strconv.Itoa(j) {
			return false
		}
	}
	return len(s.numeric) > 2
}

func (s *shape) rises(r *record) bool {
	var last float64
	for k, j := range s.numeric {
		number, err := strconv.ParseFloat(r.text(j), 64)
		if err != nil || (k > 0 && number <= last) {
			return false
		}
		last = number
	}
	return len(s.numeric) > 2
}
