package train

import (
	"maps"
	"slices"

	"github.com/svmtree/svmtree/internal/dataset"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// examples is scaled, labelled rows to learn from.
type examples struct {
	schema  *dataset.Schema
	classes []string
	x       kernel.Matrix
	class   []int32   // of each row of x
	weight  []float64 // of each row of x: its own times its class's; nil if all are 1
	// byClass lists the rows of x in use. A fold of a cross-validation lists
	// only some, and shares the rest of the fields.
	byClass [][]int32
}

// prepare checks and scales a table, leaving out the rows that weigh nothing.
func prepare(t *dataset.Table, o *modelv1.TrainOptions, limits dataset.Limits) (*examples, error) {
	switch {
	case t.Rows == 0:
		return nil, problem.Invalid.Errorf("there are no rows to train on")
	case len(t.Labels) != t.Rows:
		return nil, problem.Invalid.Errorf("training needs a label for each row: there are %d rows and %d labels", t.Rows, len(t.Labels))
	case len(t.Weights) != 0 && len(t.Weights) != t.Rows:
		return nil, problem.Invalid.Errorf("there are %d rows and %d weights", t.Rows, len(t.Weights))
	}
	// The whole table is checked first, so that an error has the caller's row number.
	schema, err := dataset.Fit(t, o, limits)
	if err != nil {
		return nil, err
	}
	e := &examples{schema: schema}
	if e.classes, e.class, err = dataset.Classes(t.Labels, limits); err != nil {
		return nil, err
	}
	if err := e.checkRowWeights(t.Weights); err != nil {
		return nil, err
	}
	if slices.Contains(t.Weights, 0) {
		return prepare(t.Select(weightyRows(t.Weights)), o, limits)
	}
	if e.x, err = schema.Transform(t); err != nil {
		return nil, err
	}
	e.byClass = groupByClass(e.class, len(e.classes))
	if e.weight, err = e.combineWeights(t.Weights, o); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *examples) checkRowWeights(weights []float64) error {
	if len(weights) == 0 {
		return nil
	}
	for row, weight := range weights {
		if !weightSpan.holds(weight) {
			return problem.Invalid.Errorf("row %d: its weight must be a number from 0 to %g", row+1, weightSpan.high)
		}
	}
	if class := slices.Index(e.classTotals(weights), 0); class >= 0 {
		return problem.Invalid.Errorf("every row of class %q has weight 0, which leaves nothing to learn it from: give one a weight, or remove them", e.classes[class])
	}
	return nil
}

func weightyRows(weights []float64) []int32 {
	rows := make([]int32, 0, len(weights))
	for row, weight := range weights {
		if weight > 0 {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// combineWeights returns each row's own weight times its class's.
func (e *examples) combineWeights(own []float64, o *modelv1.TrainOptions) ([]float64, error) {
	if !o.Balanced && len(o.ClassWeights) == 0 {
		return own, nil
	}
	ofClass, err := e.namedWeights(o.ClassWeights)
	if err != nil {
		return nil, err
	}
	if o.Balanced {
		totals := e.classTotals(own)
		mean := sum(totals) / float64(len(totals))
		for class, total := range totals {
			ofClass[class] *= min(mean/total, weightSpan.high)
		}
	}
	combined := make([]float64, len(e.class))
	for row, class := range e.class {
		combined[row] = ofClass[class] * weightOf(own, int32(row))
	}
	return combined, nil
}

func (e *examples) namedWeights(named map[string]float64) ([]float64, error) {
	weights := slices.Repeat([]float64{1}, len(e.classes))
	match := dataset.ClassMatcher(e.classes)
	spelling := map[int32]string{}
	for _, label := range slices.Sorted(maps.Keys(named)) {
		class, ok := match(label)
		if !ok {
			return nil, problem.Invalid.Errorf("the class weights name %q, but no row has that label", label)
		}
		if earlier, twice := spelling[class]; twice {
			return nil, problem.Invalid.Errorf("the class weights name one class twice, as %q and %q", earlier, label)
		}
		spelling[class], weights[class] = label, named[label]
	}
	return weights, nil
}

func (e *examples) classTotals(weights []float64) []float64 {
	totals := make([]float64, len(e.classes))
	for row, class := range e.class {
		totals[class] += weightOf(weights, int32(row))
	}
	return totals
}

// size counts the rows of some classes.
func (e *examples) size(classes []int32) int {
	rows := 0
	for _, class := range classes {
		rows += len(e.byClass[class])
	}
	return rows
}

func (e *examples) classRows() []int64 {
	counts := make([]int64, len(e.byClass))
	for class, rows := range e.byClass {
		counts[class] = int64(len(rows))
	}
	return counts
}

func groupByClass(class []int32, classes int) [][]int32 {
	counts := make([]int, classes)
	for _, c := range class {
		counts[c]++
	}
	groups := make([][]int32, classes)
	for c, count := range counts {
		groups[c] = make([]int32, 0, count)
	}
	for row, c := range class {
		groups[c] = append(groups[c], int32(row))
	}
	return groups
}

func weightOf(weights []float64, row int32) float64 {
	if len(weights) == 0 {
		return 1
	}
	return weights[row]
}

func sum[T int | int64 | float64](values []T) (total T) {
	for _, value := range values {
		total += value
	}
	return total
}

// inUse returns the rows in use with their classes, and copies only if some are not.
func (e *examples) inUse() (kernel.Matrix, []int32) {
	if sum(e.classRows()) == int64(e.x.Rows) {
		return e.x, e.class
	}
	rows := slices.Concat(e.byClass...)
	class := make([]int32, len(rows))
	for i, row := range rows {
		class[i] = e.class[row]
	}
	return e.x.Select(rows), class
}
