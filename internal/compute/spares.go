package compute

import (
	"slices"
	"sync"
)

// mapping is memory from the system.
type mapping []float32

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

// take returns the spare that is nearest in size, or nil.
func (s *spares) take(floats int) mapping {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.kept) == 0 {
		return nil
	}
	nearest, misfit := 0, func(m mapping) int { return max(len(m)-floats, floats-len(m)) }
	for i, m := range s.kept {
		if misfit(m) < misfit(s.kept[nearest]) {
			nearest = i
		}
	}
	return s.remove(nearest)
}

func (s *spares) put(m mapping, room int64) {
	s.mu.Lock()
	s.kept, s.bytes = append(s.kept, m), s.bytes+4*int64(len(m))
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
	s.kept, s.bytes = slices.Delete(s.kept, i, i+1), s.bytes-4*int64(len(m))
	return m
}
