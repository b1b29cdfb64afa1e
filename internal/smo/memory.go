package smo

import "sync/atomic"

// slabFloats is the usual size of a slab: a few huge pages.
const slabFloats = 2 << 20

// memory is the budget that all solvers share for their layouts and kernel caches.
type memory struct{ left atomic.Int64 }

// allocate returns a slab if the budget has room. An essential one is granted
// regardless, and counts against later requests.
func (m *memory) allocate(floats int, essential bool) (slab, bool) {
	if m.left.Add(-4*int64(floats)) < 0 && !essential {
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
