package smo

import (
	"context"
	"sync"
	"time"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/parallel"
)

// Pool shares cores and cache memory among all the problems being solved.
type Pool struct {
	busy       chan struct{} // one element for each core in use
	memory     memory
	workspaces sync.Pool
}

// NewPool returns a pool of cores, or of all of them if cores is not positive,
// whose solvers together stay within memoryBytes.
func NewPool(cores int, memoryBytes int64) *Pool {
	if cores <= 0 {
		cores = parallel.Cores()
	}
	p := &Pool{busy: make(chan struct{}, cores)}
	p.memory.left.Store(memoryBytes)
	return p
}

// Cores returns the number of cores.
func (p *Pool) Cores() int { return cap(p.busy) }

// workspace is the memory that one solver reuses from round to round.
type workspace struct {
	workers     []*worker
	smallPanels kernel.Panels
	working     workingSet
	moves       moves

	list, chosen []int32
	taken        []bool // all false between uses
	ranks        [][2]uint16
}

// worker is one goroutine's scratch space.
type worker struct {
	batch  kernel.Batch
	panels kernel.Panels
}

func (p *Pool) workspace() *workspace {
	if w, ok := p.workspaces.Get().(*workspace); ok {
		return w
	}
	return &workspace{workers: []*worker{{}}}
}

// turnLength is how long a solver keeps its core while others wait, so that a
// short job does not wait for the end of a long one.
const turnLength = 100 * time.Millisecond

// turn is a solver's hold on one core.
type turn struct {
	pool  *Pool
	held  bool
	since time.Time
}

func (p *Pool) wait(ctx context.Context) (*turn, error) {
	t := &turn{pool: p}
	return t, t.begin(ctx)
}

func (t *turn) begin(ctx context.Context) error {
	select {
	case t.pool.busy <- struct{}{}:
		t.held, t.since = true, time.Now()
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *turn) end() {
	if t.held {
		t.held = false
		t.giveBack(1)
	}
}

// share lets waiting solvers go first if this one has had its turn.
func (t *turn) share(ctx context.Context) error {
	if time.Since(t.since) < turnLength {
		return ctx.Err()
	}
	t.end()
	return t.begin(ctx)
}

// borrow takes up to wanted idle cores, without waiting.
func (t *turn) borrow(wanted int) (got int) {
	for ; got < wanted; got++ {
		select {
		case t.pool.busy <- struct{}{}:
		default:
			return got
		}
	}
	return got
}

func (t *turn) giveBack(cores int) {
	for range cores {
		<-t.pool.busy
	}
}
