package features

import (
	"math"

	"github.com/svmtree/svmtree/internal/problem"
)

// firstIndex is the LIBSVM index of a raw row's first position.
func (s *Schema) firstIndex() uint32 {
	if s.indexed() {
		return s.stored.GetFirstIndex()
	}
	return 1
}

// newScratch returns room to spread some rows in, if they are sparse.
func (e *Encoder) newScratch(rows int) []float64 {
	if e.table.Sparse == nil {
		return nil
	}
	return make([]float64, rows*len(e.schema.features))
}

// spread fills row with sparse row i and its zeros, and deals with the entries that
// are no feature's.
func (e *Encoder) spread(i int, row []float64, out []float32, v *verdict) {
	s := e.schema
	clear(row)
	var remainder float64
	var pastEnd bool
	first := int64(s.firstIndex())
	indices, values := e.table.Sparse.Row(i)
	for k, index := range indices {
		switch j, value := int64(index)-first, values[k]; {
		case j >= 0 && j < int64(len(row)):
			row[j] = value
		case !s.indexed():
			v.noteEntry(index, refusedIndex)
		case !isFinite(value):
			v.noteEntry(index, refusedEntry)
		case value != 0:
			remainder += value * value
			pastEnd = pastEnd || j == int64(len(row))
			if j < 0 {
				v.noteEntry(index, offByOne)
			}
		}
	}
	if pastEnd && first == 0 && row[0] == 0 {
		v.noteEntry(uint32(len(row)), offByOne)
	}
	if s.stored.GetRemainder() {
		out[len(out)-1] = float32(min(math.Sqrt(remainder), clampScaled))
	}
}

func entryError(i int, index uint32, fault string) error {
	return problem.Invalid.Errorf("%v, index %d: %s", problem.Row(i), index, fault)
}
