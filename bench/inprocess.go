package main

import (
	"context"
	"log"

	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/bench/internal/product"
)

// contest is svmtree and the fastest peer at each job, on one task.
type contest struct{ ours, trainer, classifier measurement }

// contest measures a task once a run.
func (b *bench) contest(ctx context.Context, t task) (contest, error) {
	c, done := b.measured[t.name()]
	if done {
		return c, nil
	}
	err := prepareSet(ctx, t.Set)
	if err == nil {
		c.ours, err = product.JSON[measurement](self(ctx, measureMode, t.json()))
	}
	if err != nil {
		return c, err
	}
	for _, name := range t.peers {
		peer, err := product.JSON[measurement](python(ctx, "peer.py", name, t.json()))
		if err != nil {
			return c, err
		}
		peer.Name = name
		log.Printf("%s: %+v", t.name(), peer)
		if peer.TrainSeconds > 0 && (c.trainer.Name == "" || peer.TrainSeconds < c.trainer.TrainSeconds) {
			c.trainer = peer
		}
		if c.classifier.Name == "" || peer.RowSeconds < c.classifier.RowSeconds {
			c.classifier = peer
		}
	}
	b.measured[t.name()] = c
	return c, nil
}

func (b *bench) referenceSets(ctx context.Context) error { return b.inProcess(ctx, referenceTasks) }

func (b *bench) otherSets(ctx context.Context) error { return b.inProcess(ctx, otherTasks) }

func (b *bench) largeSets(ctx context.Context) error { return b.inProcess(ctx, largeTasks) }

func (b *bench) inProcess(ctx context.Context, tasks []task) error {
	markdown.Header("set", "training", "fastest peer", "ratio", "a row", "fastest peer", "ratio", "accuracy, ours / peer", "peak memory, ours / peer")
	for _, t := range tasks {
		c, err := b.contest(ctx, t)
		if err != nil {
			return err
		}
		markdown.Line(t.name(),
			markdown.Duration(c.ours.TrainSeconds), markdown.Duration(c.trainer.TrainSeconds)+", "+c.trainer.Name,
			atLeast(c.trainer.TrainSeconds/c.ours.TrainSeconds, t.trainTarget),
			markdown.Duration(c.ours.RowSeconds), markdown.Duration(c.classifier.RowSeconds)+", "+c.classifier.Name,
			atLeast(c.classifier.RowSeconds/c.ours.RowSeconds, t.classifyTarget),
			percent(c.ours.Accuracy)+" / "+percent(c.trainer.Accuracy),
			mebibytes(c.ours.PeakBytes)+" / "+mebibytes(c.trainer.PeakBytes))
	}
	return nil
}
