package train

import (
	"maps"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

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

// weigh sets the weights from the rows' own and the options.
func (e *examples) weigh(own []float64, o *modelv1.TrainOptions) error {
	e.stated = own
	named, err := e.namedWeights(o.ClassWeights)
	if err != nil {
		return err
	}
	if len(o.ClassWeights) > 0 {
		e.stated = e.timesClass(own, named)
	}
	e.weight = e.stated
	if o.Balanced {
		e.weight = e.timesClass(e.balance(own), named)
	}
	return nil
}

// worth returns how much each row counts in a metric; nil if all count alike.
func (e *examples) worth(metric modelv1.TuneMetric) []float64 {
	if metric == modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY {
		return e.balance(e.stated)
	}
	return e.stated
}

// balance gives every class the same total weight, and keeps the sum.
func (e *examples) balance(weights []float64) []float64 {
	totals := e.classTotals(weights)
	mean := sum(totals) / float64(len(totals))
	balanced := make([]float64, len(e.class))
	for row, class := range e.class {
		balanced[row] = weightOf(weights, int32(row)) / totals[class] * mean
	}
	return balanced
}

func (e *examples) timesClass(weights, ofClass []float64) []float64 {
	product := make([]float64, len(e.class))
	for row, class := range e.class {
		product[row] = weightOf(weights, int32(row)) * ofClass[class]
	}
	return product
}

func (e *examples) namedWeights(named map[string]float64) ([]float64, error) {
	weights := slices.Repeat([]float64{1}, len(e.classes))
	match := table.ClassMatcher(e.classes)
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

func weightOf(weights []float64, row int32) float64 {
	if len(weights) == 0 {
		return 1
	}
	return weights[row]
}
