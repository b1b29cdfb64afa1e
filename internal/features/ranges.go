package features

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// extent is the two least and the two greatest values of a column, counting repeats.
type extent struct {
	least, nextLeast, nextGreatest, greatest float64
	leastRow, greatestRow                    int
	gaps                                     int
}

func (e *extent) span() float64 { return e.greatest - e.least }

// measure finds the extent of each column, and refuses what cannot be trained on.
func (c *Columns) measure() ([]extent, error) {
	t, inf := c.table, math.Inf(1)
	extents := slices.Repeat([]extent{{least: inf, nextLeast: inf, nextGreatest: -inf, greatest: -inf}}, len(t.Columns))
	for i := range t.Rows {
		for j, value := range t.Row(i) {
			switch e := &extents[j]; {
			case value >= e.nextLeast && value <= e.nextGreatest:
			case math.IsNaN(value):
				e.gaps++
			case math.IsInf(value, 0):
				return nil, c.cellError(i, j, faultInfinite)
			case math.Abs(value) > maxRaw:
				return nil, c.cellError(i, j, fmt.Sprintf("the value is too large to train on; the limit is %g", maxRaw))
			default:
				e.add(i, value)
			}
		}
	}
	return extents, nil
}

func (e *extent) add(row int, value float64) {
	e.nextLeast, e.nextGreatest = min(e.nextLeast, max(e.least, value)), max(e.nextGreatest, min(e.greatest, value))
	if value < e.least {
		e.least, e.leastRow = value, row
	}
	if value > e.greatest {
		e.greatest, e.greatestRow = value, row
	}
}

func (c *Columns) cellError(i, j int, fault string) error {
	if c.firstIndex != nil {
		return entryError(i, *c.firstIndex+uint32(j), fault)
	}
	return c.table.CellError(i, j, "%s", fault)
}

// sampleRows returns all the rows, or one at random from each of n even stretches.
func sampleRows(rows, n int) []int {
	sample, random := make([]int, min(rows, n)), rand.New(rand.NewPCG(1, 1))
	for k := range sample {
		from, to := k*rows/len(sample), (k+1)*rows/len(sample)
		sample[k] = from + random.IntN(to-from)
	}
	return sample
}

// sortedValues returns column j's values in some rows, and always its extremes.
func (c *Columns) sortedValues(j int, rows []int) []float64 {
	col := &c.columns[j]
	values := make([]float64, 0, len(rows)+2)
	for _, i := range rows {
		if value := c.table.Values[i*len(c.columns)+j]; !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	for _, extreme := range []float64{col.least, col.greatest} {
		if !slices.Contains(values, extreme) {
			values = append(values, extreme)
		}
	}
	slices.Sort(values)
	return values
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }

// tameRange is a column's range without its wild values: a hundredth of the rows
// at most, which lie many times that range beyond it.
type tameRange struct {
	least, greatest float64
	wild, firstWild int // how many rows, and the first
}

const (
	wildSpans  = 10
	sureOfWild = 20 // rows
)

func (c *Columns) findTameRange(j int) tameRange {
	col := &c.columns[j]
	whole, n := tameRange{least: col.least, greatest: col.greatest}, len(col.sample)
	if n < sureOfWild {
		return whole
	}
	low, high := col.sample[1+n/100], col.sample[n-2-n/100]
	reach := wildSpans * (high - low)
	low, high = low-reach, high+reach
	if reach == 0 || (col.least >= low && col.greatest <= high) {
		return whole
	}
	tame, above, below := tameRange{least: high, greatest: low}, math.Inf(1), math.Inf(-1)
	for i := c.table.Rows - 1; i >= 0; i-- {
		switch value := c.table.Row(i)[j]; {
		case value > high:
			tame.wild, tame.firstWild, above = tame.wild+1, i, min(above, value)
		case value < low:
			tame.wild, tame.firstWild, below = tame.wild+1, i, max(below, value)
		case !math.IsNaN(value):
			tame.least, tame.greatest = min(tame.least, value), max(tame.greatest, value)
		}
	}
	// A long tail also passes the fence, but leaves no such gap.
	gap := min(above-tame.greatest, tame.least-below)
	if gap < wildSpans*(tame.greatest-tame.least) || tame.wild > 1+c.table.Rows/100 {
		return whole
	}
	return tame
}

const sureOfFloor = 30 // rows

// floor returns the value under which a positive column seems to be in another
// unit, or 0. The nearer its lowest values come to 0, the lower that is.
func (col *column) floor() float64 {
	if col.least <= 0 || col.date || len(col.sample) < sureOfFloor {
		return 0
	}
	ratio := col.least / col.sample[len(col.sample)/10]
	return col.least * min(ratio*ratio, 0.1)
}

// findFarDistance returns a squared distance from the training ranges that few
// ordinary rows pass. In a table of many long-tailed columns most rows are the
// extreme of some, so it measures each training row against the others' ranges.
func (c *Columns) findFarDistance() float64 {
	distances := map[int]float64{}
	for _, col := range c.columns {
		if col.use != asNumber || col.date || col.tame.wild > 0 {
			continue
		}
		add := func(row int, beyond, span float64) {
			if excess := beyond/span - rangeSlack; span > 0 && excess > 0 {
				distances[row] += min(excess*excess, maxRaw)
			}
		}
		add(col.leastRow, col.nextLeast-col.least, col.greatest-col.nextLeast)
		add(col.greatestRow, col.greatest-col.nextGreatest, col.nextGreatest-col.least)
	}
	farthest := slices.SortedFunc(maps.Values(distances), func(a, b float64) int { return cmp.Compare(b, a) })
	far := min(2, 300/float64(c.table.Rows)) // few rows understate a range
	if passing := c.table.Rows / 250; passing < len(farthest) && c.table.Rows >= sureOfLeast {
		far = max(far, farthest[passing])
	}
	return far
}

// Where the training ranges start at 0, rows in a smaller unit stay inside them,
// huddled in a corner where no training row is. Their sum gives them away.
const (
	shrunkShare   = 0.25 // of the least sum in training
	sureOfLeast   = 100  // rows
	sureOfSumming = 4    // numeric features; one or two are often near 0 by chance
)

// findLeastSum returns the sum under which a row counts as shrunk, or 0. Negative
// features give 0, since the origin may then lie amid the data.
func (c *Columns) findLeastSum(features []*modelv1.Feature) float64 {
	var summed []int
	for j, f := range features {
		if !hasCategories(f) && !isWords(f) && !isUnused(f) && !f.GetDate() {
			if c.columns[j].least < 0 {
				return 0
			}
			summed = append(summed, j)
		}
	}
	if c.table.Rows < sureOfLeast || len(summed) < sureOfSumming {
		return 0
	}
	least := math.Inf(1)
	for i := range c.table.Rows {
		row, sum := c.table.Row(i), 0.0
		for _, j := range summed {
			if !math.IsNaN(row[j]) {
				sum += row[j]
			}
			if sum >= least {
				break
			}
		}
		least = min(least, sum)
	}
	return shrunkShare * least
}
