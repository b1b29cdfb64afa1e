package table

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/svmtree/svmtree/internal/problem"
)

// Classes returns the sorted classes among labels, and each row's class.
func Classes(labels []string, limits Limits) (classes []string, ids []int32, err error) {
	if len(labels) == 0 {
		return nil, nil, problem.Invalid.Errorf("the rows have no labels")
	}
	ids = make([]int32, len(labels))
	var spellings []string
	seen := map[string]int32{}
	for i, label := range labels {
		id, ok := seen[label]
		if !ok {
			id = int32(len(spellings))
			seen[label] = id
			spellings = append(spellings, Normalise(label))
			if spellings[id] == "" {
				return nil, nil, problem.Invalid.Errorf("%v has no label", problem.Row(i))
			}
		}
		ids[i] = id
	}
	if whole, ok := wholeNumbers(spellings); ok {
		spellings = whole
	}
	classes = slices.Compact(slices.Sorted(slices.Values(spellings)))
	classOf := make([]int32, len(spellings))
	for id, spelling := range spellings {
		class, _ := slices.BinarySearch(classes, spelling)
		classOf[id] = int32(class)
	}
	for i, id := range ids {
		ids[i] = classOf[id]
	}
	if err := checkClasses(classes, limits); err != nil {
		return nil, nil, err
	}
	return classes, ids, nil
}

func checkClasses(classes []string, limits Limits) error {
	switch {
	case len(classes) == 1:
		return problem.Invalid.Errorf("there is only one class, %.80q: training needs at least two classes; if the labels are in another column, name it with %v",
			classes[0], problem.Option("label"))
	case limits.Classes > 0 && len(classes) > limits.Classes:
		return problem.Limit.Errorf("the data has %d classes, over the limit of %d (%v)", len(classes), limits.Classes, problem.Option("max_classes"))
	}
	return nil
}

// A leading zero marks a code, which is not a number. An exponent counts only
// as programs print it, since 1E3 is as likely a code.
var (
	plainWhole    = regexp.MustCompile(`^\+?(-?(?:0|[1-9]\d*))(?:\.0*)?$`)
	exponentWhole = regexp.MustCompile(`^[+-]?\d(\.\d+[eE][+-]?|[eE][+-])\d+$`)
)

// wholeNumber returns the shortest spelling of a label such as +1 or 1.0.
func wholeNumber(label string) (string, bool) {
	if match := plainWhole.FindStringSubmatch(label); match != nil {
		if match[1] == "-0" {
			return "0", true
		}
		return match[1], true
	}
	if exponentWhole.MatchString(label) {
		if value, _ := strconv.ParseFloat(label, 64); value == math.Trunc(value) && math.Abs(value) < 1<<53 {
			return strconv.FormatInt(int64(value), 10), true
		}
	}
	return "", false
}

func wholeNumbers(labels []string) (shortest []string, all bool) {
	for _, label := range labels {
		whole, ok := wholeNumber(label)
		if !ok {
			return nil, false
		}
		shortest = append(shortest, whole)
	}
	return shortest, true
}

// LabelSpeller returns a function that spells a label as it would be spelled
// among classes: 7.0 is 7 if they are all whole numbers.
func LabelSpeller(classes []string) func(label string) string {
	if _, numbered := wholeNumbers(classes); !numbered {
		return Normalise
	}
	return func(label string) string {
		label = Normalise(label)
		if whole, ok := wholeNumber(label); ok {
			return whole
		}
		return label
	}
}

// ClassMatcher returns a function that finds a label among classes, by the
// rules of Classes. Goroutines may share it.
func ClassMatcher(classes []string) func(label string) (class int32, ok bool) {
	byName := make(map[string]int32, len(classes))
	truths := map[string]int32{}
	for class, name := range classes {
		byName[name] = int32(class)
		if truth := NormalCategory(name); truth == "true" || truth == "false" {
			truths[truth] = int32(class)
		}
	}
	spell := LabelSpeller(classes)
	return func(label string) (int32, bool) {
		if class, ok := byName[label]; ok {
			return class, true
		}
		label = spell(label)
		class, ok := byName[label]
		if !ok { // true is TRUE in a workbook and True from pandas
			class, ok = truths[NormalCategory(label)]
		}
		return class, ok
	}
}

// LabelWarnings points out classes that differ only in case.
func LabelWarnings(classes []string) []string {
	twins := CaseTwins(classes)
	if twins == nil {
		return nil
	}
	return []string{fmt.Sprintf("the labels %s differ only in case, and are kept as different classes", QuoteList(twins))}
}

// CaseTwins returns those of some distinct words that differ only in case.
func CaseTwins(words []string) (twins []string) {
	groups := map[string][]string{}
	for _, word := range words {
		groups[strings.ToLower(word)] = append(groups[strings.ToLower(word)], word)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		if len(groups[key]) > 1 {
			twins = append(twins, groups[key]...)
		}
	}
	return twins
}
