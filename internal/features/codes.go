package features

import (
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/table"
)

// labelSample is some rows with their labels, numbered from 0.
type labelSample struct {
	rows, labels []int
	count        int
}

func newLabelSample(t *table.Table, rows []int) labelSample {
	if len(t.Labels) == 0 {
		return labelSample{}
	}
	sample := labelSample{rows: rows}
	var labels table.Dictionary
	for _, i := range rows {
		sample.labels = append(sample.labels, labels.Add(t.Labels[i]))
	}
	sample.count = len(labels.Words)
	return sample
}

const (
	leastCodes = 10
	// Neighbouring codes differ in their labels this many times as much as
	// chance allows, and at least this share as much as any two do.
	codeSignal    = 3
	codeRoughness = 0.7
)

// findCodes returns the values of column j as categories if they are whole
// numbers that matter to the label while their order does not. It compares
// successive differences with the variance, as von Neumann's ratio does (1941).
func (c *Columns) findCodes(j int, sorted []float64, sample labelSample) []string {
	col := &c.columns[j]
	codes := slices.Compact(slices.Clone(sorted))
	if col.stated || col.date || c.imputes() || sample.count < 2 || len(codes) < leastCodes || len(codes) > mostLevels ||
		len(sorted) < leastLevelRows*len(codes) || slices.ContainsFunc(codes, func(code float64) bool { return code != math.Trunc(code) }) {
		return nil
	}
	all, byCode := newTally(sample.count), make([]tally, len(codes))
	for k := range byCode {
		byCode[k] = newTally(sample.count)
	}
	for n, i := range sample.rows {
		if k, found := slices.BinarySearch(codes, c.table.Row(i)[j]); found {
			byCode[k].add(sample.labels[n])
			all.add(sample.labels[n])
		}
	}
	byCode = slices.DeleteFunc(byCode, func(t tally) bool { return t.rows == 0 })
	var spread, steps float64
	for k, t := range byCode {
		spread += t.rows * t.distance(all)
		if k > 0 {
			before := byCode[k-1]
			steps += t.rows * before.rows / (t.rows + before.rows) * t.distance(before)
		}
	}
	chance := all.impurity() * float64(len(byCode)-1)
	if !(steps > codeSignal*chance && steps-chance >= codeRoughness*(spread-chance)) {
		return nil
	}
	names := make([]string, len(codes))
	for k, code := range codes {
		names[k] = formatCode(code)
	}
	slices.Sort(names)
	return names
}

// tally counts the labels of some rows.
type tally struct {
	counts []float64
	rows   float64
}

func newTally(labels int) tally { return tally{counts: make([]float64, labels)} }

func (t *tally) add(label int) {
	t.counts[label]++
	t.rows++
}

// distance is the squared distance between the shares of the labels in two tallies.
func (t *tally) distance(other tally) (sum float64) {
	for label, count := range t.counts {
		d := count/t.rows - other.counts[label]/other.rows
		sum += d * d
	}
	return sum
}

// impurity is the chance that two of the rows have different labels.
func (t *tally) impurity() float64 {
	impurity := 1.0
	for _, count := range t.counts {
		impurity -= count * count / (t.rows * t.rows)
	}
	return impurity
}
