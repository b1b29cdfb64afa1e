package libsvm

import (
	"cmp"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// scaledSchema scales rows as svm-scale does, dropping features without a range.
// The model spans the indices from first to last, and needs those that are used.
func scaledSchema(rangeFile []byte, used []uint32, first, last int, limits table.Limits) (*features.Schema, error) {
	ranges, err := readRanges(rangeFile, limits)
	if err == nil {
		err = limits.CheckSize(0, last)
	}
	if err != nil {
		return nil, err
	}
	for _, index := range used {
		if ranges[int(index)].GetFactor() == 0 {
			return nil, problem.Invalid.Errorf(
				"the model uses feature %d, for which the range file has no range: it is truncated, or belongs to another model", index)
		}
	}
	for index := range ranges {
		first, last = min(first, index), max(last, index)
	}
	columns, dropped := make([]*modelv1.Feature, last-first+1), &modelv1.Feature{}
	for j := range columns {
		columns[j] = cmp.Or(ranges[first+j], dropped)
	}
	return features.IndexedSchema(uint32(first), columns, false)
}

// readRanges returns the features, by index, of a file saved by svm-scale -s:
//
//	y                   these three lines are optional, and scale the labels
//	lower upper
//	min max
//	x
//	lower upper
//	index min max       for each feature that was not constant
func readRanges(file []byte, limits table.Limits) (map[int]*modelv1.Feature, error) {
	source, err := open("range file", file, limits.Bytes)
	if err != nil {
		return nil, err
	}
	l := newLines("range file", source)
	if l.next(); l.rest == "y" {
		readBounds(l)
		readBounds(l)
		l.next()
	}
	if l.rest != "x" {
		l.line = max(l.line, 1)
		l.fail("expected the line x, as in a file saved by svm-scale -s")
	}
	lower, upper := readBounds(l)
	if lower >= upper {
		l.fail("the lower bound must be below the upper one")
	}
	ranges := map[int]*modelv1.Feature{}
	for l.next() {
		index, least, greatest := l.count("the index"), l.number("the minimum"), l.number("the maximum")
		l.end()
		l.stop(limits.CheckSize(0, index))
		switch {
		case ranges[index] != nil:
			l.fail("index %d occurs twice", index)
		case least > greatest:
			l.fail("the minimum is above the maximum")
		case least == greatest:
			ranges[index] = &modelv1.Feature{}
		default:
			factor := (upper - lower) / (greatest - least)
			ranges[index] = &modelv1.Feature{Center: least - lower/factor, Factor: factor, Min: least, Max: greatest}
		}
	}
	return ranges, l.err
}

func readBounds(l *lines) (lower, upper float64) {
	if !l.next() {
		l.fail("the file is truncated: a line with two bounds should follow")
	}
	lower, upper = l.number("the lower bound"), l.number("the upper bound")
	l.end()
	return lower, upper
}
