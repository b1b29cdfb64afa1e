// Package boosting runs the boosted-tree peers, at their defaults, for the
// benchmark and the experiments.
package boosting

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/svmtree/svmtree/bench/internal/conda"
	"github.com/svmtree/svmtree/bench/internal/product"
)

// The peers.
const (
	XGBoost  = "XGBoost"
	LightGBM = "LightGBM"
	CatBoost = "CatBoost"
)

const env conda.Env = ".cache/bench/boosting"

// Task is what peers/boosting.py is asked.
type Task struct {
	Peers []string `json:"peers"`
	// Table is a CSV file, whose first Folds folds are each tested. Without it, Set names one of sets.py.
	Table string `json:"table"`
	Folds int    `json:"folds"`
	Set   string `json:"set"`
	// Timed repeats the fit and the answers, and takes their least times.
	Timed bool `json:"timed"`
}

// Result is a mean over the folds.
type Result struct {
	Accuracy     float64 `json:"accuracy"`
	LogLoss      float64 `json:"log_loss"`
	TrainSeconds float64 `json:"train_seconds"`
	RowSeconds   float64 `json:"row_seconds"`
}

// Run returns each peer's result.
func Run(ctx context.Context, t Task) (map[string]Result, error) {
	if err := env.Install(ctx, "python=3.12", "scikit-learn", "pandas", "py-xgboost-cpu", "lightgbm", "catboost"); err != nil {
		return nil, err
	}
	task, err := json.Marshal(t)
	if err != nil {
		return nil, err
	}
	return product.JSON[map[string]Result](env.Python(ctx, "boosting.py", string(task)))
}

// Tables lists a folder's CSV files, which may be gzipped.
func Tables(folder string) ([]string, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.csv*"))
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s has no CSV file", folder)
	}
	return paths, err
}

// Name returns the name of the table in a file.
func Name(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".csv")
	return name
}

// IsTested reports whether a fold tests a row. It trains on the others.
func IsTested(row, fold int) bool { return row%3 == fold }
