package routing

import (
	"cmp"
	"maps"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// Thresholds checks the least probabilities that a caller gives by label.
func Thresholds(classes []string, byLabel map[string]float64) (thresholds []Threshold, err error) {
	if len(byLabel) == 0 {
		return nil, nil
	}
	const option = problem.Option("threshold")
	match, named := table.ClassMatcher(classes), map[int32]bool{}
	for _, label := range slices.Sorted(maps.Keys(byLabel)) {
		class, known := match(label)
		switch p := byLabel[label]; {
		case !known:
			return nil, problem.Invalid.Errorf("%v names %.80q, but the model's classes are %s", option, label, table.QuoteList(classes))
		case named[class]:
			return nil, problem.Invalid.Errorf("%v names the class %.80q twice", option, classes[class])
		case !(p >= 0 && p <= 1):
			return nil, problem.Invalid.Errorf("%v for %.80q is %v; it must be a probability from 0 to 1", option, label, p)
		}
		named[class], thresholds = true, append(thresholds, Threshold{class, byLabel[label]})
	}
	slices.SortFunc(thresholds, func(a, b Threshold) int { return cmp.Compare(a.Class, b.Class) })
	return thresholds, nil
}
