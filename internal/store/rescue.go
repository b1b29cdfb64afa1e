package store

import (
	"context"
	"slices"
	"time"
)

// Rescue is the policy for jobs that no worker is looking after.
type Rescue struct {
	// Term is how long a worker that has fetched a ticket has to claim the job.
	Term time.Duration
	// Verdict is asked about a job whose deadline has passed or whose lease has
	// run out. It returns the job's outcome, which may be to be Queued again.
	Verdict func(job *Job, pastDeadline bool) (Outcome, error)
	// DeadlinesOnly leaves leases alone.
	DeadlinesOnly bool
}

// Rescue applies r and returns the jobs that it ended or queued again. It
// writes only if there are any such jobs.
func (j Jobs) Rescue(ctx context.Context, r Rescue) (changed []*Job, err error) {
	neglected := `deadline_at <= now_ms()`
	if !r.DeadlinesOnly {
		neglected += ` OR lease_ends_at < now_ms()`
	}
	var unclaimed []int64
	var needed bool
	err = j.store.read(ctx, func(c *session) (err error) {
		if unclaimed, err = j.unclaimed(c); err == nil {
			needed, err = c.exists(`SELECT 1 FROM jobs WHERE ended_at IS NULL AND (` + neglected + `)`)
		}
		return err
	})
	if err != nil || !needed && len(unclaimed) == 0 {
		return nil, err
	}
	err = j.store.writeAlone(ctx, func(c *session) error {
		// A worker can die between its fetch and its claim. Such a job gets a
		// lease on the worker's behalf, and is rescued when that runs out.
		for _, ticket := range unclaimed {
			if err := c.exec(`UPDATE jobs SET lease_ends_at = now_ms() + $2 WHERE ended_at IS NULL AND ticket = $1 AND lease_ends_at IS NULL`,
				ticket, r.Term.Milliseconds()); err != nil {
				return err
			}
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

// unclaimed returns the tickets that were fetched but have no lease. The oldest
// jobs are fetched first, so it need not look at all of a long queue.
func (j Jobs) unclaimed(c *session) ([]int64, error) {
	tickets, err := collect(c, func(row scanner) (ticket int64, err error) {
		err = row.Scan(&ticket)
		return ticket, err
	}, `SELECT ticket FROM jobs WHERE ended_at IS NULL AND lease_ends_at IS NULL ORDER BY id LIMIT 100`)
	if err != nil || len(tickets) == 0 {
		return nil, err
	}
	waiting, err := j.tickets.Waiting(c.ctx, tickets)
	return slices.DeleteFunc(tickets, func(ticket int64) bool { return slices.Contains(waiting, ticket) }), err
}

func (j Jobs) rescue(c *session, id string, r Rescue) (*Job, error) {
	job, err := c.job(id)
	if err != nil {
		return nil, err
	}
	late, err := c.exists(`SELECT 1 FROM jobs WHERE id = $1 AND deadline_at <= now_ms()`, id)
	if err != nil {
		return nil, err
	}
	outcome, err := r.Verdict(job, late)
	if err != nil {
		return nil, err
	}
	if outcome.State == Queued {
		return job, j.issueTicket(c, job)
	}
	return j.end(c, id, outcome)
}
