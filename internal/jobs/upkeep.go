package jobs

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/store"
)

const maxUpkeepInterval = time.Second

// every runs a chore until ctx ends, and logs the first of a run of failures.
// Every process runs the chores; the store makes that safe.
func (q *Queue) every(ctx context.Context, name string, chore func() error) {
	failing := false
	for sleep(ctx, min(maxUpkeepInterval, q.config.Lease/4)) {
		err := chore()
		if err != nil && !failing && ctx.Err() == nil {
			q.config.Log.Warn("cannot "+name, zap.Error(err))
		}
		failing = err != nil
	}
}

func (q *Queue) cleanLoop(ctx context.Context) {
	q.every(ctx, "clean up the store", func() error { return q.store.CleanUp(ctx, q.config.Retention) })
	// The rows of the last jobs must not stay on disk until the next start.
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxUpkeepInterval)
	defer cancel()
	_ = q.store.CleanUp(last, q.config.Retention)
}

// rescueLoop ends overdue jobs and queues again those whose worker went silent.
func (q *Queue) rescueLoop(ctx context.Context) {
	// No worker can renew a lease while the store is away or full, so each gets time to do so
	// afterwards.
	var outageAt time.Time
	q.every(ctx, "look for abandoned jobs", func() error {
		changed, err := q.records.Rescue(ctx, store.Rescue{
			Term:          q.config.Lease,
			Verdict:       verdict,
			DeadlinesOnly: time.Since(outageAt) < q.config.Lease,
		})
		if err != nil {
			outageAt = time.Now()
		}
		for _, record := range changed {
			if record.Ended.IsZero() {
				q.config.Log.Warn("job queued again: its worker went silent", zap.String("job", record.ID), zap.Int32("attempts", record.Attempts))
			} else if job, err := describe(record, nil); err == nil {
				q.ended(job, time.Time{})
			}
		}
		return err
	})
}

func verdict(job *store.Job, pastDeadline bool) (store.Outcome, error) {
	switch {
	case pastDeadline:
		return asOutcome(failure(errDeadline))
	case job.Attempts >= maxAttempts:
		return asOutcome(failure(fmt.Errorf("the worker died or hung in each of the job's %d attempts; if it ran out of memory, give it more, lower --train-memory or train on fewer rows", job.Attempts)))
	}
	return store.Outcome{State: store.Queued}, nil
}
