package jobs

import (
	"context"
	"fmt"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/problem"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const (
	// watchInterval is how soon a change by another process is seen.
	watchInterval = 100 * time.Millisecond
	// watchOutage is how long a watcher waits for an absent store, which is
	// enough for a database to restart.
	watchOutage = 10 * time.Second
)

// Get returns a job as it stands. Once it shows a version, this process serves
// that version.
func (q *Queue) Get(ctx context.Context, id string) (*svmtreev1.Job, error) {
	job, err := describe(q.records.Get(ctx, id))
	q.serve(ctx, job)
	return job, err
}

// serve returns once this process serves the version, if any, that job made.
func (q *Queue) serve(ctx context.Context, job *svmtreev1.Job) {
	if job.GetVersion() > 0 {
		q.models.Registry.Changed(ctx, job.GetModel())
	}
}

// Watch sends a job, and again each time it changes, until it has ended.
func (q *Queue) Watch(ctx context.Context, id string, send func(*svmtreev1.Job) error) error {
	poll := time.NewTicker(watchInterval)
	defer poll.Stop()
	var sent *svmtreev1.Job
	seenAt, movedAt := time.Now(), time.Now()
	for {
		changed := q.changes.next()
		job, err := q.Get(ctx, id)
		switch {
		case err == nil:
			seenAt = time.Now()
			if !proto.Equal(job, sent) {
				if err := send(job); err != nil || job.GetEndTime() != nil {
					return err
				}
				sent, movedAt = job, time.Now()
			}
		case problem.KindOf(err) != problem.Unavailable || time.Since(seenAt) > watchOutage:
			return err
		}
		// On a full disk a job can neither go on nor record that it has failed.
		if time.Since(movedAt) > q.config.Lease {
			if err := q.store.Probe(ctx); problem.KindOf(err) == problem.Limit {
				return err
			}
			movedAt = time.Now()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		case <-poll.C:
		}
	}
}

// Wait returns a job as it is once it has ended.
func (q *Queue) Wait(ctx context.Context, job *svmtreev1.Job) (*svmtreev1.Job, error) {
	err := q.Watch(ctx, job.GetId(), func(latest *svmtreev1.Job) error {
		job = latest
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("job %s was accepted and goes on, but waiting for it failed: %w", job.GetId(), err)
	}
	return job, nil
}

// broadcast wakes everyone who is waiting.
type broadcast struct {
	mu      sync.Mutex
	waiting chan struct{}
}

// next returns a channel that the next send closes.
func (b *broadcast) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == nil {
		b.waiting = make(chan struct{})
	}
	return b.waiting
}

func (b *broadcast) send() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting != nil {
		close(b.waiting)
		b.waiting = nil
	}
}
