package jobs

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/store"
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
		// Tickets only carry jobs to workers, so nothing needs them afterwards.
		CompletedJobRetentionPeriod: time.Minute,
		CancelledJobRetentionPeriod: time.Minute,
		ReindexerSchedule:           river.NeverSchedule(),
		Logger:                      riverLogger(q.config.Log),
	}
	if q.config.Workers > 0 {
		config.Queues = map[string]river.QueueConfig{
			river.QueueDefault: {MaxWorkers: q.config.Workers},
			lastChanceQueue:    {MaxWorkers: 1},
		}
		config.Workers = river.NewWorkers()
		river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, t *river.Job[ticket]) error {
			q.workOnce(ctx, t.Args.Job, t.ID)
			return nil
		}))
	}
	return river.NewClient(q.store.QueueDriver(), config)
}

// tickets implements store.Tickets.
type tickets struct{ river *river.Client[*sql.Tx] }

func (t tickets) Issue(ctx context.Context, tx *sql.Tx, job *store.Job) (int64, error) {
	options := &river.InsertOpts{Queue: river.QueueDefault, Priority: 2}
	if job.State == store.Running {
		options.Priority = 1 // it has waited its turn once
	}
	if job.Attempts >= maxAttempts-1 {
		options.Queue = lastChanceQueue
	}
	inserted, err := t.river.InsertTx(ctx, tx, ticket{job.ID}, options)
	if err != nil {
		return 0, err
	}
	return inserted.Job.ID, nil
}

// Void cancels a ticket, which also lets River delete it if its worker has died.
func (t tickets) Void(ctx context.Context, tx *sql.Tx, id int64) error {
	if _, err := t.river.JobCancelTx(ctx, tx, id); !errors.Is(err, river.ErrNotFound) {
		return err
	}
	return nil
}

func (t tickets) Waiting(ctx context.Context, ids []int64) (waiting []int64, err error) {
	list, err := t.river.JobList(ctx, river.NewJobListParams().IDs(ids...).States(rivertype.JobStateAvailable).First(len(ids)))
	if err != nil {
		return nil, err
	}
	for _, row := range list.Jobs {
		waiting = append(waiting, row.ID)
	}
	return waiting, nil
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
