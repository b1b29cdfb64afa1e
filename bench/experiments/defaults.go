package main

import (
	"context"

	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/examples/data"
)

// defaults tests what training with no flags gives on the example data.
func (l *lab) defaults(ctx context.Context) error {
	markdown.Header("set", "accuracy", "its estimate")
	for _, set := range data.Sets {
		trainRows, testRows, err := readSet(set)
		if err != nil {
			return err
		}
		result, estimate, err := l.trainAndTest(ctx, [2]table{trainRows, testRows})
		if err != nil {
			return err
		}
		markdown.Line(set.Name, points(result.Accuracy), points(estimate))
	}
	return nil
}
