package features

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// mostOfAKind bounds the findings of one kind that are listed one by one.
const mostOfAKind = 10

// Findings returns what was noticed about the columns and the labels, for a
// schema that Fit made and the class of each row.
func (c *Columns) Findings(s *Schema, classes []string, class []int32) []*modelv1.Finding {
	// How a column was read is no news once it is left out.
	findings := slices.DeleteFunc(slices.Clone(c.table.Reading.GetFindings()), func(f *modelv1.Finding) bool {
		return slices.ContainsFunc(c.columns, func(col column) bool { return col.use == leftOut && col.name == f.GetColumn() })
	})
	findings = append(findings, c.findings...)
	byClass := sampleClasses(class, len(classes))
	few, many := interleave(byClass, 64), interleave(byClass, leakRows)
	for j, f := range s.features {
		if isUnused(f) || isWords(f) {
			continue
		}
		if f.GetCodes() {
			findings = append(findings, c.finding(j, "codes", "number", fmt.Sprintf(
				"has %d whole numbers whose order says nothing of the label: they are read as categories", len(f.GetCategories()))))
		} else if c.columns[j].tame.wild > 0 {
			findings = append(findings, c.wildFinding(j, s.stored.GetRanked()))
		}
		// A few rows rule most columns out.
		if len(s.needed) > 1 && c.disagreement(j, few, class) < 0.3 && c.disagreement(j, many, class) < 0.02 && len(many) >= sureOfLeak+2*len(classes) {
			findings = append(findings, c.finding(j, "label_leak", "ignore",
				"gives the label away by itself: it is used, but leave it out unless new rows will have it before their label is known"))
		}
	}
	return abridge(append(findings, strayClasses(classes, class)...))
}

func (c *Columns) finding(j int, kind, option, what string) *modelv1.Finding {
	name, described := cmp.Or(c.columns[j].name, table.PositionName(j)), fmt.Sprint(table.DescribeColumn(j, c.columns[j].name))
	if c.firstIndex != nil {
		name = fmt.Sprintf("index %d", *c.firstIndex+uint32(j))
		described = name
	}
	return &modelv1.Finding{Kind: kind, Column: name, Option: option, Message: described + " " + what}
}

func (c *Columns) wildFinding(j int, ranked bool) *modelv1.Finding {
	tame := c.columns[j].tame
	more, effect := "", "it squeezes them together under this scale, so correct it or use rank scaling"
	if tame.wild > 1 {
		more = fmt.Sprintf(", and %d more", tame.wild-1)
	}
	if ranked {
		effect = "it is taken as the nearest of them"
	}
	f := c.finding(j, "wild_value", "", fmt.Sprintf("has a wild value, %.10g%s, where the others are from %.6g to %.6g: %s",
		c.table.Row(tame.firstWild)[j], more, tame.least, tame.greatest, effect))
	f.Row = int64(tame.firstWild) + 1
	return f
}

// abridge keeps the first findings of each kind, and counts the rest.
func abridge(findings []*modelv1.Finding) (kept []*modelv1.Finding) {
	counts, rest := map[string]int{}, map[string]*modelv1.Finding{}
	for _, f := range findings {
		kind := f.GetKind()
		counts[kind]++
		if counts[kind] <= mostOfAKind {
			kept = append(kept, f)
			continue
		}
		if rest[kind] == nil {
			rest[kind] = &modelv1.Finding{Kind: kind}
			kept = append(kept, rest[kind])
		}
		rest[kind].Message = fmt.Sprintf("%d more findings of the kind %q are not listed", counts[kind]-mostOfAKind, kind)
	}
	return kept
}

const (
	leakRows   = 1024
	sureOfLeak = 26 // rows, beyond two a class
)

// sampleClasses returns some rows of each class, in random order.
func sampleClasses(class []int32, classes int) [][]int {
	byClass, seen, random := make([][]int, classes), make([]int, classes), rand.New(rand.NewPCG(1, 2))
	for i, k := range class {
		seen[k]++
		at := random.IntN(seen[k]) // reservoir sampling, shuffled as it fills
		if len(byClass[k]) < leakRows {
			byClass[k] = append(byClass[k], i)
			byClass[k][len(byClass[k])-1] = byClass[k][at]
		}
		if at < leakRows {
			byClass[k][at] = i
		}
	}
	return byClass
}

// interleave takes about n rows from the classes in turn, so that rare ones count.
func interleave(byClass [][]int, n int) (rows []int) {
	for turn := 0; turn < n && len(rows) < n; turn++ {
		for _, members := range byClass {
			if turn < len(members) {
				rows = append(rows, members[turn])
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 3))
	random.Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
	return rows
}

// disagreement sorts some rows by column j, and returns how often neighbours
// differ in class, as a share of how often they would by chance.
func (c *Columns) disagreement(j int, rows []int, class []int32) float64 {
	type cell struct {
		value float64
		class int32
		order int
	}
	cells, counts := make([]cell, len(rows)), map[int32]float64{}
	for k, i := range rows {
		cells[k] = cell{c.table.Row(i)[j], class[i], k}
		if given := &c.table.Columns[j]; given.Text && !math.IsNaN(cells[k].value) {
			// The table may list a category more than once.
			position, _ := slices.BinarySearch(c.columns[j].levels.names, categoryName(given.Categories[int(cells[k].value)]))
			cells[k].value = float64(position)
		}
		counts[class[i]]++
	}
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Or(cmp.Compare(a.value, b.value), a.order-b.order) })
	same := func(k int) bool { return k > 0 && k < len(cells) && cmp.Compare(cells[k-1].value, cells[k].value) == 0 }
	var changes, steps float64
	for k := 1; k < len(cells); k++ {
		switch {
		case cells[k].class == cells[k-1].class:
		case same(k):
			changes++
		case !same(k-1) || !same(k+1): // from one recurring value to the next, a change is free
			steps++
		}
	}
	chance := float64(len(cells))
	for _, k := range slices.Sorted(maps.Keys(counts)) {
		chance -= counts[k] * counts[k] / float64(len(cells))
	}
	if chance < sureOfLeak/3 {
		return 1
	}
	return (changes + max(0, steps-float64(len(counts)-1))) / chance
}
