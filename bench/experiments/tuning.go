package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/examples/data"
)

const searchSplits = 10

// defaults tests what training with no options gives.
func (l *lab) defaults(ctx context.Context) error {
	markdown.Header("set", "chosen C, gamma", "accuracy")
	for _, set := range data.Sets {
		trainRows, testRows, err := readSet(set)
		if err != nil {
			return err
		}
		result, err := l.compare(ctx, trainRows, testRows, "--structure="+defaultTree)
		if err != nil {
			return err
		}
		markdown.Line(set.Name, result.of(defaultTree).setting(), points(result.of(defaultTree).Accuracy))
	}
	return nil
}

// search tests the quick search's choice against the full grid's.
func (l *lab) search(ctx context.Context) error {
	markdown.Header("set", "rows", "columns", "quick", "full", "quick over full")
	if len(l.files) == 0 {
		all, _, err := readWhole(data.Vehicle)
		if err != nil {
			return err
		}
		return l.searchLine(ctx, data.Vehicle.Name, all)
	}
	for _, path := range l.files {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		all, err := readTable(bytes.NewReader(text))
		if err == nil {
			err = l.searchLine(ctx, strings.TrimSuffix(filepath.Base(path), ".csv"), all)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func (l *lab) searchLine(ctx context.Context, name string, all table) error {
	accuracy := map[string]series{}
	for seed := range searchSplits {
		trainRows, testRows := all.split(2.0/3, seed)
		for _, search := range []string{"quick", "full"} {
			result, err := l.compare(ctx, trainRows, testRows, "--structure="+defaultTree, "--tune="+search)
			if err != nil {
				return err
			}
			accuracy[search] = append(accuracy[search], result.of(defaultTree).Accuracy)
		}
	}
	quick, full := accuracy["quick"], accuracy["full"]
	markdown.Line(name, fmt.Sprint(len(all.rows)), fmt.Sprint(len(all.header)-1), quick.String(), full.String(), quick.over(full))
	return nil
}
