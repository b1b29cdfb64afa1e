package features

import "github.com/svmtree/svmtree/internal/kernel"

// run is numbers that follow each other both as features and as encoded columns.
type run struct {
	numbers []number
	scaling kernel.Scaling
}

func runsOf(numbers []number) (runs []run) {
	for k, n := range numbers {
		if k == 0 || n.feature != numbers[k-1].feature+1 || n.column != numbers[k-1].column+1 {
			runs = append(runs, run{numbers: numbers[k:k]})
		}
		r := &runs[len(runs)-1]
		r.numbers = r.numbers[:len(r.numbers)+1]
		r.scaling.Add(n.center, n.factor, n.low, n.high)
	}
	return runs
}

// leastRun is the length from which scaling row by row in SIMD is the quicker way.
const leastRun = 12

// encode scales the numbers of a block, given the column of each feature.
func (r *run) encode(b *block, verdicts []verdict, columns []int) {
	first, count := &r.numbers[0], len(r.numbers)
	if columns = columns[first.feature:][:count]; count < leastRun && len(verdicts) > 1 || !adjacent(columns) {
		for k := range r.numbers {
			r.numbers[k].encode(b, verdicts, columns[k])
		}
		return
	}
	for i := range verdicts {
		row, out := b.rawRow(i)[columns[0]:], b.outRow(i)[first.column:]
		for k := r.scaling.Apply(out, row, 0); k < count; k = r.scaling.Apply(out, row, k+1) {
			out[k] = r.numbers[k].scaleUnusual(row[k], b.outRow(i), &verdicts[i])
		}
	}
}

func adjacent(columns []int) bool {
	for k, column := range columns {
		if column != columns[0]+k {
			return false
		}
	}
	return true
}
