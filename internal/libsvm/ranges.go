package libsvm

import (
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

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
	features := map[int]*modelv1.Feature{}
	for l.next() {
		index, least, greatest := l.count("the index"), l.number("the minimum"), l.number("the maximum")
		l.end()
		l.stop(limits.CheckSize(0, index))
		switch {
		case features[index] != nil:
			l.fail("index %d occurs twice", index)
		case least > greatest:
			l.fail("the minimum is above the maximum")
		case least == greatest:
			features[index] = &modelv1.Feature{}
		default:
			factor := (upper - lower) / (greatest - least)
			features[index] = &modelv1.Feature{Center: least - lower/factor, Factor: factor, Min: least, Max: greatest}
		}
	}
	return features, l.err
}

func readBounds(l *lines) (lower, upper float64) {
	if !l.next() {
		l.fail("the file is truncated: a line with two bounds should follow")
	}
	lower, upper = l.number("the lower bound"), l.number("the upper bound")
	l.end()
	return lower, upper
}
