package primal

import (
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
)

// takeWeights moves the weights out of w, leaving zeros. Only the columns that
// rows use can hold any.
func (l *Linear) takeWeights(w []float32, rows []int32) (weights kernel.Vector) {
	const sortingCost = 32 // of a column, in columns looked at
	stored := l.x.Width
	if l.x.Sparse != nil {
		stored = l.x.Select(rows).Sparse.Stored()
	}
	if stored*sortingCost >= len(w) {
		count := 0
		for _, weight := range w {
			if weight != 0 {
				count++
			}
		}
		weights = kernel.Vector{Columns: make([]int32, 0, count), Values: make([]float32, 0, count)}
		for column, weight := range w {
			weights.Append(int32(column), weight)
		}
		clear(w)
		return weights
	}
	columns := make([]int32, 0, stored)
	for _, row := range rows {
		columns = append(columns, l.x.Sparse[row].Columns...)
	}
	slices.Sort(columns)
	for _, column := range columns {
		weights.Append(column, w[column])
		w[column] = 0
	}
	return weights
}

// Prune returns the weights of a machine fitted to rows, without those that do
// not matter. Each that it drops moves no row's decision value by more than a
// hundredth of the margin, and together they hold at most a thousandth of ‖w‖².
func (l *Linear) Prune(weights kernel.Vector, rows []int32) kernel.Vector {
	const mostEffect, mostShare = 0.01, 0.001
	var longest float64
	for _, row := range rows {
		longest = max(longest, l.squaredNorms[row])
	}
	// Sizes are sorted into bands by the leading bits of their float32.
	const shift = 20
	band := func(weight float32) uint32 { return math.Float32bits(weight) << 1 >> (shift + 1) }
	var squares [1 << (31 - shift)]float64
	var counts [len(squares)]int32
	for _, weight := range weights.Values {
		squares[band(weight)] += float64(weight) * float64(weight)
		counts[band(weight)]++
	}
	least, kept, allowance := uint32(0), len(weights.Values), mostShare*weights.SquaredNorm()
	for end := band(float32(mostEffect / math.Sqrt(longest))); least < end && squares[least] <= allowance; least++ {
		allowance, kept = allowance-squares[least], kept-int(counts[least])
	}
	pruned := kernel.Vector{Columns: make([]int32, 0, kept), Values: make([]float32, 0, kept)}
	for k, weight := range weights.Values {
		if band(weight) >= least {
			pruned.Append(weights.Columns[k], weight)
		}
	}
	return pruned
}
