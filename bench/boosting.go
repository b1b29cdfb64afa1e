package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"slices"

	"github.com/svmtree/svmtree/bench/internal/boosting"
	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/bench/internal/product"
	"github.com/svmtree/svmtree/internal/tablefile"
)

var (
	tablesFolder  = flag.String("tables", "", "boosting: a `folder` of CSV files with a header and the label last")
	boostingPeers = []string{boosting.XGBoost, boosting.LightGBM}
)

const defaultCacheMiB = 1024

// noisyRows sets training with no flags against boosting, as the rows grow.
func (*bench) noisyRows(ctx context.Context) error {
	markdown.Header("rows", "training", "XGBoost", "LightGBM", "against XGBoost", "a row", "XGBoost", "accuracy, ours / XGBoost", "peak memory")
	for _, set := range []string{"noisy-20k", "noisy-200k", "noisy-2m"} {
		if err := prepareSet(ctx, set); err != nil {
			return err
		}
		ours, err := product.JSON[measurement](self(ctx, measureMode, task{Set: set, Tuned: true, CacheMiB: defaultCacheMiB}.json()))
		if err != nil {
			return err
		}
		cells := []string{set, markdown.Duration(ours.TrainSeconds), "", "", "", markdown.Duration(ours.RowSeconds), "", percent(ours.Accuracy), mebibytes(ours.PeakBytes)}
		if set != "noisy-2m" { // which only shows how our own time grows
			peers, err := boosting.Run(ctx, boosting.Task{Peers: boostingPeers, Set: set, Timed: true})
			if err != nil {
				return err
			}
			x := peers[boosting.XGBoost]
			cells[2], cells[3] = markdown.Duration(x.TrainSeconds), markdown.Duration(peers[boosting.LightGBM].TrainSeconds)
			cells[4], cells[6], cells[7] = times(ours.TrainSeconds/x.TrainSeconds), markdown.Duration(x.RowSeconds), cells[7]+" / "+percent(x.Accuracy)
		}
		markdown.Line(cells...)
	}
	return nil
}

// boostedTables times the models that no flags give against boosting, on the first fold of each table.
func (*bench) boostedTables(ctx context.Context) error {
	if *tablesFolder == "" {
		fmt.Println("\nSkipped: give a folder with -tables.")
		return nil
	}
	paths, err := boosting.Tables(*tablesFolder)
	if err != nil {
		return err
	}
	markdown.Header("table", "a row", "XGBoost", "LightGBM", "against XGBoost", "training, in XGBoost fits")
	var meanLog float64
	for _, path := range paths {
		ours, err := measureTable(ctx, path)
		if err != nil {
			return err
		}
		peers, err := boosting.Run(ctx, boosting.Task{Peers: boostingPeers, Table: path, Folds: 1, Timed: true})
		if err != nil {
			return err
		}
		x := peers[boosting.XGBoost]
		meanLog += math.Log(x.RowSeconds/ours.RowSeconds) / float64(len(paths))
		markdown.Line(boosting.Name(path), markdown.Duration(ours.RowSeconds), markdown.Duration(x.RowSeconds),
			markdown.Duration(peers[boosting.LightGBM].RowSeconds), atLeast(x.RowSeconds/ours.RowSeconds, 1), markdown.Figure(ours.TrainSeconds/x.TrainSeconds))
	}
	markdown.Line("geometric mean", "", "", "", atLeast(math.Exp(meanLog), 3), "")
	return nil
}

func measureTable(ctx context.Context, path string) (measurement, error) {
	reader, err := tablefile.Open(path, tablefile.Options{})
	if err != nil {
		return measurement{}, err
	}
	defer reader.Close()
	all, err := reader.ReadAll()
	if err != nil {
		return measurement{}, err
	}
	var trained, tested []int32
	for row := range all.Rows {
		if boosting.IsTested(row, 0) {
			tested = append(tested, int32(row))
		} else {
			trained = append(trained, int32(row))
		}
	}
	const leastBatch = 1000
	tested = slices.Repeat(tested, (leastBatch+len(tested)-1)/len(tested))
	result, _, err := measure(ctx, all.Select(trained), all.Select(tested), nil, defaultCacheMiB)
	return result, err
}
