package guard

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/telemetry"
)

// slots bounds the calls of one kind that are in flight. A nil *slots bounds nothing.
type slots struct {
	used  atomic.Int64
	limit int64
	full  error
	shed  prometheus.Counter
}

func newSlots(kind string, limit int, metrics *telemetry.Metrics) *slots {
	return &slots{
		limit: int64(limit),
		full:  status.Errorf(codes.Unavailable, "the server is busy with %d %s (--max-%s); try again shortly", limit, kind, kind),
		shed:  metrics.Shed(kind),
	}
}

func (s *slots) take() error {
	if s != nil && s.used.Add(1) > s.limit {
		s.give()
		s.shed.Inc()
		return s.full
	}
	return nil
}

func (s *slots) give() {
	if s != nil {
		s.used.Add(-1)
	}
}

// budget bounds the memory that large requests and replies take together.
type budget struct {
	used  atomic.Int64
	limit int64
	free  *semaphore.Weighted
	shed  prometheus.Counter
}

func newBudget(limit int64, metrics *telemetry.Metrics) *budget {
	return &budget{limit: limit, free: semaphore.NewWeighted(limit), shed: metrics.Shed("bytes")}
}

// take reserves more bytes for a call that already holds some. It waits a
// little for room, so that a burst queues and only lasting overload is shed.
func (b *budget) take(ctx context.Context, held, more int64, patience time.Duration) error {
	if held+more > b.limit {
		return status.Errorf(codes.ResourceExhausted,
			"the call needs about %s of memory, over the limit of %s (--max-inflight-size); send less at a time", size(held+more), size(b.limit))
	}
	if !b.free.TryAcquire(more) {
		waiting, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if b.free.Acquire(waiting, more) != nil {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			b.shed.Inc()
			return status.Errorf(codes.Unavailable, "the server is busy with %s of messages (--max-inflight-size); try again shortly", size(b.limit))
		}
	}
	b.used.Add(more)
	return nil
}

func (b *budget) give(bytes int64) {
	if bytes > 0 {
		b.used.Add(-bytes)
		b.free.Release(bytes)
	}
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
