package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// measureMode measures svmtree in a process of its own, as each peer is, so that
// the peak memory is its own.
const measureMode = "-measure"

// measurement is what one side achieved on a task.
type measurement struct {
	Name         string  `json:"-"`
	TrainSeconds float64 `json:"train_seconds"` // 0 for a peer that only classifies
	RowSeconds   float64 `json:"row_seconds"`
	Accuracy     float64 `json:"accuracy"`
	PeakBytes    int64   `json:"peak_bytes"`
}

// quickest repeats work for a second and returns its least time. A first run,
// which may pay for warming up, stands alone only if it takes five seconds.
func quickest(work func() error) (seconds float64, err error) {
	seconds = math.Inf(1)
	for first, enough := time.Now(), 5*time.Second; ; enough = time.Second {
		began := time.Now()
		err = work()
		seconds = min(seconds, time.Since(began).Seconds())
		if err != nil || time.Since(first) >= enough {
			return seconds, err
		}
	}
}

func measureHere(ctx context.Context, taskJSON string) error {
	var t task
	if err := json.Unmarshal([]byte(taskJSON), &t); err != nil {
		return err
	}
	trainRows, testRows, err := readSet(ctx, t.Set)
	if err != nil {
		return err
	}
	result, _, err := measure(ctx, trainRows, testRows, t.options(), t.CacheMiB)
	if err != nil {
		return err
	}
	if result.PeakBytes, err = peakBytes(os.Getpid()); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}

func measure(ctx context.Context, trainRows, testRows *table.Table, o *modelv1.TrainOptions, cacheMiB int64) (result measurement, m *model.Model, err error) {
	env := tune.Env{Budget: compute.New(0, cacheMiB<<20)}
	result.TrainSeconds, err = quickest(func() (err error) {
		m, err = tune.Train(ctx, trainRows, o, env)
		return err
	})
	if err != nil {
		return result, nil, err
	}

	classifier := routing.New(m)
	var answers *routing.Result
	seconds, err := quickest(func() (err error) {
		answers, err = classifier.Classify(ctx, testRows, routing.Options{Budget: env.Budget})
		return err
	})
	if err != nil {
		return result, nil, err
	}
	result.RowSeconds = seconds / float64(testRows.Rows)
	for row, class := range answers.Class {
		if m.Classes[class] == testRows.Labels[row] {
			result.Accuracy += 1 / float64(testRows.Rows)
		}
	}
	return result, m, nil
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// peakBytes returns the most memory that a running process has held.
func peakBytes(pid int) (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	found := highWaterMark.FindSubmatch(status)
	if found == nil {
		return 0, fmt.Errorf("process %d has ended: %w", pid, err)
	}
	kibibytes, err := strconv.ParseInt(string(found[1]), 10, 64)
	return kibibytes << 10, err
}
