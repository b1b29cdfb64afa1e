package main

import (
	"context"
	"fmt"

	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/examples/data"
)

// runoffSplits gives a small set more splits, as each says less.
var runoffSplits = map[data.Set]int{data.Vehicle: 100, data.Satimage: 60, data.Letter: 10, data.Shuttle: 10}

// runoff sets the default tree, with and without runoff, against one-vs-one.
func (l *lab) runoff(ctx context.Context) error {
	markdown.Header("set", "splits", "tree", "with runoff", "one-vs-one", "runoff over one-vs-one")
	var plainMeans, runoffMeans, pairwiseMeans series
	for _, set := range data.Sets {
		plain, runoff, pairwise, err := l.runoffSeries(ctx, set)
		if err != nil {
			return err
		}
		markdown.Line(set.Name, fmt.Sprint(len(plain)), plain.String(), runoff.String(), pairwise.String(), runoff.over(pairwise))
		plainMeans, runoffMeans, pairwiseMeans = append(plainMeans, plain.mean()), append(runoffMeans, runoff.mean()), append(pairwiseMeans, pairwise.mean())
	}
	markdown.Line("mean", "", plainMeans.String(), runoffMeans.String(), pairwiseMeans.String(), fmt.Sprintf("%+.2f", 100*(runoffMeans.mean()-pairwiseMeans.mean())))
	return nil
}

func (l *lab) runoffSeries(ctx context.Context, set data.Set) (plain, runoff, pairwise series, err error) {
	all, trainShare, err := readWhole(set)
	if err != nil {
		return nil, nil, nil, err
	}
	flags := append(fixed(set.Cost, set.Gamma), "--structure="+defaultTree)
	for seed := range runoffSplits[set] {
		trainRows, testRows := all.split(trainShare, seed)
		without, err := l.compare(ctx, trainRows, testRows, append(flags, "--structure="+oneVsOne)...)
		if err != nil {
			return nil, nil, nil, err
		}
		with, err := l.compare(ctx, trainRows, testRows, append(flags, "--runoff")...)
		if err != nil {
			return nil, nil, nil, err
		}
		plain, pairwise = append(plain, without.of(defaultTree).Accuracy), append(pairwise, without.of(oneVsOne).Accuracy)
		runoff = append(runoff, with.of(defaultTree).Accuracy)
	}
	return plain, runoff, pairwise, nil
}
