package routing

import (
	"maps"
	"slices"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
)

// Sparse rows meet only linear machines, so the push of each value is exact: the
// value times its weights on the way to the class.
func (e *Explainer) valuePushes(row kernel.Vector, class int32) []float64 {
	pushes := make([]float64, len(row.Columns))
	for machine, sign := range machinesTo(e.model, class) {
		weights := machine.SparseWeights
		for k, column := range row.Columns {
			if at, ok := slices.BinarySearch(weights.Columns, column); ok {
				pushes[k] += sign * float64(weights.Values[at]) * float64(row.Values[k])
			}
		}
	}
	return pushes
}

// sparsePushes is Pushes for sparse rows.
func (e *Explainer) sparsePushes(row kernel.Vector, class int32, others kernel.Sparse) (pushes []Push) {
	sizes := map[int32]float64{}
	add := func(row kernel.Vector, factor float64) {
		for k, push := range e.valuePushes(row, class) {
			sizes[e.model.Schema.SourceOf(row.Columns[k])] += factor * push
		}
	}
	add(row, 1)
	for _, other := range others {
		add(other, -1/float64(len(others)))
	}
	for _, feature := range slices.Sorted(maps.Keys(sizes)) {
		pushes = append(pushes, Push{feature, sizes[feature]})
	}
	return pushes
}

// sparseReasons compares row i of an encoder's table, which x encodes, with itself
// when a word or a value is left out.
func (e *Explainer) sparseReasons(encoder features.Encoder, i int, x kernel.Vector, class int32) (reasons []Reason) {
	for _, credit := range encoder.Credits(i, x.Columns, e.valuePushes(x, class)) {
		reasons = append(reasons, Reason{credit.Column, credit.Word, credit.Amount})
	}
	return reasons
}
