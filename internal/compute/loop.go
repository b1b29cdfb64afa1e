package compute

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// For calls work for each part from 0 up to parts. It starts on the caller's core
// and takes others as they fall idle, up to workers in all, so loops may nest.
// Workers are numbered from 0, so that each can keep its own scratch space.
//
// It stops at the first failure or when ctx ends, and returns the error of the
// earliest part that failed. A panic is such a failure.
func (b *Budget) For(ctx context.Context, workers, parts int, work func(worker, part int) error) error {
	l := &loop{budget: b, parts: int64(parts), work: work}
	if workers = min(workers, parts, b.Cores()); workers <= 1 {
		l.run(ctx, 0)
		return l.err
	}
	borrowed, allTaken := make(chan struct{}, workers), make(chan struct{})
	// The caller only waits. Go holds the newest goroutine back for its maker's
	// core, so beside a working caller it would start some 50 µs late.
	var running sync.WaitGroup
	for worker := workers - 1; worker >= 0; worker-- {
		running.Go(func() {
			if worker > 0 {
				select {
				case b.busy <- struct{}{}:
					borrowed <- struct{}{}
				case <-allTaken:
					return
				}
			}
			l.run(ctx, worker)
			if worker == 0 {
				close(allTaken)
			}
			// Each worker frees its core, but the last leaves its own to the caller.
			select {
			case <-borrowed:
				<-b.busy
			default:
			}
		})
	}
	running.Wait()
	return l.err
}

// Together is For with a part for each task.
func (b *Budget) Together(ctx context.Context, tasks ...func() error) error {
	return b.For(ctx, len(tasks), len(tasks), func(_, i int) error { return tasks[i]() })
}

type loop struct {
	budget *Budget
	parts  int64
	work   func(worker, part int) error
	next   atomic.Int64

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
		err := l.budget.Yield(ctx)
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
