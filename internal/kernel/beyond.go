package kernel

import (
	"math"
	"math/bits"
)

// Every centre lies on the grid. So a new value beyond its end is further from all
// of them alike, and the steps that it goes beyond are added to the row's distances.

// beyond returns the whole steps by which a value lies outside its column's bytes, each of which reaches 128 from its offset.
func (g *Grid) beyond(column int, value float32) float64 {
	steps, extended := math.Abs(float64(value*g.scale()))+math.MinInt8, int32(0)
	for i := 0; i < len(g.Extensions) && steps > float64(extended); i++ {
		if e := g.Extensions[i]; int(e.Column) == column && e.Offset < 0 == (value < 0) {
			extended = max(extended, e.Offset, -e.Offset)
		}
	}
	if steps <= float64(extended) {
		return 0
	}
	return math.Floor(steps) - float64(extended)
}

// allBeyond adds that up for a row. It looks only at the values whose bytes are at an end.
func (g *Grid) allBeyond(words []uint64, x []float32) (steps float32) {
	const lowBits = 0x7f7f7f7f7f7f7f7f
	for w, word := range words[:wordsOf(len(x))] {
		unlike := (word ^ word>>1) & lowBits // is 0 in a byte of 0 or 255
		for ends := ^(unlike + lowBits) & blank; ends != 0; ends &= ends - 1 {
			column := w*bytesPerWord + bits.TrailingZeros64(ends)/8
			steps += float32(g.beyond(column, x[column]))
		}
	}
	return steps
}
