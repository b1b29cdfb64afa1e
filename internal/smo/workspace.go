package smo

import (
	"sync"

	"github.com/svmtree/svmtree/internal/kernel"
)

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

// workspaces saves the many small problems of a search from allocating their own.
var workspaces = sync.Pool{New: func() any { return &workspace{workers: []*worker{{}}} }}

// rowStorage grows by slabs, since most of a large working set's kernel rows are never wanted.
type rowStorage struct {
	slabs []*[slabFloats]float32
	used  int
}

const slabFloats = 1 << 16

func (s *rowStorage) take(floats int) []float32 {
	if left := slabFloats - s.used%slabFloats; left < floats {
		s.used += left
	}
	if s.used/slabFloats == len(s.slabs) {
		s.slabs = append(s.slabs, new([slabFloats]float32))
	}
	row := s.slabs[s.used/slabFloats][s.used%slabFloats:][:floats]
	s.used += floats
	return row
}
