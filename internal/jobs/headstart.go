package jobs

import (
	"context"
	"strconv"

	"github.com/svmtree/svmtree/internal/store"
)

// offer hands a new job to an idle process's own worker. On SQLite, River looks
// for tickets only every 50 ms, which is longer than a small job takes.
func (q *Queue) offer(ctx context.Context, job *store.Job) {
	if !q.store.QueuePolls() || job.State != store.Queued || len(q.slots) > 0 {
		return
	}
	if waiting, _, err := q.records.Unfinished(ctx); err == nil && waiting == 1 { // it overtakes no other
		select {
		case q.offered <- job:
		default:
		}
	}
}

func (q *Queue) workOffers(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case job := <-q.offered:
			q.workOnce(ctx, job.ID, job.Ticket)
		}
	}
}

// workOnce joins the work on a ticket if it has begun, so that River counts an
// offered job among its workers once it delivers the ticket.
func (q *Queue) workOnce(ctx context.Context, id string, ticket int64) {
	_, _, _ = q.working.Do(strconv.FormatInt(ticket, 10), func() (any, error) {
		q.work(ctx, id, ticket)
		return nil, nil
	})
}
