package store

import (
	"context"
	"database/sql"
	"errors"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/problem"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const (
	queued  = int64(svmtreev1.JobState_JOB_STATE_QUEUED)
	running = int64(svmtreev1.JobState_JOB_STATE_RUNNING)

	jobColumns = `id, model, state, attempts, report, created_at, ended_at`
)

// Dispatch puts a job on the queue as part of tx and returns the id of the
// River job, its ticket.
type Dispatch func(ctx context.Context, tx *sql.Tx, job *svmtreev1.Job) (ticket int64, err error)

// Jobs is the record of each job. River hands tickets to workers; the record
// says which ticket is valid, and what became of the job.
type Jobs struct {
	store    *Store
	dispatch Dispatch
}

// Jobs returns the store's job records.
func (s *Store) Jobs(dispatch Dispatch) Jobs { return Jobs{s, dispatch} }

// issueTicket makes a job wait for a worker, and voids its earlier ticket.
func (j Jobs) issueTicket(c *session, job *svmtreev1.Job) error {
	if err := c.dropTicket(job.GetId()); err != nil {
		return err
	}
	ticket, err := j.dispatch(c.ctx, c.tx, job)
	if err != nil {
		return err
	}
	return c.exec(`UPDATE jobs SET state = $2, ticket = $3, attempts = $4, lease_ends_at = NULL, report = NULL WHERE id = $1`,
		job.GetId(), queued, ticket, job.GetAttempts())
}

// dropTicket deletes the River job directly, because River's client will not
// delete one that it believes to be running, as a dead worker's is.
func (c *session) dropTicket(id string) error {
	return c.exec(`DELETE FROM river_job WHERE id = (SELECT ticket FROM jobs WHERE id = $1)`, id)
}

// endJob records a job's final state and lets go of its datasets. The caller
// holds the lock and knows that the job has not ended.
func (c *session) endJob(id string, outcome *svmtreev1.Job) (*svmtreev1.Job, error) {
	report, err := proto.Marshal(outcome)
	if err != nil {
		return nil, err
	}
	if err := c.dropTicket(id); err != nil {
		return nil, err
	}
	var train, test Input
	if err := c.row(`UPDATE jobs SET state = $2, report = $3, ticket = NULL, lease_ends_at = NULL, ended_at = now_ms() WHERE id = $1
		RETURNING train_dataset, test_dataset, discard_train, discard_test`, id, int64(outcome.GetState()), report).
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

func scanJob(row scanner) (*svmtreev1.Job, error) {
	var id, model string
	var state, attempts int32
	var report []byte
	var created, ended sql.NullInt64
	if err := row.Scan(&id, &model, &state, &attempts, &report, &created, &ended); err != nil {
		return nil, err
	}
	job := &svmtreev1.Job{}
	if err := proto.Unmarshal(report, job); err != nil {
		return nil, problem.Corrupt.Errorf("the record of job %s is damaged: %w", id, err)
	}
	job.Id, job.Model, job.State, job.Attempts = id, model, svmtreev1.JobState(state), attempts
	job.CreateTime, job.EndTime = timestamp(created), timestamp(ended)
	return job, nil
}

func (c *session) job(id string) (*svmtreev1.Job, error) {
	if isID(id) {
		if job, err := scanJob(c.row(`SELECT `+jobColumns+` FROM jobs WHERE id = $1`, id)); !errors.Is(err, sql.ErrNoRows) {
			return job, err
		}
	}
	return nil, problem.NotFound.Errorf("there is no job %.80q", id)
}

// Get returns a job as it stands.
func (j Jobs) Get(ctx context.Context, id string) (job *svmtreev1.Job, err error) {
	err = j.store.read(ctx, func(c *session) (err error) {
		job, err = c.job(id)
		return err
	})
	return job, err
}

// List returns a page of jobs, newest first.
func (j Jobs) List(ctx context.Context, req *svmtreev1.ListJobsRequest) (*svmtreev1.ListJobsResponse, error) {
	page, next, err := newestFirst(ctx, j.store, req, scanJob, `SELECT `+jobColumns+` FROM jobs WHERE TRUE`)
	if err != nil {
		return nil, err
	}
	for _, job := range page {
		job.Training, job.Comparison = nil, nil // a page of them would outgrow a message
	}
	return &svmtreev1.ListJobsResponse{Jobs: page, NextPageToken: next}, nil
}

// Unfinished returns the numbers of queued and of running jobs.
func (j Jobs) Unfinished(ctx context.Context) (waiting, started int, err error) {
	err = j.store.read(ctx, func(c *session) error {
		return c.row(`SELECT count(*) FILTER (WHERE state = $1), count(*) FILTER (WHERE state = $2) FROM jobs WHERE ended_at IS NULL`,
			queued, running).Scan(&waiting, &started)
	})
	return waiting, started, err
}

// Cancel ends a job, which voids its worker's lease. A job that has already
// ended is returned as it is.
func (j Jobs) Cancel(ctx context.Context, id string) (job *svmtreev1.Job, cancelled bool, err error) {
	err = j.store.writeAlone(ctx, func(c *session) (err error) {
		if job, err = c.job(id); err != nil || job.GetEndTime() != nil {
			return err
		}
		cancelled = true
		job, err = c.endJob(id, &svmtreev1.Job{State: svmtreev1.JobState_JOB_STATE_CANCELLED})
		return err
	})
	if err != nil {
		return nil, false, err
	}
	return job, cancelled, nil
}
