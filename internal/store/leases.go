package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// ErrLeaseLost means that the job has ended or now belongs to another worker.
var ErrLeaseLost = errors.New("the job has ended or was given to another worker")

// Lease is one worker's right to run a job. Every write through it is fenced:
// it takes effect only while the job still has the lease's ticket.
type Lease struct {
	Model                     string
	Request                   []byte
	TrainDataset, TestDataset string
	Deadline                  time.Time // zero: none

	jobs   Jobs
	id     string
	ticket int64
	term   time.Duration
}

// Claim starts an attempt at a job, for a term that each Renew begins anew.
func (j Jobs) Claim(ctx context.Context, id string, ticket int64, term time.Duration) (*Lease, error) {
	l := &Lease{jobs: j, id: id, ticket: ticket, term: term}
	var left sql.NullInt64
	err := j.store.writeAlone(ctx, func(c *session) error {
		// Claiming again, after a commit whose answer was lost, is no new attempt.
		return orIfAbsent(c.row(`UPDATE jobs
			SET attempts = attempts + CASE WHEN state = $3 THEN 0 ELSE 1 END, state = $3, lease_ends_at = now_ms() + $4
			WHERE id = $1 AND ticket = $2 RETURNING model, request, train_dataset, test_dataset, deadline_at - now_ms()`,
			id, ticket, running, term.Milliseconds()).Scan(&l.Model, &l.Request, &l.TrainDataset, &l.TestDataset, &left), ErrLeaseLost)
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
func (l *Lease) Renew(ctx context.Context, progress *modelv1.Progress) error {
	report, err := proto.Marshal(&svmtreev1.Job{Progress: progress})
	if err != nil {
		return err
	}
	return l.jobs.store.write(ctx, func(c *session) error {
		_, err := scanText(c.row(`UPDATE jobs SET lease_ends_at = now_ms() + $3, report = $4 WHERE id = $1 AND ticket = $2 RETURNING id`,
			l.id, l.ticket, l.term.Milliseconds(), report))
		return orIfAbsent(err, ErrLeaseLost)
	})
}

// fence locks the store and returns the job if the lease still holds.
func (l *Lease) fence(c *session) (*svmtreev1.Job, error) {
	if err := c.lock(); err != nil {
		return nil, err
	}
	job, err := scanJob(c.row(`SELECT `+jobColumns+` FROM jobs WHERE id = $1 AND ticket = $2`, l.id, l.ticket))
	return job, orIfAbsent(err, ErrLeaseLost)
}

// Finish ends the job with the state and results in outcome. If version is not
// nil it is stored in the same transaction, so a job makes at most one.
func (l *Lease) Finish(ctx context.Context, outcome *svmtreev1.Job, version *NewVersion) (job *svmtreev1.Job, err error) {
	outcome = proto.CloneOf(outcome)
	err = l.jobs.store.write(ctx, func(c *session) (err error) {
		if version != nil {
			if outcome.Version, err = c.addVersion(*version); err != nil {
				return err
			}
		}
		if _, err := l.fence(c); err != nil {
			return err
		}
		job, err = c.endJob(l.id, outcome)
		return err
	})
	return job, err
}

// Release puts the job back on the queue without counting the attempt.
func (l *Lease) Release(ctx context.Context) error {
	defer l.jobs.store.wakeQueue()
	return l.jobs.store.write(ctx, func(c *session) error {
		job, err := l.fence(c)
		if err != nil {
			return err
		}
		job.Attempts--
		return l.jobs.issueTicket(c, job)
	})
}

// Rescue is the policy for jobs that no worker is looking after.
type Rescue struct {
	// Term is how long a worker that has fetched a ticket has to claim the job.
	Term time.Duration
	// Verdict is asked about a job whose deadline has passed or whose lease has
	// run out. It returns the job's outcome, or nil to queue it again.
	Verdict func(job *svmtreev1.Job, pastDeadline bool) *svmtreev1.Job
	// DeadlinesOnly leaves leases alone.
	DeadlinesOnly bool
}

// Rescue applies r and returns the jobs that it ended or queued again. It
// writes only if there are any such jobs.
func (j Jobs) Rescue(ctx context.Context, r Rescue) (changed []*svmtreev1.Job, err error) {
	// A worker can die between River's fetch and its claim. Such a job gets a
	// lease on the worker's behalf, and is rescued when that runs out.
	const unclaimed = `lease_ends_at IS NULL AND NOT EXISTS (SELECT 1 FROM river_job WHERE river_job.id = ticket AND river_job.state = 'available')`
	neglected := `deadline_at <= now_ms()`
	if !r.DeadlinesOnly {
		neglected += ` OR lease_ends_at < now_ms()`
	}
	var needed bool
	err = j.store.read(ctx, func(c *session) (err error) {
		needed, err = c.exists(`SELECT 1 FROM jobs WHERE ended_at IS NULL AND (` + neglected + ` OR ` + unclaimed + `)`)
		return err
	})
	if err != nil || !needed {
		return nil, err
	}
	defer j.store.wakeQueue()
	err = j.store.writeAlone(ctx, func(c *session) error {
		if err := c.exec(`UPDATE jobs SET lease_ends_at = now_ms() + $1 WHERE ended_at IS NULL AND `+unclaimed, r.Term.Milliseconds()); err != nil {
			return err
		}
		// Updating the rows makes a renewal either come first or find itself fenced.
		ids, err := collect(c, scanText, `UPDATE jobs SET lease_ends_at = NULL WHERE ended_at IS NULL AND (`+neglected+`) RETURNING id`)
		if err != nil {
			return err
		}
		for _, id := range ids {
			job, err := j.rescue(c, id, r)
			if err != nil {
				return err
			}
			changed = append(changed, job)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return changed, nil
}

func (j Jobs) rescue(c *session, id string, r Rescue) (*svmtreev1.Job, error) {
	job, err := c.job(id)
	if err != nil {
		return nil, err
	}
	late, err := c.exists(`SELECT 1 FROM jobs WHERE id = $1 AND deadline_at <= now_ms()`, id)
	if err != nil {
		return nil, err
	}
	if outcome := r.Verdict(job, late); outcome != nil {
		return c.endJob(id, outcome)
	}
	return job, j.issueTicket(c, job)
}
