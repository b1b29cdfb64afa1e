package compute

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEveryPartRunsOnce(t *testing.T) {
	runs := make([]int, 1000)
	err := New(4, 0).For(t.Context(), 4, len(runs), func(_, part int) error {
		runs[part]++
		return nil
	})
	if err != nil || slices.Min(runs) != 1 || slices.Max(runs) != 1 {
		t.Errorf("got %v and runs %v", err, runs)
	}
}

func TestTheEarliestFailureIsReturned(t *testing.T) {
	laterFailed := make(chan struct{})
	err := New(4, 0).For(t.Context(), 2, 2, func(_, part int) error {
		if part == 0 {
			<-laterFailed
		} else {
			close(laterFailed)
		}
		return fmt.Errorf("part %d", part)
	})
	if err == nil || err.Error() != "part 0" {
		t.Errorf("got %v", err)
	}
}

func TestAPanicBecomesAnError(t *testing.T) {
	err := New(4, 0).For(t.Context(), 4, 100, func(_, _ int) error { panic("broken") })
	if err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("got %v", err)
	}
}

func TestCancellingStopsTheLoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	parts := 0
	err := New(4, 0).For(ctx, 1, 100, func(_, _ int) error {
		parts++
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || parts != 1 {
		t.Errorf("got %v after %d parts", err, parts)
	}
}

func TestNestedLoopsOfManyJobsStayWithinTheCores(t *testing.T) {
	const cores, jobs = 3, 5
	b := New(cores, 0)
	var working, excess, done atomic.Int64
	var nest func(ctx context.Context, depth int) error
	nest = func(ctx context.Context, depth int) error {
		if depth > 0 {
			return b.For(ctx, cores, 7, func(_, _ int) error { return nest(ctx, depth-1) })
		}
		excess.Add(max(0, working.Add(1)-cores))
		runtime.Gosched()
		working.Add(-1)
		done.Add(1)
		return nil
	}
	var running sync.WaitGroup
	for range jobs {
		running.Go(func() {
			ctx, leave, _ := b.Enter(t.Context())
			defer leave()
			if err := nest(ctx, 3); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if excess.Load() != 0 || done.Load() != jobs*7*7*7 || len(b.busy) != 0 {
		t.Errorf("%d parts ran, %d beyond the cores, and %d cores are still busy", done.Load(), excess.Load(), len(b.busy))
	}
}

func TestAShortJobDoesNotWaitForALongOne(t *testing.T) {
	b := New(1, 0)
	ctx, cancel := context.WithCancel(t.Context())
	long, leave, _ := b.Enter(ctx)
	go func() {
		_, leave, _ := b.Enter(t.Context())
		cancel()
		leave()
	}()
	for b.Yield(long) == nil {
		runtime.Gosched()
	}
	if leave(); len(b.busy) != 0 {
		t.Error("the core was not given back")
	}
}

func TestOnlyAnotherJobWaitsToEnter(t *testing.T) {
	b := New(1, 0)
	job, leave, _ := b.Enter(t.Context())
	defer leave()
	if _, _, err := b.Enter(job); err != nil {
		t.Error(err)
	}
	other, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := b.Enter(other); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
