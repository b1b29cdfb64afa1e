package features

import (
	"math"
	"regexp"

	"github.com/svmtree/svmtree/internal/table"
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

// identifies says how numeric column j only identifies rows, if it does. In a
// file sorted by label it would predict the training rows perfectly, and new
// rows not at all.
func (c *Columns) identifies(j int) string {
	switch col := &c.columns[j]; {
	case col.stated || col.date || len(c.columns) == 1 || c.firstIndex != nil:
	case isCounter(col.name, c.table, j):
		return "is a row counter"
	case isShuffledKey(col.name, c.table, j):
		return "is named as an id and has a different whole number in every row"
	}
	return ""
}

func isUniqueText(name string, values, rows int) bool {
	return 20*values >= 19*rows && (rows >= sureOfText || namedAsIdentifier(name, rows))
}

func namedAsIdentifier(name string, rows int) bool {
	return rows >= sureWhenNamedSo && identifierName.MatchString(name)
}

func isCounter(name string, t *table.Table, j int) bool {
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
		return t.Rows >= sureOfCounter || namedAsIdentifier(name, t.Rows)
	}
	return (t.Rows >= sureOfOffsetCounter && start > 0 && start < leastTimestamp) || namedAsIdentifier(name, t.Rows)
}

// isShuffledKey finds a counter whose rows were shuffled or sampled, which
// leaks the labels just the same.
func isShuffledKey(name string, t *table.Table, j int) bool {
	if t.Rows < sureOfCounter || !keyName.MatchString(name) {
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
