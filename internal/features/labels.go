package features

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/table/notation"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// fewLabels are never taken for a measurement.
const fewLabels = 5

// checkLabels refuses labels that look like a measurement or an id, unless the
// user has said that they are classes.
func checkLabels(t *table.Table) error {
	if len(t.Labels) == 0 || t.Reading.GetLabelsAreClasses() || newLabelSample(t, sampleRows(t.Rows, surveyRows)).count <= fewLabels {
		return nil
	}
	spellings, counts := map[string]int{}, map[float64]int{}
	for _, label := range t.Labels {
		spellings[label]++
	}
	for label, count := range spellings {
		parsed := notation.Parse(table.Normalise(label))
		value, _ := parsed.In(notation.Style{}) // where it is ambiguous, either reading serves
		if parsed.Kind == notation.Word || !isFinite(value) {
			return checkWordsRecur(t, len(spellings))
		}
		counts[value] += count
	}
	if !looksContinuous(counts, t.Rows) {
		return nil
	}
	return problem.Invalid.Errorf("the labels look like a continuous value, with %d different numbers in %d rows: %w", len(counts), t.Rows, errNotClasses)
}

// checkWordsRecur catches a file whose last column holds names or notes. Rows
// that came from no file had their labels chosen on purpose.
func checkWordsRecur(t *table.Table, words int) error {
	if t.Reading.GetFormat() == "" || t.Rows < sureOfCounter || !isUniqueText("", words, t.Rows) {
		return nil
	}
	return problem.Invalid.Errorf("the labels look like names or ids, with %d different ones in %d rows: %w", words, t.Rows, errNotClasses)
}

var errNotClasses = problem.Invalid.Errorf("choose the column of classes with %v, or if these are classes, name their column with %v",
	problem.Option("label"), problem.Option("text"))

// looksContinuous tells measurements from numeric codes. Codes recur, and whole
// ones are usually numbered with few gaps.
func looksContinuous(counts map[float64]int, rows int) bool {
	var singles int
	var fractional bool
	for value, count := range counts {
		fractional = fractional || value != math.Trunc(value)
		if count == 1 {
			singles++
		}
	}
	values, k := slices.Sorted(maps.Keys(counts)), len(counts)
	if fractional {
		return (k > 10 && 10*singles > k && (k > 50 || rows < 10*k)) || (k > fewLabels && 2*singles > k) || (k > 15 && singles > 0 && fillsScale(values))
	}
	return k > 20 && 4*singles > k && rows < 5*k && values[k-1]-values[0] > 1.2*float64(k)
}

// fillsScale reports whether sorted values take most of the steps from the least
// to the greatest, as rounded measurements do: 0.1, 0.2, 0.3 and so on.
func fillsScale(values []float64) bool {
	step := math.Inf(1)
	for k := 1; k < len(values); k++ {
		step = min(step, values[k]-values[k-1])
	}
	return values[len(values)-1]-values[0] < 1.25*step*float64(len(values)) &&
		slices.ContainsFunc(values, func(value float64) bool { return value == math.Trunc(value) })
}

// A class is stray if it has a row or two where most have many.
const (
	strayRows = 2
	usualRows = 10
)

func strayClasses(classes []string, class []int32) (findings []*modelv1.Finding) {
	counts, first := make([]int, len(classes)), make([]int, len(classes))
	for i, k := range slices.Backward(class) {
		counts[k]++
		first[k] = i
	}
	var usual []string
	for k, count := range counts {
		if count >= usualRows {
			usual = append(usual, classes[k])
		}
	}
	for k, count := range counts {
		if count > strayRows || 2*len(usual) < len(classes)-1 || len(usual) == 0 {
			continue
		}
		message := fmt.Sprintf("the class %.80q has only %s", classes[k], []string{1: "one row", 2: "two rows"}[count])
		_, notNumber := strconv.ParseFloat(classes[k], 64)
		if near, ok := table.Nearest(classes[k], usual); ok && notNumber != nil {
			message += fmt.Sprintf(", and is close to %.80q", near)
		}
		findings = append(findings, &modelv1.Finding{Kind: "stray_class", Row: int64(first[k]) + 1, Message: message + ": it is kept as a class"})
	}
	return findings
}
