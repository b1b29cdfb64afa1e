package jobs

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/rollout"
	"github.com/svmtree/svmtree/internal/store"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// maxHeartbeat bounds how long a cancelled job goes on, and how stale its
// progress gets.
const maxHeartbeat = 250 * time.Millisecond

func (q *Queue) heartbeatInterval() time.Duration { return min(maxHeartbeat, q.config.Lease/5) }

// attempt is one worker's run of one job.
type attempt struct {
	*Queue
	log      *zap.Logger
	lease    *store.Lease
	progress atomic.Pointer[modelv1.Progress]
	began    time.Time // zero while the job waits
}

// work runs the job of a ticket. ctx ends when the process shuts down or the
// ticket is voided.
func (q *Queue) work(ctx context.Context, id string, ticket int64) {
	a := &attempt{Queue: q, log: q.config.Log.With(zap.String("job", id))}
	again := false
	err := q.persist(ctx, func(ctx context.Context) (err error) {
		a.lease, err = q.records.Claim(ctx, id, ticket, q.config.Lease, again)
		again = true
		return err
	})
	if err == nil {
		a.log.Info("job started", zap.String("model", a.lease.Model))
		q.changes.send()
		err = a.run(ctx)
	}
	if errors.Is(err, store.ErrLeaseLost) {
		a.log.Info("job dropped", zap.Error(err))
	} else if err != nil {
		a.log.Error("job left to be rescued", zap.Error(err))
	}
}

func (a *attempt) run(ctx context.Context) error {
	var heart sync.WaitGroup
	defer heart.Wait()
	leased, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	heart.Go(func() { lose(a.heartbeat(leased)) })

	made, err := a.computeInTime(leased)
	switch {
	case errors.Is(context.Cause(leased), store.ErrLeaseLost):
		return store.ErrLeaseLost
	case err != nil && ctx.Err() != nil:
		if err = a.persist(ctx, a.lease.Release); err == nil {
			a.log.Info("job put back on the queue for shutdown")
		}
		return err
	case err != nil:
		return a.fail(leased, made, err)
	}
	switch err = a.publish(leased, made); {
	case err == nil, errors.Is(err, store.ErrLeaseLost), leased.Err() != nil:
		return err
	case problem.KindOf(err) == problem.Conflict, problem.KindOf(err) == problem.Invalid:
		return a.fail(leased, made, err)
	}
	return a.fail(leased, made, fmt.Errorf("the result could not be saved: %w", err))
}

// heartbeat renews the lease until ctx ends or the lease is lost. It goes on
// through an outage: the job may yet be ours, and if not, the fence will say so.
func (a *attempt) heartbeat(ctx context.Context) error {
	for sleep(ctx, a.heartbeatInterval()) {
		report, _ := proto.Marshal(&svmtreev1.Job{Progress: a.progress.Load()}) // the lease matters more than the progress
		// Cancelling a statement would cost its connection.
		if err := a.lease.Renew(context.WithoutCancel(ctx), report); errors.Is(err, store.ErrLeaseLost) {
			return err
		}
	}
	return nil
}

// computeInTime does the job's work within its deadline, and turns a panic into
// the job's failure.
func (a *attempt) computeInTime(ctx context.Context) (made result, err error) {
	if !a.lease.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, a.lease.Deadline)
		defer cancel()
	}
	defer func() {
		if cause := recover(); cause != nil {
			a.log.Error("job panicked", zap.Any("cause", cause), zap.Stack("stack"))
			err = errors.New("the job met a bug in the server, whose log has the details")
		} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = errDeadline
		}
	}()
	select {
	case <-ctx.Done():
		return result{}, ctx.Err()
	case a.slots <- struct{}{}: // River keeps one free, except from a last chance
		defer func() { <-a.slots }()
	}
	return a.compute(ctx, task{a.lease, a.progress.Store, func() { a.began = time.Now() }})
}

func (a *attempt) fail(ctx context.Context, made result, cause error) error {
	outcome := failure(cause)
	if made.outcome != nil {
		outcome.Training, outcome.GateAccuracy, outcome.Gate = made.outcome.GetTraining(), made.outcome.GateAccuracy, made.outcome.GetGate()
	}
	if kind := problem.KindOf(cause); kind != problem.Invalid && kind != problem.Conflict {
		a.log.Warn("job failed", zap.Error(cause))
	}
	return a.persist(ctx, func(ctx context.Context) error {
		_, err := a.finish(ctx, nil, func(int32) *svmtreev1.Job { return outcome })
		return err
	})
}

// publish ends a job that has done its work, along with storing any model.
func (a *attempt) publish(ctx context.Context, made result) error {
	succeeded := func(number int32) *svmtreev1.Job {
		outcome := proto.CloneOf(made.outcome)
		outcome.State, outcome.Version = svmtreev1.JobState_JOB_STATE_SUCCEEDED, number
		return outcome
	}
	return a.persist(ctx, func(ctx context.Context) (err error) {
		if made.model == nil {
			_, err = a.finish(ctx, nil, succeeded)
			return err
		}
		ctx = store.WithOrigin(ctx, a.lease.Origin)
		_, err = a.models.Publish(ctx, *made.model, func(v store.NewVersion, verdict rollout.Verdict) (int32, error) {
			if size, limit := int64(len(v.File)), a.config.ModelBytes; limit > 0 && size > limit {
				return 0, problem.Limit.Errorf("the model's file takes %s, over the limit of %s (--max-model-size), so it could not be imported again; raise the limit, or train on fewer rows or features",
					humanize.IBytes(uint64(size)), humanize.IBytes(uint64(limit)))
			}
			return a.finish(ctx, &v, func(number int32) *svmtreev1.Job {
				outcome := succeeded(number)
				outcome.Training, outcome.Superseded, verdict.Version = verdict.Training, verdict.Superseded, number
				if refusal := verdict.Refusal(); refusal != nil {
					proto.Merge(outcome, failure(refusal))
				}
				return outcome
			})
		})
		return err
	})
}

// finish ends the job, and returns the number of its version, which may be nil.
func (a *attempt) finish(ctx context.Context, version *store.NewVersion, outcome func(number int32) *svmtreev1.Job) (int32, error) {
	job, err := describe(a.lease.Finish(ctx, version, func(number int32) (store.Outcome, error) { return asOutcome(outcome(number)) }))
	if err == nil {
		a.ended(job, a.began)
	}
	return job.GetVersion(), err
}

// persist tries an operation until the store is there for it or ctx ends. It
// always tries once, and never interrupts a try.
func (q *Queue) persist(ctx context.Context, operation func(context.Context) error) error {
	for {
		err := operation(context.WithoutCancel(ctx))
		if problem.KindOf(err) != problem.Unavailable || !sleep(ctx, q.heartbeatInterval()) {
			return err
		}
	}
}
