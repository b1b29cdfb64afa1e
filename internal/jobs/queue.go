// Package jobs owns Train and Compare as jobs that survive crashes. River hands
// each job to a worker; on top of that, a worker holds a lease that it must keep
// renewing, and can commit a result only while the lease is still its own.
package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc/codes"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/rollout"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/table"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// The defaults of Config.
const (
	DefaultWorkers   = 4
	DefaultMaxQueued = 100
	DefaultLease     = 15 * time.Second
	DefaultRetention = 7 * 24 * time.Hour
)

const (
	minLease = 100 * time.Millisecond
	// maxAttempts is how many workers a job may lose before it fails.
	maxAttempts = 4
	// stopTimeout bounds the wait for running jobs to be put back. One that
	// misses it is rescued when its lease runs out.
	stopTimeout = 5 * time.Second
)

// Config tunes a Queue.
type Config struct {
	Log    *zap.Logger
	Budget *compute.Budget
	Limits table.Limits
	// ModelBytes bounds the file of a trained model. Zero: no bound.
	ModelBytes int64
	// Workers is the most jobs that this process runs at once. They share Budget's
	// cores, and run together only while their rows fit in its memory. Zero: none.
	Workers int
	// MaxQueued bounds the waiting jobs of the whole store.
	MaxQueued int
	// Lease is how long a worker may be silent before its job is run again. A
	// short one recovers sooner, but mistakes a stall for a crash more often.
	Lease time.Duration
	// Retention is how long an ended job, and so its request id, is remembered.
	Retention time.Duration
	// Finished is told of each job that this process ends, and how long it ran
	// here, which is zero if no worker ended it. It may be nil.
	Finished func(state svmtreev1.JobState, ran time.Duration)
}

// Queue accepts jobs, follows them and, if it has workers, runs them.
type Queue struct {
	config  Config
	store   *store.Store
	records store.Jobs
	models  *rollout.Manager
	river   *river.Client[*sql.Tx]
	slots   chan struct{} // one for each job that is computing
	memory  rowMemory
	offered chan *store.Job
	working singleflight.Group // by ticket
	changes broadcast          // this process changed some job

	// compute is a field so that tests can run jobs that block, fail or panic.
	compute func(context.Context, task) (result, error)
}

// New returns a queue on s. Versions that its jobs make are published by models.
func New(s *store.Store, models *rollout.Manager, config Config) (*Queue, error) {
	config.Log = cmp.Or(config.Log, zap.NewNop())
	config.MaxQueued = cmp.Or(config.MaxQueued, DefaultMaxQueued)
	config.Lease = cmp.Or(config.Lease, DefaultLease)
	config.Retention = cmp.Or(config.Retention, DefaultRetention)
	switch {
	case config.Workers < 0 || config.MaxQueued < 0:
		return nil, problem.Invalid.Errorf("the numbers of running and queued jobs cannot be negative")
	case config.Lease < minLease:
		return nil, problem.Invalid.Errorf("the job lease is %v; it must be at least %v", config.Lease, minLease)
	case config.Retention < time.Second:
		return nil, problem.Invalid.Errorf("the job retention is %v; it must be at least 1s", config.Retention)
	}
	q := &Queue{config: config, store: s, models: models, slots: make(chan struct{}, config.Workers), offered: make(chan *store.Job)}
	q.memory = newRowMemory(config.Budget.MemoryLeft())
	var err error
	q.river, err = q.newRiver()
	q.records, q.compute = s.Jobs(tickets{q.river}), q.perform
	return q, err
}

// Run works jobs and looks after the store until ctx ends. Then it puts the
// running jobs back on the queue.
func (q *Queue) Run(ctx context.Context) error {
	var upkeep sync.WaitGroup
	defer upkeep.Wait()
	upkeep.Go(func() { q.rescueLoop(ctx) })
	upkeep.Go(func() { q.cleanLoop(ctx) })
	if q.config.Workers == 0 {
		return nil
	}
	// River writes as it starts, which a full or absent store refuses.
	for q.startRiver(ctx) != nil {
		if !sleep(ctx, time.Second) {
			return nil
		}
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		q.workOffers(ctx)
		<-q.river.Stopped()
	}()
	<-ctx.Done()
	select {
	case <-stopped:
	case <-time.After(stopTimeout):
		q.config.Log.Warn("left without putting every running job back; their leases will run out")
	}
	return nil
}

func (q *Queue) startRiver(ctx context.Context) error {
	err := q.river.Start(ctx)
	if err != nil && ctx.Err() == nil {
		q.config.Log.Error("cannot start working jobs; trying again", zap.Error(err))
	}
	return err
}

// List returns a page of jobs, newest first.
func (q *Queue) List(ctx context.Context, req *svmtreev1.ListJobsRequest) (*svmtreev1.ListJobsResponse, error) {
	records, next, err := q.records.List(ctx, store.Page{Size: req.GetPageSize(), Token: req.GetPageToken()})
	if err != nil {
		return nil, err
	}
	list := &svmtreev1.ListJobsResponse{NextPageToken: next}
	for _, record := range records {
		job, err := describe(record, nil)
		if err != nil {
			return nil, err
		}
		job.Training, job.Comparison = nil, nil // a page of them would outgrow a message
		list.Jobs = append(list.Jobs, job)
	}
	return list, nil
}

// Counts returns the numbers of queued and of running jobs in the whole store.
func (q *Queue) Counts(ctx context.Context) (map[svmtreev1.JobState]int, error) {
	waiting, started, err := q.records.Unfinished(ctx)
	if err != nil {
		return nil, err
	}
	return map[svmtreev1.JobState]int{svmtreev1.JobState_JOB_STATE_QUEUED: waiting, svmtreev1.JobState_JOB_STATE_RUNNING: started}, nil
}

// Cancel ends a job. Its worker, wherever it is, stops at its next heartbeat.
func (q *Queue) Cancel(ctx context.Context, id string) (*svmtreev1.Job, error) {
	record, cancelled, err := q.records.Cancel(ctx, id)
	job, err := describe(record, err)
	if cancelled {
		q.ended(job, time.Time{})
	}
	q.serve(ctx, job)
	return job, err
}

// ended reports a job that this process has ended. began is zero unless it ran here.
func (q *Queue) ended(job *svmtreev1.Job, began time.Time) {
	took := job.GetEndTime().AsTime().Sub(job.GetCreateTime().AsTime())
	fields := []zap.Field{zap.String("job", job.GetId()), zap.String("model", job.GetModel()), zap.Stringer("state", job.GetState()), zap.Duration("took", took)}
	if failure := job.GetError(); failure != nil {
		// Not the message, which may quote a label or a column of the data.
		fields = append(fields, zap.Stringer("code", codes.Code(failure.GetCode())))
	}
	q.config.Log.Info("job ended", fields...)
	if q.config.Finished != nil {
		var ran time.Duration
		if !began.IsZero() {
			ran = time.Since(began)
		}
		q.config.Finished(job.GetState(), ran)
	}
	q.changes.send()
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
