package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/svmtree/svmtree/internal/problem"
)

// NewJob is a request for work.
type NewJob struct {
	Model   string // empty unless the job makes a version
	Request []byte
	// Jobs with the same RequestID are one job. They must have the same Request,
	// and the same rows in their inputs.
	RequestID   string
	Train, Test Input         // Test may be empty
	Timeout     time.Duration // zero: none
	MaxQueued   int
}

// Input is the rows that a job reads.
type Input struct {
	Dataset string
	// Discard deletes Dataset when the job ends, unless it was uploaded to keep.
	Discard bool
	// Upload stands in for both. It is committed with the job and ends with it.
	Upload *Upload
}

// errRetried rolls back the transaction of a job that exists already.
var errRetried = errors.New("retried")

// Add queues a job, or returns the one that has its request id.
func (j Jobs) Add(ctx context.Context, n NewJob) (job *Job, err error) {
	inline := n.Train.Upload != nil || n.Test.Upload != nil
	err = j.store.write(ctx, func(c *session) (err error) {
		if err := cmp.Or(n.Train.commit(c), n.Test.commit(c)); err != nil {
			return err
		}
		if err := c.lock(); err != nil {
			return err
		}
		if job, err = c.earlierJob(n); job != nil && inline {
			return errRetried
		} else if job != nil || err != nil {
			return err
		}
		if job, err = c.insertJob(n); err != nil {
			return err
		}
		return j.issueTicket(c, job)
	})
	if err != nil && !errors.Is(err, errRetried) {
		return nil, err
	}
	return job, nil
}

func (in *Input) commit(c *session) error {
	if in.Upload == nil {
		return nil
	}
	d, err := in.Upload.finish(c)
	in.Dataset, in.Discard = d.ID, true
	return err
}

func (n NewJob) requestKey() sql.NullString {
	return sql.NullString{String: Checksum([]byte(n.RequestID)), Valid: n.RequestID != ""}
}

// earlierJob returns nil if n is not a retry.
func (c *session) earlierJob(n NewJob) (*Job, error) {
	var id, data, train, test string
	var request []byte
	err := c.row(`SELECT id, request, data_digest, train_dataset, test_dataset FROM jobs WHERE request_key = $1`,
		n.requestKey()).Scan(&id, &request, &data, &train, &test)
	if err != nil {
		return nil, orIfAbsent(err, nil)
	}
	reused := func(other string) error {
		return problem.Conflict.Errorf("request id %.80q belongs to job %s, which has %s; use a new id for a new request", n.RequestID, id, other)
	}
	if !bytes.Equal(request, n.Request) {
		return nil, reused("another model, alias, gate or options")
	}
	if train == n.Train.Dataset && test == n.Test.Dataset { // which may be gone by now
		return c.job(id)
	}
	if digest, err := c.dataDigest(n); err != nil {
		return nil, err
	} else if digest != data {
		return nil, reused("other rows")
	}
	if err := cmp.Or(n.Train.discardSoon(c), n.Test.discardSoon(c)); err != nil {
		return nil, err
	}
	return c.job(id)
}

// discardSoon drops a retry's copy of the rows, but leaves time for that very
// call to be retried in its turn.
func (in Input) discardSoon(c *session) error {
	if !in.Discard {
		return nil
	}
	return c.exec(`UPDATE datasets SET expires_at = now_ms() + $2 WHERE id = $1 AND expires_at > now_ms() + $2`, in.Dataset, time.Minute.Milliseconds())
}

func (c *session) dataDigest(n NewJob) (string, error) {
	train, err := c.dataset(n.Train.Dataset)
	if err != nil || n.Test.Dataset == "" {
		return train.digest, err
	}
	test, err := c.dataset(n.Test.Dataset)
	return train.digest + " " + test.digest, err
}

func (c *session) insertJob(n NewJob) (*Job, error) {
	data, err := c.dataDigest(n)
	if err != nil {
		return nil, err
	}
	var waiting int
	if err := c.row(`SELECT count(*) FROM jobs WHERE ended_at IS NULL AND state = $1`, Queued).Scan(&waiting); err != nil {
		return nil, err
	}
	if waiting >= n.MaxQueued {
		return nil, problem.Limit.Errorf("the queue is at its limit of %d waiting jobs (--max-queued-jobs); try again later, or cancel some", n.MaxQueued)
	}
	origin, err := c.origin(n.Model)
	if err != nil {
		return nil, err
	}
	return scanJob(c.row(`INSERT INTO jobs (id, model, state, request, request_key, data_digest,
			train_dataset, test_dataset, discard_train, discard_test, deadline_at, role, request_number, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, now_ms() + $11, $12, $13, now_ms()) RETURNING `+jobColumns,
		newID(), n.Model, Queued, n.Request, n.requestKey(), data,
		n.Train.Dataset, n.Test.Dataset, asFlag(n.Train.Discard), asFlag(n.Test.Discard),
		sql.NullInt64{Int64: n.Timeout.Milliseconds(), Valid: n.Timeout > 0}, origin.Role, origin.Number))
}

func asFlag(set bool) int {
	if set {
		return 1
	}
	return 0
}
