package kernel

import "math/bits"

// Positions finds numbers in a rising list, with memory in proportion to the list.
type Positions struct {
	list []int32
	// The numbers with n>>shift == g are list[starts[g]:starts[g+1]].
	starts []int32
	shift  int
}

// NewPositions keeps a rising list of numbers that are not negative.
func NewPositions(list []int32) Positions {
	if len(list) == 0 {
		return Positions{}
	}
	last := int(list[len(list)-1])
	p := Positions{list: list, shift: bits.Len(uint(last / len(list)))}
	p.starts = make([]int32, last>>p.shift+2)
	for _, number := range list {
		p.starts[number>>p.shift+1]++
	}
	for g := 1; g < len(p.starts); g++ {
		p.starts[g] += p.starts[g-1]
	}
	return p
}

// Of returns a number's position in the list, or -1.
func (p *Positions) Of(number uint32) int32 {
	g := uint64(number >> p.shift)
	if g+1 >= uint64(len(p.starts)) {
		return -1
	}
	from, to := p.starts[g], p.starts[g+1]
	for to-from > 1 {
		if middle := (from + to) / 2; uint32(p.list[middle]) <= number {
			from = middle
		} else {
			to = middle
		}
	}
	if from == to || uint32(p.list[from]) != number {
		return -1
	}
	return from
}

// Steps returns each number of a rising list as its distance from the one before,
// which takes fewer bytes to store.
func Steps(list []int32) []uint32 {
	steps, previous := make([]uint32, len(list)), int32(0)
	for i, number := range list {
		steps[i], previous = uint32(number-previous), number
	}
	return steps
}

// FromSteps undoes Steps. It fails unless the numbers rise and are under limit.
func FromSteps(steps []uint32, limit int) (list []int32, ok bool) {
	list = make([]int32, len(steps))
	var number int64
	for i, step := range steps {
		if number += int64(step); number >= int64(limit) || step == 0 && i > 0 {
			return nil, false
		}
		list[i] = int32(number)
	}
	return list, true
}

// Weights is a machine's sparse weights, laid out for products with sparse rows.
type Weights struct {
	dense     []float32 // or else:
	values    []float32
	positions Positions
}

// NewWeights keeps a vector whose columns rise and are under width. It is given
// a dense copy, which is quicker, if that takes at most room bytes.
func NewWeights(v Vector, width, room int) *Weights {
	if 4*width > room {
		return &Weights{values: v.Values, positions: NewPositions(v.Columns)}
	}
	w := &Weights{dense: make([]float32, width)}
	v.AddTo(w.dense, 1)
	return w
}

// Dot returns the product with a row.
func (w *Weights) Dot(row Vector) (sum float64) {
	if w.dense != nil {
		return float64(row.Dot(w.dense))
	}
	for k, column := range row.Columns {
		if at := w.positions.Of(uint32(column)); at >= 0 {
			sum += float64(row.Values[k]) * float64(w.values[at])
		}
	}
	return sum
}
