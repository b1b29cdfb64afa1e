package kernel

import (
	"math"
	"slices"
)

// A narrow grid serves the RBF kernel. Its values have 6 bits, so that the products of
// narrowWords words add up in 16, and a squared distance costs about what an L1 distance does.
const (
	narrowReach = 32 // steps below zero; one fewer above
	narrowWords = 4
	// leastNarrow is the width from which the errors of so few bits average out.
	leastNarrow = 256
	// MostNarrow is the greatest width whose squared distances stay within 32 bits.
	MostNarrow = 1 << 18
)

// FitNarrow returns a narrow grid that reaches every value of m, the rows of this origin.
// It returns nil if many values lie at the origin, where they cost nothing already.
func (o *Origin) FitNarrow(m Matrix) *Grid {
	if m.Width < leastNarrow || m.Width > MostNarrow || o.filled < 0.75 {
		return nil
	}
	return &Grid{Step: float64(max(slices.Max(m.Data), -slices.Min(m.Data))) / (narrowReach - 1), Narrow: true}
}

// narrowDistance is the definition of the squared distance on a narrow grid.
func narrowDistance[T float32 | float64](g *Grid, x, z []T) (distance float64) {
	for f := range x {
		difference := g.Step * (g.stepsTo(float32(x[f])) - g.stepsTo(float32(z[f])))
		distance += difference * difference
	}
	return distance
}

// A narrow row's words are padded with zeros to a multiple of narrowWords, and its squared length follows them.
func narrowRowWords(width int) int {
	return (wordsOf(width)+narrowWords-1)/narrowWords*narrowWords + 1
}

func narrowRow(words []uint64, width int) {
	last := narrowRowWords(width) - 1
	clear(words[wordsOf(width):last])
	words[last] = uint64(use.narrow(words[:last]))
}

// narrowGo turns bytes of steps plus 128 into steps plus narrowReach, and returns the sum of their squares.
func narrowGo(words []uint64) (length uint32) {
	const lowest = -math.MinInt8 - narrowReach
	for w, word := range words {
		words[w] = 0
		for shift := 0; shift < 64; shift += 8 {
			value := min(max(uint32(uint8(word>>shift)), lowest)-lowest, 2*narrowReach-1)
			words[w] |= uint64(value) << shift
			length += value * value
		}
	}
	return length
}

// squaredByteDifferences is what a word adds to a squared distance. The assembly for
// amd64 multiplies instead, and uses the rows' lengths.
func squaredByteDifferences(a, b uint64) (sum uint64) {
	for shift := 0; shift < 64; shift += 8 {
		difference := int64(uint8(a>>shift)) - int64(uint8(b>>shift))
		sum += uint64(difference * difference)
	}
	return sum
}
