package train

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func (e *Examples) checkRowWeights(weights []float64) error {
	if len(weights) == 0 {
		return nil
	}
	for row, weight := range weights {
		if !weightSpan.holds(weight) {
			return problem.Invalid.Errorf("%v: its weight must be a number from 0 to %g", problem.Row(row), weightSpan.high)
		}
	}
	if class := slices.Index(e.ClassTotals(weights), 0); class >= 0 {
		return problem.Invalid.Errorf("every row of class %q has weight 0, which leaves nothing to learn it from: give one a weight, or remove them", e.Classes[class])
	}
	return nil
}

func rowsWithWeight(weights []float64) []int32 {
	rows := make([]int32, 0, len(weights))
	for row, weight := range weights {
		if weight > 0 {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// weigh sets the weights from the rows' own and the options.
func (e *Examples) weigh(own []float64, o *modelv1.TrainOptions) error {
	e.OwnWeight, e.GivenWeight = own, own
	named, err := e.namedWeights(o.GetClassWeights())
	if err != nil {
		return err
	}
	if len(o.GetClassWeights()) > 0 {
		e.GivenWeight = e.timesClass(own, named)
	}
	e.Weight = e.GivenWeight
	if o.GetBalanced() {
		e.Weight = e.timesClass(e.Balance(own), named)
	}
	return nil
}

// Balance gives every class the same total weight, and keeps the sum.
func (e *Examples) Balance(weights []float64) []float64 {
	totals := e.ClassTotals(weights)
	mean := floats.Sum(totals) / float64(len(totals))
	balanced := make([]float64, len(e.Class))
	for row, class := range e.Class {
		balanced[row] = WeightOf(weights, int32(row)) / totals[class] * mean
	}
	return balanced
}

func (e *Examples) timesClass(weights, ofClass []float64) []float64 {
	product := make([]float64, len(e.Class))
	for row, class := range e.Class {
		product[row] = WeightOf(weights, int32(row)) * ofClass[class]
	}
	return product
}

func (e *Examples) namedWeights(named map[string]float64) ([]float64, error) {
	weights := slices.Repeat([]float64{1}, len(e.Classes))
	match := table.ClassMatcher(e.Classes)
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

func (e *Examples) ClassTotals(weights []float64) []float64 {
	totals := make([]float64, len(e.Classes))
	for row, class := range e.Class {
		totals[class] += WeightOf(weights, int32(row))
	}
	return totals
}

// WeightOf returns a row's weight, which is 1 if there are none.
func WeightOf(weights []float64, row int32) float64 {
	if len(weights) == 0 {
		return 1
	}
	return weights[row]
}
