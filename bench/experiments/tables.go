package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/svmtree/svmtree/bench/internal/boosting"
	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/bench/internal/product"
)

var boostingPeers = []string{boosting.LightGBM, boosting.XGBoost, boosting.CatBoost}

// tables sets training with no flags against gradient boosting, on a folder of tables.
func (l *lab) tables(ctx context.Context) error {
	if l.folder == "" {
		fmt.Println("\nSkipped: give a folder with -tables.")
		return nil
	}
	paths, err := boosting.Tables(l.folder)
	if err != nil {
		return err
	}
	markdown.Header("table", "rows", "svmtree", "its estimate", "LightGBM", "XGBoost", "CatBoost", "log loss, ours / CatBoost", "training, ours / CatBoost")
	var mean tableResult
	mean.peers = map[string]boosting.Result{}
	var logOurs, logCatBoost float64
	n := float64(len(paths))
	for _, path := range paths {
		r, err := l.runTable(ctx, path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		r.print(boosting.Name(path), fmt.Sprint(r.rows))
		mean.ours, mean.estimate = addShare(mean.ours, r.ours, n), mean.estimate+r.estimate/n
		for name, peer := range r.peers {
			mean.peers[name] = addShare(mean.peers[name], peer, n)
		}
		logOurs, logCatBoost = logOurs+math.Log(r.ours.TrainSeconds)/n, logCatBoost+math.Log(r.peers[boosting.CatBoost].TrainSeconds)/n
	}
	catBoost := mean.peers[boosting.CatBoost]
	mean.ours.TrainSeconds, catBoost.TrainSeconds = math.Exp(logOurs), math.Exp(logCatBoost)
	mean.peers[boosting.CatBoost] = catBoost
	mean.print("mean (of times, geometric)", "")
	return nil
}

// tableResult is the means over a table's folds.
type tableResult struct {
	rows     int
	ours     boosting.Result
	estimate float64 // the cross-validated accuracy that train printed
	peers    map[string]boosting.Result
}

func (r tableResult) print(name, rows string) {
	cells, catBoost := []string{name, rows, points(r.ours.Accuracy), points(r.estimate)}, r.peers[boosting.CatBoost]
	for _, peer := range boostingPeers {
		cells = append(cells, points(r.peers[peer].Accuracy))
	}
	markdown.Line(append(cells, fmt.Sprintf("%.3f / %.3f", r.ours.LogLoss, catBoost.LogLoss),
		fmt.Sprintf("%s / %s", markdown.Duration(r.ours.TrainSeconds), markdown.Duration(catBoost.TrainSeconds)))...)
}

// addShare adds one of n results to their mean.
func addShare(mean, r boosting.Result, n float64) boosting.Result {
	return boosting.Result{
		Accuracy: mean.Accuracy + r.Accuracy/n, LogLoss: mean.LogLoss + r.LogLoss/n, TrainSeconds: mean.TrainSeconds + r.TrainSeconds/n,
	}
}

// foldsFor gives a small table more folds, as each says less.
func foldsFor(rows int) int {
	switch {
	case rows <= 1500:
		return 3
	case rows <= 9000:
		return 2
	}
	return 1
}

func (l *lab) runTable(ctx context.Context, path string) (r tableResult, err error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	all, err := readFile(file, strings.HasSuffix(path, ".gz"))
	if err != nil {
		return r, err
	}
	r.rows = len(all.rows)
	folds := foldsFor(r.rows)
	for fold := range folds {
		ours, estimate, err := l.trainAndTest(ctx, all.fold(fold))
		if err != nil {
			return r, err
		}
		r.ours, r.estimate = addShare(r.ours, ours, float64(folds)), r.estimate+estimate/float64(folds)
	}
	r.peers, err = boosting.Run(ctx, boosting.Task{Peers: boostingPeers, Table: path, Folds: folds})
	return r, err
}

// trainAndTest trains with no flags, and returns the test result and the cross-validated accuracy.
func (l *lab) trainAndTest(ctx context.Context, split [2]table) (result boosting.Result, estimate float64, err error) {
	modelPath := filepath.Join(l.server.Dir, "model.svmtree")
	trainPath, testPath, err := l.write(split[0], split[1])
	if err != nil {
		return result, 0, err
	}
	trained, err := product.JSON[struct {
		Seconds  float64 `json:"train_seconds"`
		Accuracy float64 `json:"cv_accuracy"`
	}](l.server.Client(ctx, "train", "--json", modelPath, trainPath))
	if err == nil {
		result, err = product.JSON[boosting.Result](l.server.Client(ctx, "evaluate", "--json", modelPath, testPath))
	}
	result.TrainSeconds = trained.Seconds
	return result, trained.Accuracy, err
}
