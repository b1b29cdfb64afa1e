// Package parallel owns the sharing of one loop among several goroutines.
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// For calls work for each part from 0 up to parts, on up to workers goroutines.
// Workers are numbered from 0, so that each can keep its own scratch space.
// It stops at the first failure or when ctx ends, and
// returns the error of the earliest part that failed. A panic is such a failure.
func For(ctx context.Context, workers, parts int, work func(worker, part int) error) error {
	l := &loop{parts: int64(parts), work: work}
	if min(workers, parts) <= 1 {
		l.run(ctx, 0)
		return l.err
	}
	// The caller only waits. Go holds the newest goroutine back for its maker's
	// core, so beside a working caller it would start some 50 µs late.
	var running sync.WaitGroup
	for worker := range min(workers, parts) {
		running.Go(func() { l.run(ctx, worker) })
	}
	running.Wait()
	return l.err
}

type loop struct {
	parts int64
	work  func(worker, part int) error
	next  atomic.Int64

	mu      sync.Mutex
	err     error
	errPart int64
}

func (l *loop) run(ctx context.Context, worker int) {
	var part int64
	defer func() {
		if cause := recover(); cause != nil {
			l.fail(part, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	for part = l.next.Add(1) - 1; part < l.parts; part = l.next.Add(1) - 1 {
		err := ctx.Err()
		if err == nil {
			err = l.work(worker, int(part))
		}
		if err != nil {
			l.fail(part, err)
		}
	}
}

func (l *loop) fail(part int64, err error) {
	l.next.Store(l.parts)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil || part < l.errPart {
		l.err, l.errPart = err, part
	}
}
