package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/svmtree/svmtree/bench/internal/product"
	"github.com/svmtree/svmtree/internal/structure"
)

const (
	defaultTree = structure.Default
	oneVsOne    = "one-vs-one"
)

// lab is what the experiments share.
type lab struct {
	server    *product.Server
	wholeGrid bool
	folder    string
	warned    []string
}

// contender is a line of "svmtree compare --json".
type contender struct {
	Structure     string   `json:"structure"`
	Routing       string   `json:"routing"`
	Cost          float64  `json:"cost"`
	Gamma         float64  `json:"gamma"`
	Accuracy      float64  `json:"accuracy"`
	TrainSeconds  float64  `json:"train_seconds"`
	TestSeconds   float64  `json:"test_seconds"`
	Nodes         float64  `json:"mean_nodes_visited"`
	TotalVectors  int      `json:"total_support_vectors"`
	UniqueVectors int      `json:"unique_support_vectors"`
	Warnings      []string `json:"warnings"`
}

type comparison struct {
	Contenders []contender `json:"contenders"`
}

func (l *lab) write(trainRows, testRows table) (trainPath, testPath string, err error) {
	trainPath, testPath = filepath.Join(l.server.Dir, "train.csv"), filepath.Join(l.server.Dir, "test.csv")
	return trainPath, testPath, errors.Join(trainRows.write(trainPath), testRows.write(testPath))
}

// compare runs "svmtree compare" on some rows.
func (l *lab) compare(ctx context.Context, trainRows, testRows table, flags ...string) (comparison, error) {
	trainPath, testPath, err := l.write(trainRows, testRows)
	if err != nil {
		return comparison{}, err
	}
	result, err := product.JSON[comparison](l.server.Client(ctx, append([]string{"compare", "--json", trainPath, testPath}, flags...)...))
	for _, c := range result.Contenders {
		for _, warning := range c.Warnings {
			if !slices.Contains(l.warned, warning) {
				l.warned = append(l.warned, warning)
				fmt.Fprintf(os.Stderr, "Warning from %s: %s\n", c.Structure, warning)
			}
		}
	}
	return result, err
}

// isDefault is true of a baseline, and of a tree under the default routing.
func (c contender) isDefault() bool { return c.Routing == "" || c.Routing == "membership" }

func (c contender) setting() string {
	return fmt.Sprintf("2^%g, 2^%g", math.Log2(c.Cost), math.Log2(c.Gamma))
}

// of returns a structure's line under the default routing.
func (c comparison) of(structure string) contender {
	return c.find(func(line contender) bool { return line.Structure == structure && line.isDefault() })
}

// under returns the first line of a routing.
func (c comparison) under(routing string) contender {
	return c.find(func(line contender) bool { return line.Routing == routing })
}

func (c comparison) find(wanted func(contender) bool) contender {
	return c.Contenders[slices.IndexFunc(c.Contenders, wanted)]
}

// textbook leaves only C and gamma to tune.
var textbook = []string{"--kernel=rbf", "--scale=minmax", "--loss=hinge", "--feature-weights=off", "--budget=all", "--calibrate=off"}

func fixed(cost, gamma float64) []string {
	return []string{fmt.Sprint("--cost=", cost), fmt.Sprint("--gamma=", gamma)}
}
