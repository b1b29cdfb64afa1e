package features

import (
	"math"
	"strconv"

	"github.com/svmtree/svmtree/internal/problem"
)

func (e Encoder) encodeSparse(i int, out []float32) (distance float64, err error) {
	s := e.schema
	first := uint32(1)
	if s.indexed() {
		first = s.stored.GetFirstIndex()
	}
	copy(out, s.zeros)
	distance = s.zerosDistance
	var remainder float64
	indices, values := e.table.Sparse.Row(i)
	for k, index := range indices {
		f, value := int64(index)-int64(first), values[k]
		if f >= 0 && f < int64(len(s.features)) {
			scaled, excess, fault := s.scale(int(f), value)
			if fault != "" {
				return 0, entryError(i, index, fault)
			}
			out[f] = scaled
			distance += min(excess, wild) - s.zeroExcess[f]
			continue
		}
		if fault := s.unknownIndexFault(value); fault != "" {
			return 0, entryError(i, index, fault)
		}
		remainder += value * value
		if f < 0 && value != 0 { // the rows may count from 0 where training counted from 1
			distance += wild
		}
	}
	if s.stored.GetRemainder() {
		out[len(s.features)] = float32(min(math.Sqrt(remainder), clampScaled))
	}
	return distance, nil
}

func (s *Schema) unknownIndexFault(value float64) string {
	switch {
	case !s.indexed():
		return "the model was trained on a table, whose features are the indices 1 to " + strconv.Itoa(len(s.features))
	case math.IsNaN(value):
		return "the value is missing (NaN)"
	case math.IsInf(value, 0):
		return faultInfinite
	}
	return ""
}

// prepareZeros scales the row of zeros, from which each sparse row starts.
func (s *Schema) prepareZeros() {
	s.zeros, s.zeroExcess = make([]float32, len(s.features)), make([]float64, len(s.features))
	for f := range s.features {
		scaled, excess, _ := s.scale(f, 0)
		s.zeros[f], s.zeroExcess[f] = scaled, min(excess, wild)
		s.zerosDistance += s.zeroExcess[f]
	}
}

func entryError(i int, index uint32, fault string) error {
	return problem.Invalid.Errorf("row %d, index %d: %s", i+1, index, fault)
}
