package compute

import (
	"slices"
	"sync"
)

// mapping is memory from the system.
type mapping struct {
	values []float32
	unmap  func()
}

// mappedFloats rounds a large count up to whole huge pages, as the system aligns no others.
func mappedFloats(count int) int {
	const hugePage = 2 << 20 / 4
	if count > hugePage {
		count += -count & (hugePage - 1)
	}
	return count
}

// spares keeps freed mappings while a job runs, since the system can take as long to
// supply a page as a kernel takes to fill it. They give way to any other use of the budget.
type spares struct {
	mu    sync.Mutex
	jobs  int
	kept  []mapping // oldest first
	bytes int64
}

// mostSpares bounds the search for one of the right size.
const mostSpares = 1024

func (s *spares) addJobs(count int) {
	s.mu.Lock()
	s.jobs += count
	s.mu.Unlock()
	if count < 0 {
		s.trim(0)
	}
}

func (s *spares) take(floats int) (m mapping, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.kept, func(m mapping) bool { return len(m.values) == floats })
	if i < 0 {
		return m, false
	}
	return s.remove(i), true
}

func (s *spares) put(m mapping, room int64) {
	s.mu.Lock()
	s.kept, s.bytes = append(s.kept, m), s.bytes+4*int64(len(m.values))
	s.mu.Unlock()
	s.trim(room)
}

// trim gives back to the system all but so many bytes.
func (s *spares) trim(room int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.kept) > 0 && (s.bytes > room || s.jobs == 0 || len(s.kept) > mostSpares) {
		s.remove(0).unmap()
	}
}

func (s *spares) remove(i int) mapping {
	m := s.kept[i]
	s.kept, s.bytes = slices.Delete(s.kept, i, i+1), s.bytes-4*int64(len(m.values))
	return m
}
