package jobs

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/store"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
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
		for _, job := range changed {
			if job.GetEndTime() != nil {
				q.ended(job)
			} else {
				q.config.Log.Warn("job queued again: its worker went silent", zap.String("job", job.GetId()), zap.Int32("attempts", job.GetAttempts()))
			}
		}
		return err
	})
}

func verdict(job *svmtreev1.Job, pastDeadline bool) *svmtreev1.Job {
	switch {
	case pastDeadline:
		return failure(errDeadline)
	case job.GetAttempts() >= maxAttempts:
		return failure(fmt.Errorf("the worker died or hung in each of the job's %d attempts; if it ran out of memory, give it more, lower --train-memory or train on fewer rows", job.GetAttempts()))
	}
	return nil
}
