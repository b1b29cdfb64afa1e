package features

import (
	"math"
	"regexp"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// How many rows it takes to be sure that a column only identifies them. A few
// rows of a real feature can count up, or all differ, by chance.
const (
	sureWhenNamedSo     = 4
	sureOfText          = 10
	sureOfCounter       = 20
	sureOfOffsetCounter = 100
)

// leastTimestamp separates counters from readings taken once a second.
const leastTimestamp = 1e8

var identifierName = regexp.MustCompile(`(?i:(^|[ _.-])(id|idx|index|row|no|nr|rownum|rowid)\.?$)|[a-z]I[dD]$|^#$`)

// keyName is stricter, since "price index" or "order no" may be a real feature.
var keyName = regexp.MustCompile(`(?i:^(idx|index|rownum|rowid)$|(^|[ _.-])id$)|[a-z]I[dD]$`)

// checkIdentifiers refuses a column that identifies rows. In a file sorted by
// label it would predict the training rows perfectly, and new rows not at all.
func checkIdentifiers(t *table.Table, features []*modelv1.Feature) error {
	for j, f := range features {
		var what string
		switch {
		case isText(f) && isUniqueText(f, t.Rows):
			what = "has a different text in every row, or nearly"
		case !isText(f) && len(features) > 1 && isCounter(f, t, j):
			what = "is a row counter"
		case !isText(f) && len(features) > 1 && isShuffledKey(f, t, j):
			what = "is named as an id and has a different whole number in every row"
		default:
			continue
		}
		return problem.Invalid.Errorf("%s %s, so it could leak the labels and says nothing of new rows: leave it out with --ignore",
			table.DescribeColumn(j, f.GetName()), what)
	}
	return nil
}

func isUniqueText(f *modelv1.Feature, rows int) bool {
	return 20*len(f.GetCategories()) >= 19*rows && (rows >= sureOfText || namedAsIdentifier(f, rows))
}

func namedAsIdentifier(f *modelv1.Feature, rows int) bool {
	return rows >= sureWhenNamedSo && identifierName.MatchString(f.GetName())
}

func isCounter(f *modelv1.Feature, t *table.Table, j int) bool {
	start := t.Row(0)[j]
	if start != math.Trunc(start) {
		return false
	}
	for i := range t.Rows {
		if t.Row(i)[j] != start+float64(i) {
			return false
		}
	}
	if start == 0 || start == 1 {
		return t.Rows >= sureOfCounter || namedAsIdentifier(f, t.Rows)
	}
	return (t.Rows >= sureOfOffsetCounter && start > 0 && start < leastTimestamp) || namedAsIdentifier(f, t.Rows)
}

// isShuffledKey finds a counter whose rows were shuffled or sampled, which
// leaks the labels just the same.
func isShuffledKey(f *modelv1.Feature, t *table.Table, j int) bool {
	if t.Rows < sureOfCounter || !keyName.MatchString(f.GetName()) {
		return false
	}
	seen := map[float64]bool{}
	for i := range t.Rows {
		value := t.Row(i)[j]
		if value != math.Trunc(value) || seen[value] {
			return false
		}
		seen[value] = true
	}
	return true
}
