package main

import (
	"context"
	"slices"

	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/bench/internal/product"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func (b *bench) tuning(ctx context.Context) error {
	markdown.Header("job", "svmtree", "scikit-learn", "ratio", "accuracy, ours / peer")
	if err := quickSearch(ctx, letter); err != nil {
		return err
	}
	return fullSearch(ctx, satimage)
}

func quickSearch(ctx context.Context, t task) error {
	trainRows, testRows, err := readSet(ctx, t.Set)
	if err != nil {
		return err
	}
	ours, _, err := measure(ctx, trainRows, testRows, nil, t.CacheMiB)
	if err != nil {
		return err
	}
	return tuningLine(ctx, t.name()+": tuning and training, against one fit", ours, scikitLearn, t, 1)
}

func fullSearch(ctx context.Context, t task) error {
	trainRows, testRows, err := readSet(ctx, t.Set)
	if err != nil {
		return err
	}
	full := &modelv1.TuneOptions{Search: modelv1.TuneSearch_TUNE_SEARCH_FULL}
	if t.Folds, err = tune.Folds(trainRows.Labels, full); err != nil {
		return err
	}
	ours, m, err := measure(ctx, trainRows, testRows, &modelv1.TrainOptions{Tune: full}, t.CacheMiB)
	if err != nil {
		return err
	}
	ours.Accuracy = m.Training.GetTuning().GetScore()
	return tuningLine(ctx, t.name()+": the full grid, against GridSearchCV (cross-validated accuracy)", ours, "GridSearchCV", t, 10)
}

func tuningLine(ctx context.Context, job string, ours measurement, peerName string, t task, target float64) error {
	peer, err := product.JSON[measurement](python(ctx, "peer.py", peerName, t.json()))
	if err == nil {
		markdown.Line(job, markdown.Duration(ours.TrainSeconds), markdown.Duration(peer.TrainSeconds), atLeast(peer.TrainSeconds/ours.TrainSeconds, target),
			percent(ours.Accuracy)+" / "+percent(peer.Accuracy))
	}
	return err
}

// runoff measures what runoff costs over the plain tree. That is little beside
// the changes in a machine's pace, so the two take turns and the median counts.
func (*bench) runoff(ctx context.Context) error {
	const turns = 5
	markdown.Header("set", "training, against the plain tree", "classifying, against the plain tree")
	for _, t := range referenceTasks[:4] {
		trainRows, testRows, err := readSet(ctx, t.Set)
		if err != nil {
			return err
		}
		var training, classifying []float64
		for range turns {
			var plain, runoff measurement
			for _, result := range []*measurement{&plain, &runoff} {
				o := t.options()
				o.Runoff = result == &runoff
				if *result, _, err = measure(ctx, trainRows, testRows, o, t.CacheMiB); err != nil {
					return err
				}
			}
			training, classifying = append(training, runoff.TrainSeconds/plain.TrainSeconds), append(classifying, runoff.RowSeconds/plain.RowSeconds)
		}
		slices.Sort(training)
		slices.Sort(classifying)
		markdown.Line(t.name(), atMost(training[turns/2], 2), atMost(classifying[turns/2], 1.2))
	}
	return nil
}
