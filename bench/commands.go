package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/bench/internal/product"
)

// commands times the client from start to exit.
func (b *bench) commands(ctx context.Context) error {
	markdown.Header("set", "`svmtree train`", "of which training", "the rest")
	for _, t := range []task{letter, shuttle} {
		if err := b.trainCommand(ctx, t); err != nil {
			return err
		}
	}
	markdown.Header("set", "`svmtree classify`, a million rows", "fastest peer in process", "ratio", "client's peak memory, 100,000 / a million rows")
	targets := map[string]float64{satimage.Set: 2, letter.Set: 25}
	return b.eachServed(ctx, []task{satimage, letter}, func(ctx context.Context, t task, s served) error {
		const million = 1_000_000
		c, err := b.contest(ctx, t)
		if err != nil {
			return err
		}
		_, tenthPeak, err := b.classifyCommand(ctx, s, million/10)
		if err != nil {
			return err
		}
		seconds, peak, err := b.classifyCommand(ctx, s, million)
		if err == nil {
			peer := million * c.classifier.RowSeconds
			markdown.Line(t.name(), markdown.Duration(seconds), markdown.Duration(peer), atLeast(peer/seconds, targets[t.Set]), mebibytes(tenthPeak)+" / "+mebibytes(peak))
		}
		return err
	})
}

func (b *bench) scratchFile(name string) string { return filepath.Join(b.server.Dir, name) }

func (b *bench) trainCommand(ctx context.Context, t task) error {
	file := b.scratchFile("train.csv")
	trainRows, _, err := readSet(ctx, t.Set)
	if err == nil {
		err = writeCSV(file, trainRows, trainRows.Rows)
	}
	if err != nil {
		return err
	}
	began := time.Now()
	trained, err := product.JSON[measurement](b.server.Client(ctx, "train", "timed", "--replace", file, "--json", "--cost", fmt.Sprint(t.Cost), "--gamma", fmt.Sprint(t.Gamma)))
	if err == nil {
		whole := time.Since(began).Seconds()
		rest := whole - trained.TrainSeconds
		markdown.Line(t.name(), markdown.Duration(whole), markdown.Duration(trained.TrainSeconds), against(markdown.Duration(rest), "≤ 250 ms", rest <= 0.25))
	}
	return err
}

func (b *bench) classifyCommand(ctx context.Context, s served, rows int) (seconds float64, peak int64, err error) {
	file := b.scratchFile("rows.csv")
	if err := writeCSV(file, s.testRows, rows); err != nil {
		return 0, 0, err
	}
	seconds, err = quickest(func() (err error) {
		peak, err = runWatchingMemory(b.server.Client(ctx, "classify", s.model, file), b.scratchFile("answers.csv"))
		return err
	})
	return seconds, peak, err
}

// runWatchingMemory samples the peak while the command runs, as the figure that
// Linux gives afterwards starts from this program's own.
func runWatchingMemory(command *exec.Cmd, outputPath string) (peak int64, err error) {
	output, err := os.Create(outputPath)
	if err != nil {
		return 0, err
	}
	defer output.Close()
	command.Stdout = output
	if err := command.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for samples := time.Tick(10 * time.Millisecond); ; {
		select {
		case err := <-ended:
			return peak, err
		case <-samples:
			sample, _ := peakBytes(command.Process.Pid)
			peak = max(peak, sample)
		}
	}
}

// readers runs the file readers' own benchmarks.
func (*bench) readers(ctx context.Context) error {
	output, err := product.Output(exec.CommandContext(ctx, "go", "test", "-run=^$", "-bench=.", "./internal/tablefile"))
	fmt.Printf("\n```\n%s```\n", output)
	return err
}
