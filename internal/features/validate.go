package features

import (
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/features/words"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Bounds that keep the arithmetic finite.
const (
	maxRaw      = 1e150 // of training values, whose squares are summed
	maxScaled   = 1e15  // of scaled training values, whose squares a float32 kernel sums
	maxFactor   = 1e6   // of weights, and of a curve's knots and heights
	leastKnotUp = 1e-20 // from one knot to the next, which bounds a curve's slope
)

func validate(stored *modelv1.Schema) error {
	features := stored.GetFeatures()
	if stored.GetWide() != nil {
		if len(features) > 0 || stored.GetRemainder() || len(stored.GetOrder()) > 0 {
			return problem.Invalid.Errorf("the schema has both wide features and others")
		}
		return nil // if they are not sound, the layout has no columns
	}
	if len(features) == 0 || len(features) > table.MaxFeatures {
		return problem.Invalid.Errorf("the schema has %d features", len(features))
	}
	for j, f := range features {
		column := table.DescribeColumn(j, f.GetName())
		if fault := featureFault(f, stored.GetRanked()); fault != "" {
			return problem.Invalid.Errorf("%v %s", column, fault)
		}
		low, high := insideRange(f)
		if reach := max(f.GetCenter()-low, high-f.GetCenter()) * math.Abs(f.GetFactor()); !(reach <= maxScaled) {
			return problem.Invalid.Errorf("%v has values too large for the kernel: use %v minmax or standard", column, problem.Option("scale"))
		}
	}
	indexed := stored.FirstIndex != nil
	switch {
	case stored.GetFirstIndex() > 1, indexed && slices.ContainsFunc(features, hasCategories),
		stored.GetRemainder() && (!indexed || len(stored.GetWeights()) > 0):
		return problem.Invalid.Errorf("the schema's LIBSVM indices are inconsistent")
	case !isFiniteSize(stored.GetLeastSum()) || !isFiniteSize(stored.GetFarDistance()):
		return problem.Invalid.Errorf("the schema's least sum or far distance is negative or not a number")
	case !areBounded(stored.GetWeights()):
		return problem.Invalid.Errorf("the schema has a weight that is too large or not a number")
	case len(stored.GetOrder()) > 0 && !isPermutation(stored.GetOrder(), len(features)):
		return problem.Invalid.Errorf("the schema's order does not list each feature once")
	}
	return checkNames(featureNames(features))
}

// featureFault says what is wrong with a feature, if anything is.
func featureFault(f *modelv1.Feature, ranked bool) string {
	for _, value := range []float64{f.GetCenter(), f.GetMin(), f.GetMax(), f.GetFill(), f.GetGapFill(), f.GetFloor()} {
		if !(math.Abs(value) <= maxRaw) {
			return "has a value that is too large or not a number"
		}
	}
	categories := f.GetCategories()
	switch {
	case f == nil:
		return "is empty"
	case !slices.IsSorted(categories) || len(slices.Compact(slices.Clone(categories))) != len(categories):
		return "has categories that repeat or are out of order"
	case hasCategories(f) && !table.IsPosition(f.GetFill(), len(categories)):
		return "has a fill that is not one of its categories"
	case f.GetMin() > f.GetMax():
		return "has a range that ends before it starts"
	case slices.ContainsFunc(f.GetCalendar(), func(part modelv1.CalendarPart) bool { return !slices.Contains(calendarParts, part) }):
		return "has an unknown part of a date"
	case !calendarRangesFit(f):
		return "has ranges that do not fit the parts of its date"
	case isWords(f) && (hasCategories(f) || isUnused(f)):
		return "has a vocabulary, but is not free text"
	case isWords(f):
		return words.Fault(f.GetVocabulary())
	case ranked && !hasCategories(f) && !isUnused(f) && !isCurve(f.GetKnots(), f.GetHeights()):
		return "has a curve whose knots do not rise or match its heights"
	}
	return ""
}

func isCurve(knots, heights []float32) bool {
	for k := 1; k < len(knots); k++ {
		if knots[k]-knots[k-1] < leastKnotUp {
			return false
		}
	}
	return len(knots) > 0 && len(knots) <= kernel.MaxKnots && len(heights) == len(knots) && areBounded(knots) && areBounded(heights)
}

func isFiniteSize(value float64) bool { return value >= 0 && !math.IsInf(value, 0) }

func areBounded(values []float32) bool {
	return !slices.ContainsFunc(values, func(value float32) bool { return !(math.Abs(float64(value)) <= maxFactor) })
}

func isPermutation(order []int32, n int) bool {
	for k, f := range slices.Sorted(slices.Values(order)) {
		if int(f) != k {
			return false
		}
	}
	return len(order) == n
}

// checkNames requires that all names are empty, or all are distinct.
func checkNames(names []string) error {
	if !slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
		return nil
	}
	if j := slices.Index(names, ""); j >= 0 {
		return problem.Invalid.Errorf("%v has no name, though others have", problem.Column{Index: j})
	}
	_, err := table.MatchNames(names, names)
	return err
}
