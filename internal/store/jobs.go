package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/svmtree/svmtree/internal/problem"
)

// JobState says where a job stands. The numbers are stored, and are the API's too.
type JobState int32

// The states of a job. The last three are final.
const (
	Queued JobState = iota + 1
	Running
	Succeeded
	Failed
	Cancelled
)

// Job is the record of one job.
type Job struct {
	ID       string
	Model    string // empty unless the job makes a version
	State    JobState
	Attempts int32
	Ticket   int64 // the valid one; zero once it has ended
	// Report is the job's progress or, at the end, its results. The store does not read it.
	Report  []byte
	Created time.Time
	Ended   time.Time // zero until the state is final
}

const jobColumns = `id, model, state, attempts, coalesce(ticket, 0), report, created_at, ended_at`

// Outcome is how a job ended.
type Outcome struct {
	State  JobState
	Report []byte
}

// Tickets is the queue that hands jobs to workers. A ticket stands for one
// attempt at one job.
type Tickets interface {
	// Issue puts a job on the queue as part of tx.
	Issue(ctx context.Context, tx *sql.Tx, job *Job) (ticket int64, err error)
	// Void takes a ticket back as part of tx.
	Void(ctx context.Context, tx *sql.Tx, ticket int64) error
	// Waiting returns those of the tickets that no worker has fetched.
	Waiting(ctx context.Context, tickets []int64) ([]int64, error)
}

// Jobs is the record of each job: which ticket is valid, and what became of the job.
type Jobs struct {
	store   *Store
	tickets Tickets
}

// Jobs returns the store's job records.
func (s *Store) Jobs(tickets Tickets) Jobs { return Jobs{s, tickets} }

// issueTicket makes a job wait for a worker, and voids its earlier ticket.
func (j Jobs) issueTicket(c *session, job *Job) error {
	if err := j.voidTicket(c, job.ID); err != nil {
		return err
	}
	ticket, err := j.tickets.Issue(c.ctx, c.tx, job)
	if err != nil {
		return err
	}
	job.Ticket = ticket
	return c.exec(`UPDATE jobs SET state = $2, ticket = $3, attempts = $4, lease_ends_at = NULL, report = NULL WHERE id = $1`,
		job.ID, Queued, ticket, job.Attempts)
}

func (j Jobs) voidTicket(c *session, id string) error {
	var ticket sql.NullInt64
	if err := c.row(`SELECT ticket FROM jobs WHERE id = $1`, id).Scan(&ticket); err != nil || !ticket.Valid {
		return err
	}
	return j.tickets.Void(c.ctx, c.tx, ticket.Int64)
}

// end records a job's final state and lets go of its datasets. The caller
// holds the lock and knows that the job has not ended.
func (j Jobs) end(c *session, id string, outcome Outcome) (*Job, error) {
	if err := j.voidTicket(c, id); err != nil {
		return nil, err
	}
	var train, test Input
	if err := c.row(`UPDATE jobs SET state = $2, report = $3, ticket = NULL, lease_ends_at = NULL, ended_at = now_ms() WHERE id = $1
		RETURNING train_dataset, test_dataset, discard_train, discard_test`, id, outcome.State, outcome.Report).
		Scan(&train.Dataset, &test.Dataset, &train.Discard, &test.Discard); err != nil {
		return nil, err
	}
	for _, in := range []Input{train, test} {
		temporary, err := c.changes(`UPDATE datasets SET expires_at = now_ms() + $2 WHERE id = $1 AND expires_at IS NOT NULL AND visible = 1`,
			in.Dataset, datasetLife.Milliseconds())
		if temporary && in.Discard {
			err = c.discardDataset(in.Dataset)
		}
		if err != nil {
			return nil, err
		}
	}
	return c.job(id)
}

func scanJob(row scanner) (*Job, error) {
	var job Job
	var created, ended sql.NullInt64
	if err := row.Scan(&job.ID, &job.Model, &job.State, &job.Attempts, &job.Ticket, &job.Report, &created, &ended); err != nil {
		return nil, err
	}
	job.Created, job.Ended = asTime(created), asTime(ended)
	return &job, nil
}

func (c *session) job(id string) (*Job, error) {
	if isID(id) {
		if job, err := scanJob(c.row(`SELECT `+jobColumns+` FROM jobs WHERE id = $1`, id)); !errors.Is(err, sql.ErrNoRows) {
			return job, err
		}
	}
	return nil, problem.NotFound.Errorf("there is no job %.80q", id)
}

// Get returns a job as it stands.
func (j Jobs) Get(ctx context.Context, id string) (job *Job, err error) {
	err = j.store.read(ctx, func(c *session) (err error) {
		job, err = c.job(id)
		return err
	})
	return job, err
}

// List returns a page of jobs, newest first.
func (j Jobs) List(ctx context.Context, page Page) (jobs []*Job, nextToken string, err error) {
	return newestFirst(ctx, j.store, page, scanJob, func(job *Job) string { return job.ID }, `SELECT `+jobColumns+` FROM jobs WHERE TRUE`)
}

// Unfinished returns the numbers of queued and of running jobs.
func (j Jobs) Unfinished(ctx context.Context) (waiting, started int, err error) {
	err = j.store.read(ctx, func(c *session) error {
		return c.row(`SELECT count(*) FILTER (WHERE state = $1), count(*) FILTER (WHERE state = $2) FROM jobs WHERE ended_at IS NULL`,
			Queued, Running).Scan(&waiting, &started)
	})
	return waiting, started, err
}

// Cancel ends a job, which voids its worker's lease. A job that has already
// ended is returned as it is.
func (j Jobs) Cancel(ctx context.Context, id string) (job *Job, cancelled bool, err error) {
	err = j.store.writeAlone(ctx, func(c *session) (err error) {
		if job, err = c.job(id); err != nil || !job.Ended.IsZero() {
			return err
		}
		cancelled = true
		job, err = j.end(c, id, Outcome{State: Cancelled})
		return err
	})
	if err != nil {
		return nil, false, err
	}
	return job, cancelled, nil
}
