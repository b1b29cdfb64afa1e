package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/examples/data"
)

// gridSample rows see the whole grid, unless all rows are asked for.
const gridSample = 3000

// entry is a structure at its best setting on one set.
type entry struct {
	set string
	contender
	routings comparison
}

// structure is the second published experiment, with the default tree added.
func (l *lab) structure(ctx context.Context) error {
	var entries []entry
	markdown.Header("set", "structure", "C, gamma", "accuracy", "machines a row", "support vectors", "unique", "training", "test")
	for _, set := range []data.Set{data.Letter, data.Satimage, data.Shuttle} {
		trainRows, testRows, err := readSet(set)
		if err != nil {
			return err
		}
		for _, structure := range []string{"hypercuboid", "hypersphere", defaultTree, oneVsOne, "one-vs-rest"} {
			result, err := l.searchGrid(ctx, trainRows, testRows, structure)
			if err != nil {
				return err
			}
			e := entry{set.Name, result.of(structure), result}
			entries = append(entries, e)
			markdown.Line(e.set, structure, e.setting(), points(e.Accuracy), fmt.Sprintf("%.1f", e.Nodes),
				fmt.Sprint(e.TotalVectors), fmt.Sprint(e.UniqueVectors), markdown.Duration(e.TrainSeconds), markdown.Duration(e.TestSeconds))
		}
	}
	printRoutings(entries)
	return nil
}

func printRoutings(entries []entry) {
	markdown.Header(slices.Concat([]string{"set", "structure", "nodes a row, hard"}, routings)...)
	for _, e := range entries {
		if e.Routing == "" {
			continue
		}
		cells := []string{e.set, e.Structure, fmt.Sprintf("%.1f", e.routings.under("hard").Nodes)}
		for _, routing := range routings {
			cells = append(cells, points(e.routings.under(routing).Accuracy))
		}
		markdown.Line(cells...)
	}
}

// searchGrid cross-validates the published grid on a sample of the training rows,
// and then the points around its best on all of them.
func (l *lab) searchGrid(ctx context.Context, trainRows, testRows table, structure string) (comparison, error) {
	flags := []string{"--structure=" + structure, "--tune=full"}
	if l.wholeGrid {
		return l.compare(ctx, trainRows, testRows, flags...)
	}
	sample, _ := trainRows.split(gridSample/float64(len(trainRows.rows)), 0)
	result, err := l.compare(ctx, sample, sample, append(flags, "--folds=2")...)
	if err != nil {
		return comparison{}, err
	}
	// More rows bear a higher gamma, so that side reaches further.
	best := result.of(structure)
	return l.compare(ctx, trainRows, testRows, append(flags, "--folds=3",
		"--costs="+multiples(best.Cost, 0x1p-2, 0x1p12, 0.25, 1, 4),
		"--gammas="+multiples(best.Gamma, 0x1p-10, 0x1p4, 0.5, 1, 2, 4))...)
}

// multiples lists a value times each factor, kept within the grid.
func multiples(value, lowest, highest float64, factors ...float64) string {
	var list []string
	for _, factor := range factors {
		list = append(list, fmt.Sprint(min(max(value*factor, lowest), highest)))
	}
	return strings.Join(list, ",")
}
