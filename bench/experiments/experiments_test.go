package main

import (
	"fmt"
	"slices"
	"testing"
)

func TestSplitIsStratifiedAndLosesNoRow(t *testing.T) {
	var all table
	for i, label := range slices.Concat(slices.Repeat([]string{"a"}, 30), slices.Repeat([]string{"b"}, 9), []string{"c"}) {
		all.rows = append(all.rows, []string{fmt.Sprint(i), label})
	}
	taken, rest := all.split(1.0/3, 1)
	counts, seen := map[string]int{}, map[string]bool{}
	for _, row := range taken.rows {
		counts[row[1]]++
	}
	for _, row := range slices.Concat(taken.rows, rest.rows) {
		seen[row[0]] = true
	}
	if fmt.Sprint(counts) != "map[a:10 b:3 c:1]" || len(rest.rows) != 26 || len(seen) != 40 {
		t.Errorf("took %v and left %d, with %d different rows in all", counts, len(rest.rows), len(seen))
	}
}

func TestGainIsPairedBySplit(t *testing.T) {
	// The gains are 1 and 3 points, however far the splits differ from each other.
	if got, want := (series{0.51, 0.93}).over(series{0.50, 0.90}), "+2.00 ± 1.00"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
