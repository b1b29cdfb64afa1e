package features

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/svmtree/svmtree/internal/table"
)

// Each level costs a column in every row, so a feature of many values keeps
// only those that there are enough rows to learn from.
const (
	manyValues     = 100
	leastLevelRows = 5
	mostLevels     = 250
)

// levels is the categories that have indicators.
type levels struct {
	names     []string // sorted
	commonest string
	pooled    bool // there are others
	open      bool // new rows will often have others
}

func chooseLevels(counts map[string]int, rows int, stated bool) (l levels) {
	names := slices.Sorted(maps.Keys(counts))
	if len(names) == 0 {
		return l
	}
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	l.commonest = names[0]
	var singles int
	for _, count := range counts {
		if count == 1 {
			singles++
		}
	}
	// The share of rows whose value is seen once estimates the share of new rows
	// with a new value (Good, 1953).
	l.open = singles >= 3 && 1000*singles >= rows
	if len(names) > manyValues {
		names = names[:min(len(names), mostLevels)]
		if !stated || counts[l.commonest] >= leastLevelRows {
			names = slices.DeleteFunc(names, func(name string) bool { return counts[name] < leastLevelRows })
		}
	}
	slices.Sort(names)
	l.names, l.pooled = names, len(names) < len(counts)
	return l
}

func countCategories(t *table.Table, j int) map[string]int {
	counts := map[string]int{}
	if !t.Columns[j].Text {
		for i := range t.Rows {
			if cell := t.Row(i)[j]; !math.IsNaN(cell) {
				counts[formatCode(cell)]++
			}
		}
		return counts
	}
	uses := make([]int, len(t.Columns[j].Categories))
	for i := j; i < len(t.Values); i += len(t.Columns) {
		if cell := t.Values[i]; !math.IsNaN(cell) {
			uses[int(cell)]++
		}
	}
	for k, text := range t.Columns[j].Categories {
		if uses[k] > 0 {
			counts[categoryName(text)] += uses[k]
		}
	}
	return counts
}

// categoryName gives a category one spelling, in which 101.0 is 101: programs
// write a column of codes with decimals once it has a gap.
func categoryName(text string) string {
	text = table.NormalCategory(text)
	if whole, zeros, ok := strings.Cut(text, "."); ok && zeros != "" && strings.Trim(zeros, "0") == "" {
		if n, err := strconv.ParseInt(whole, 10, 64); err == nil && strconv.FormatInt(n, 10) == whole {
			return whole
		}
	}
	return text
}
