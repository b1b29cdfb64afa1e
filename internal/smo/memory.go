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
	return newSlab(floats), true
}

func (m *memory) free(s slab) {
	m.left.Add(4 * int64(len(s.values)))
	s.free()
}
