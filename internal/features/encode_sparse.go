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

// newScratch returns room to spread a row in, if the rows are sparse.
func (e *Encoder) newScratch() []float64 {
	if e.table.Sparse == nil {
		return nil
	}
	return make([]float64, len(e.schema.features))
}

// spread returns sparse row i with its zeros, and deals with the entries that
// are no feature's.
func (e *Encoder) spread(i int, row []float64, out []float32, v *verdict) []float64 {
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
				v.noteEntry(index, countsFromZero)
			}
		}
	}
	if pastEnd && first == 0 && row[0] == 0 {
		v.noteEntry(uint32(len(row)), countsFromOne)
	}
	if s.stored.GetRemainder() {
		out[len(out)-1] = float32(min(math.Sqrt(remainder), clampScaled))
	}
	return row
}

func entryError(i int, index uint32, fault string) error {
	return problem.Invalid.Errorf("%v, index %d: %s", problem.Row(i), index, fault)
}
