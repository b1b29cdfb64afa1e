package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// ErrLeaseLost means that the job has ended or now belongs to another worker.
var ErrLeaseLost = errors.New("the job has ended or was given to another worker")

// Lease is one worker's right to run a job. Every write through it is fenced:
// it takes effect only while the job still has the lease's ticket.
type Lease struct {
	Model                     string
	Request                   []byte
	Origin                    Origin
	TrainDataset, TestDataset string
	Deadline                  time.Time // zero: none

	jobs   Jobs
	id     string
	ticket int64
	term   time.Duration
}

// Claim starts an attempt at a job, for a term that each Renew begins anew. Only
// one worker can, but it may try again after a commit whose answer was lost.
func (j Jobs) Claim(ctx context.Context, id string, ticket int64, term time.Duration, again bool) (*Lease, error) {
	l := &Lease{jobs: j, id: id, ticket: ticket, term: term}
	var left sql.NullInt64
	err := j.store.writeAlone(ctx, func(c *session) error {
		return orIfAbsent(c.row(`UPDATE jobs
			SET attempts = attempts + CASE WHEN state = $3 THEN 0 ELSE 1 END, state = $3, lease_ends_at = now_ms() + $4
			WHERE id = $1 AND ticket = $2 AND (state <> $3 OR $5)
			RETURNING model, request, role, request_number, train_dataset, test_dataset, deadline_at - now_ms()`,
			id, ticket, Running, term.Milliseconds(), again).Scan(&l.Model, &l.Request, &l.Origin.Role, &l.Origin.Number, &l.TrainDataset, &l.TestDataset, &left), ErrLeaseLost)
	})
	if err != nil {
		return nil, err
	}
	if left.Valid {
		l.Deadline = time.Now().Add(time.Duration(left.Int64) * time.Millisecond)
	}
	return l, nil
}

// Renew extends the lease and records the job's progress.
func (l *Lease) Renew(ctx context.Context, report []byte) error {
	return l.jobs.store.write(ctx, func(c *session) error {
		_, err := scanText(c.row(`UPDATE jobs SET lease_ends_at = now_ms() + $3, report = $4 WHERE id = $1 AND ticket = $2 RETURNING id`,
			l.id, l.ticket, l.term.Milliseconds(), report))
		return orIfAbsent(err, ErrLeaseLost)
	})
}

// fence locks the store and returns the job if the lease still holds.
func (l *Lease) fence(c *session) (*Job, error) {
	if err := c.lock(); err != nil {
		return nil, err
	}
	job, err := scanJob(c.row(`SELECT `+jobColumns+` FROM jobs WHERE id = $1 AND ticket = $2`, l.id, l.ticket))
	return job, orIfAbsent(err, ErrLeaseLost)
}

// Finish ends the job. If version is not nil it is stored in the same
// transaction, so a job makes at most one, and outcome is given its number.
func (l *Lease) Finish(ctx context.Context, version *NewVersion, outcome func(number int32) (Outcome, error)) (job *Job, err error) {
	err = l.jobs.store.write(ctx, func(c *session) (err error) {
		var number int32
		if version != nil {
			if number, err = c.addVersion(*version); err != nil {
				return err
			}
		}
		if _, err := l.fence(c); err != nil {
			return err
		}
		ending, err := outcome(number)
		if err != nil {
			return err
		}
		job, err = l.jobs.end(c, l.id, ending)
		return err
	})
	return job, err
}

// Release puts the job back on the queue without counting the attempt.
func (l *Lease) Release(ctx context.Context) error {
	return l.jobs.store.write(ctx, func(c *session) error {
		job, err := l.fence(c)
		if err != nil {
			return err
		}
		job.Attempts--
		return l.jobs.issueTicket(c, job)
	})
}
