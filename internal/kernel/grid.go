package kernel

import (
	"math"
	"unsafe"
)

// A Laplace kernel with a Step sees each value as a byte: its number of steps from
// zero, from -128 to 127. Distances are then exact, and several times as quick.

// bytesPerWord is how many of a row's values one instruction compares.
const bytesPerWord = 8

func wordsOf(width int) int { return (width + bytesPerWord - 1) / bytesPerWord }

// FitStep returns a Step for rows like those of m, or 0 if they are all alike.
// The grid reaches their largest
// value, unless that would make it so coarse that rounding moved distances by
// over a hundredth. Values beyond the grid count as its ends.
func FitStep(m Matrix) float64 {
	const sampled, longStride = 512, 7919
	var largest, distance float64
	count := min(sampled, m.Rows)
	for i := range count {
		other := m.Row((i*longStride + m.Rows/2) % m.Rows)
		for f, value := range m.Row(i * m.Rows / count) {
			largest = max(largest, math.Abs(float64(value)))
			distance += math.Abs(float64(value-other[f])) / float64(count)
		}
	}
	// Rounding two values moves their difference by 0.4 steps, at random.
	return min(largest/math.MaxInt8, distance/100/(0.4*math.Sqrt(float64(m.Width))))
}

// stepsOf returns a value's place on the grid.
func stepsOf(value, scale float32) float64 {
	return math.RoundToEven(float64(min(max(value*scale, math.MinInt8), math.MaxInt8)))
}

// wordAt is where a strip keeps a row's word: rows 0, 1, 4, 5, … and then 2, 3, 6, 7, …
func wordAt(row int) int { return row&2<<2 | row&12>>1 | row&1 }

func (p *Panels) words() []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(p.data))), len(p.data)/2)
}

// repackRounded lays out each strip word after word.
func (p *Panels) repackRounded(step float64, m Matrix, rows []int32) {
	n, all := wordsOf(m.Width), p.words()
	own := make([]uint64, n)
	for j, row := range rows {
		use.round(own, m.Row(int(row)), float32(1/step))
		into := all[j/strip*strip*n+wordAt(j):]
		for w, word := range own {
			into[w*strip] = word
		}
	}
}

// steps is products for rounded panels. It counts the steps between rows.
func (b *Batch) steps(step float64, p *Panels, from int) {
	n, count := wordsOf(p.width), b.check(p)
	if len(b.words) < Group*n {
		b.words = make([]uint64, Group*n)
	}
	for r, x := range b.x[:b.size] {
		use.round(b.words[r*n:][:n], x, float32(1/step))
	}
	panels := p.words()[from*n : (from+count)*n]
	if b.Full() {
		use.steps4(b.words, panels, n, &b.out)
		return
	}
	for r := range b.size {
		b.oneOut[0] = b.out[r]
		use.steps1(b.words[r*n:], panels, n, &b.oneOut)
	}
}

// roundGo stores each value's steps plus 128 in a byte, and pads x with zeros.
func roundGo(words []uint64, x []float32, scale float32) {
	for w := range words {
		words[w] = 0x8080808080808080
	}
	for f, value := range x {
		words[f/bytesPerWord] ^= uint64(uint8(int8(stepsOf(value, scale)))) << (f % bytesPerWord * 8)
	}
}

// stepsGo returns the routine for so many rows, which lie end to end in x.
func stepsGo(rows int) func(x, panels []uint64, words int, out *[Group][]float32) {
	return func(x, panels []uint64, words int, out *[Group][]float32) {
		for r := range rows {
			for j := range out[r] {
				theirs, sum := panels[j/strip*strip*words+wordAt(j):], uint64(0)
				for w, own := range x[r*words:][:words] {
					sum += byteDifferences(own, theirs[w*strip])
				}
				out[r][j] = float32(sum)
			}
		}
	}
}

// byteDifferences adds up |a - b| over the bytes, four at a time in 16 bits each.
func byteDifferences(a, b uint64) uint64 {
	const low, ones = 0x00ff00ff00ff00ff, 0x0001000100010001
	four := func(a, b uint64) uint64 {
		difference := (a&low | ones<<8) - b&low
		negative := ^difference >> 8 & ones
		return (difference&low ^ negative*0xff) + negative
	}
	return (four(a, b) + four(a>>8, b>>8)) * ones >> 48
}
