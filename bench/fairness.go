package main

import (
	"context"
	"errors"
	"time"

	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/bench/load"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// fairness measures one-row calls while other work wants every core.
func (b *bench) fairness(ctx context.Context) error {
	const length = 3 * time.Second
	markdown.Header("the server is also busy with", "one caller's one-row calls on letter")
	return b.eachServed(ctx, []task{letter}, func(ctx context.Context, t task, s served) error {
		oneRow := s.classify(1)
		probe := func(beside string) error {
			result, err := load.Run(ctx, 1, length, oneRow)
			if err == nil {
				markdown.Line(beside, result.String())
			}
			return err
		}
		if err := probe("nothing"); err != nil {
			return err
		}

		other, err := load.Dial(b.server.GRPCAddr)
		if err != nil {
			return err
		}
		defer other.Close()
		large, batchesEnded := load.Classify(other, s.model, s.testRows, 200_000), make(chan error)
		go func() {
			_, err := load.Run(ctx, 1, length, large)
			batchesEnded <- err
		}()
		if err := errors.Join(probe("batches of 200,000 rows"), <-batchesEnded); err != nil {
			return err
		}

		trainRows, _, err := readSet(ctx, t.Set)
		if err != nil {
			return err
		}
		full := &modelv1.TrainOptions{Tune: &modelv1.TuneOptions{Search: modelv1.TuneSearch_TUNE_SEARCH_FULL}}
		job, err := startTraining(ctx, other, "busy", trainRows, full, false)
		if err != nil {
			return err
		}
		probed := probe("a Train job")
		_, err = svmtreev1.NewSVMTreeServiceClient(other).CancelJob(ctx, &svmtreev1.CancelJobRequest{Id: job.GetId()})
		return errors.Join(probed, err)
	})
}
