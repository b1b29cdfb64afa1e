// Package compute owns the budget of cores and memory that heavy work shares.
package compute

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// Budget shares some cores and some memory among all the jobs that are given it.
// For work that allocates nothing from it, nil stands for one core.
type Budget struct {
	busy       chan struct{} // one element for each core in use
	handOver   chan struct{} // passes a core straight to a job that waits
	handedOver atomic.Pointer[time.Time]
	memoryLeft atomic.Int64
	garbage    atomic.Int64 // bytes released since the last collection
	spares     spares
}

// DefaultMemory is the bytes that training may use for its caches, unless told otherwise.
const DefaultMemory = 1 << 30

// New returns a budget of cores, or of all of them if cores is not positive.
func New(cores int, memoryBytes int64) *Budget {
	if cores <= 0 {
		cores = runtime.GOMAXPROCS(0)
	}
	b := &Budget{busy: make(chan struct{}, cores), handOver: make(chan struct{})}
	b.handedOver.Store(new(time.Now()))
	b.memoryLeft.Store(memoryBytes)
	return b
}

// Cores returns the number of cores.
func (b *Budget) Cores() int {
	if b == nil {
		return 1
	}
	return cap(b.busy)
}

// entered is the key that marks the context of a job that holds a core.
type entered struct{ budget *Budget }

// Enter waits for a core, which the job holds until it calls leave. A job enters
// before its first loop and passes on the context, with which entering again does
// nothing. Work that must not wait, such as classifying, does not enter.
func (b *Budget) Enter(ctx context.Context) (job context.Context, leave func(), err error) {
	if b == nil || ctx.Value(entered{b}) != nil {
		return ctx, func() {}, nil
	}
	if !b.wait(ctx.Done()) {
		return nil, nil, ctx.Err()
	}
	b.spares.addJobs(1)
	return context.WithValue(ctx, entered{b}, true), func() { b.spares.addJobs(-1); <-b.busy }, nil
}

func (b *Budget) wait(giveUp <-chan struct{}) bool {
	select {
	case b.busy <- struct{}{}:
	case <-b.handOver:
	case <-giveUp:
		return false
	}
	return true
}

// turn is how long the running jobs keep their cores while another waits.
const turn = 50 * time.Millisecond

// Yield lets a waiting job take a turn, so that a short job does not wait for
// the end of a long one. It returns ctx's error.
func (b *Budget) Yield(ctx context.Context) error {
	if b != nil && time.Since(*b.handedOver.Load()) >= turn {
		b.handedOver.Store(new(time.Now()))
		if ctx.Err() == nil && ctx.Value(entered{b}) != nil {
			select {
			case b.handOver <- struct{}{}:
				b.wait(nil) // even a cancelled job needs a core to give back
			default:
			}
		}
	}
	return ctx.Err()
}
