package jobs

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"go.uber.org/zap"

	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const (
	// lastChanceQueue runs final attempts one at a time, so that a job that kills
	// its process does not use up the attempts of the jobs beside it.
	lastChanceQueue = "last_chance"
	// fetchInterval is how soon a job is found when no notification arrives.
	fetchInterval = 500 * time.Millisecond
)

// ticket is the River job for one attempt at one of ours. River never retries
// it: a further attempt gets a new ticket, whose id fences the old one out.
type ticket struct {
	Job string `json:"job"`
}

func (ticket) Kind() string { return "svmtree_job" }

func (q *Queue) newRiver() (*river.Client[*sql.Tx], error) {
	config := &river.Config{
		FetchCooldown:     river.FetchCooldownMin,
		FetchPollInterval: fetchInterval,
		JobTimeout:        -1,
		MaxAttempts:       1,
		// The leader would retry, rescue and delete tickets. Leases do the first
		// two, and a ticket is deleted when it is replaced or its job ends.
		LeaderElectionDisabled: true,
		Logger:                 riverLogger(q.config.Log),
	}
	if q.config.Workers > 0 {
		config.Queues = map[string]river.QueueConfig{
			river.QueueDefault: {MaxWorkers: q.config.Workers},
			lastChanceQueue:    {MaxWorkers: 1},
		}
		config.Workers = river.NewWorkers()
		river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, t *river.Job[ticket]) error {
			q.work(ctx, t.Args.Job, t.ID)
			return nil
		}))
	}
	return river.NewClient(q.store.QueueDriver(), config)
}

func (q *Queue) dispatch(ctx context.Context, tx *sql.Tx, job *svmtreev1.Job) (int64, error) {
	options := &river.InsertOpts{Queue: river.QueueDefault, Priority: 2}
	if job.GetState() == svmtreev1.JobState_JOB_STATE_RUNNING {
		options.Priority = 1 // it has waited its turn once
	}
	if job.GetAttempts() >= maxAttempts-1 {
		options.Queue = lastChanceQueue
	}
	inserted, err := q.river.InsertTx(ctx, tx, ticket{job.GetId()}, options)
	if err != nil {
		return 0, err
	}
	return inserted.Job.ID, nil
}

// riverLogger passes on River's warnings at debug level. They are nearly all
// about an absent store, several a second, and the rescue loop reports that once.
func riverLogger(log *zap.Logger) *slog.Logger {
	lines, err := zap.NewStdLogAt(log.Named("river"), zap.DebugLevel)
	if err != nil {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(lines.Writer(), &slog.HandlerOptions{Level: slog.LevelWarn}))
}
