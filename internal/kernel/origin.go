package kernel

import (
	"slices"
)

// Origin makes the RBF kernel see a wide row as whole steps from a point, in 16 bits.
// ‖x‖² + ‖z‖² - 2x·z then takes one instruction for twice as many features, and none
// for those that lie at the point: blank pixels, and a category's other levels.
//
// Each row has its own step, the least power of two of which it is under mostSteps
// long. So no row is out of reach, and values on a binary lattice are not changed.
type Origin struct {
	point   []float32 // padded with zeros
	width   int
	longest float64 // the greatest squared length among the rows that it was fitted to
}

// leastWide is the width from which whole steps are clearly quicker than float32.
const leastWide = 96

// NewOrigin returns the origin at a point.
func NewOrigin(point []float32) *Origin {
	o := &Origin{point: make([]float32, (len(point)+pairLanes-1)/pairLanes*pairLanes), width: len(point)}
	copy(o.point, point)
	return o
}

// Point returns what NewOrigin was given. A nil origin has none.
func (o *Origin) Point() []float32 {
	if o == nil {
		return nil
	}
	return o.point[:o.width]
}

// FitOrigin puts the origin at the commonest value of each column, or at its median
// if all differ. It returns nil unless the rows are wide and rounding would blur nothing,
// since a large C can draw on differences that are small beside the rows' length.
func FitOrigin(m Matrix) *Origin {
	if m.Width < leastWide || m.Sparse != nil {
		return nil
	}
	const sampled = 31
	o, sample := NewOrigin(m.Row(0)), make([][]float32, min(sampled, m.Rows))
	for i := range sample {
		sample[i] = m.Row(i * m.Rows / len(sample))
	}
	column := make([]float32, len(sample))
	for f := range m.Width {
		for i, row := range sample {
			column[i] = row[f]
		}
		o.point[f] = commonest(column)
	}
	if offsets := o.measure(m); o.blursColumns(offsets) || o.blursNeighbours(sample) {
		return nil
	}
	return o
}

// measure finds the longest row, and returns the mean square of each column's offsets that are not 0.
func (o *Origin) measure(m Matrix) []float32 {
	squares, counts := make([]float32, m.Width), make([]int32, m.Width)
	for i := range m.Rows {
		var length float32
		for f, value := range m.Row(i) {
			square := (value - o.point[f]) * (value - o.point[f])
			length, squares[f], counts[f] = length+square, squares[f]+square, counts[f]+int32(oneIf(value != o.point[f]))
		}
		o.longest = max(o.longest, float64(length))
	}
	offsets := squares[:0]
	for f, count := range counts {
		if count > 0 {
			offsets = append(offsets, squares[f]/float32(count))
		}
	}
	return offsets
}

// blursColumns wants a column's typical offset to be a 256th of the longest row, which is over
// 60 steps and well above float32's noise. One in twenty may make do with an eighth of that.
func (o *Origin) blursColumns(offsets []float32) bool {
	least := float32(max(o.longest/(256*256), 1e6*leastSquaredStep))
	slices.Sort(offsets)
	return len(offsets) == 0 || offsets[len(offsets)/20] < least || offsets[0] < least/(8*8)
}

// blursNeighbours reports whether the rows lie in tight clusters: a quarter of them
// have another, which is no copy, within a 32nd of the longest row's length.
func (o *Origin) blursNeighbours(sample [][]float32) bool {
	near, crowded := float32(o.longest/(32*32)), 0
	for _, row := range sample {
		crowded += int(oneIf(slices.ContainsFunc(sample, func(other []float32) bool {
			var distance float32
			for f := 0; f < len(row) && distance < near; f++ {
				distance += (row[f] - other[f]) * (row[f] - other[f])
			}
			return distance > 0 && distance < near
		})))
	}
	return 4*crowded >= len(sample)
}

func commonest(values []float32) float32 {
	slices.Sort(values)
	best, longest := values[len(values)/2], 1
	for i, value := range values {
		if i >= longest && values[i-longest] == value {
			best, longest = value, longest+1
		}
	}
	return best
}

// Suits reports whether rounding leaves a kernel with this gamma as good as unchanged.
// It moves a value by about a ten-thousandth, and at the limit by a thousandth.
func (o *Origin) Suits(gamma float64) bool {
	const limit = 256
	return o != nil && gamma*o.longest <= limit
}
