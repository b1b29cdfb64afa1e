package smo

import (
	"math"
	"sync/atomic"
)

// slabFloats is the usual size of a slab: a few huge pages.
const slabFloats = 2 << 20

// memory is the budget that all solvers share for their layouts and kernel caches.
type memory struct{ left atomic.Int64 }

// overdraft is how many bytes past the budget a request may take the pool.
type overdraft int64

const (
	noOverdraft overdraft = 0
	// firstSlabs lets a few solvers start with a useful cache when others hold the
	// whole budget. Tuning on many cores runs hundreds, so not all may.
	firstSlabs overdraft = 64 << 20
	unlimited  overdraft = math.MaxInt64
)

// allocate returns a slab if the budget has room. What is overdrawn counts
// against later requests.
func (m *memory) allocate(floats int, allowed overdraft) (slab, bool) {
	if m.left.Add(-4*int64(floats)) < -int64(allowed) {
		m.left.Add(4 * int64(floats))
		return slab{}, false
	}
	s, err := newSlab(floats)
	if err != nil {
		// Failing the job frees its memory. Carrying on would starve Go's heap, which is fatal.
		m.left.Add(4 * int64(floats))
		panic("smo: the system has no memory for the solver; lower --train-memory: " + err.Error())
	}
	return s, true
}

func (m *memory) free(s slab) {
	m.left.Add(4 * int64(len(s.values)))
	s.free()
}
