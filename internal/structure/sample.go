package structure

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// sample returns up to quota distinct rows of each class, in no meaningful
// order. It keeps the rows whose contents hash lowest, so the order of the file
// cannot matter, and copies of a row cannot crowd out its real neighbours.
func (d labelled) sample(ctx context.Context, quota int) ([][]int32, error) {
	type entry struct {
		hash uint64
		row  int32
	}
	kept := make([][]entry, d.classes)
	ceiling := slices.Repeat([]uint64{math.MaxUint64}, d.classes)
	prune := func(class int32) {
		slices.SortFunc(kept[class], func(a, b entry) int { return cmp.Compare(a.hash, b.hash) })
		kept[class] = slices.CompactFunc(kept[class], func(a, b entry) bool { return a.hash == b.hash })
		if len(kept[class]) >= quota {
			kept[class], ceiling[class] = kept[class][:quota], kept[class][quota-1].hash
		}
	}
	err := d.eachRow(ctx, func(i int, class int32, row []float32) {
		if hash := hashRow(row); hash <= ceiling[class] {
			if kept[class] = append(kept[class], entry{hash, int32(i)}); len(kept[class]) == 2*quota {
				prune(class)
			}
		}
	})
	rows := make([][]int32, d.classes)
	for class := range rows {
		prune(int32(class))
		rows[class] = make([]int32, len(kept[class]))
		for i, e := range kept[class] {
			rows[class][i] = e.row
		}
	}
	return rows, err
}

func hashRow(row []float32) uint64 {
	const odd = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
	hash := uint64(odd)
	for _, value := range row {
		hash = (hash ^ hash>>32 ^ uint64(math.Float32bits(value))) * odd
	}
	return (hash ^ hash>>32) * odd
}
