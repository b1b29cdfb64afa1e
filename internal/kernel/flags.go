package kernel

import "math"

// flags is the words of a grid that hold only rare flags, such as the levels of a large
// category. A row pays for those that it has, not for all, and the distance is the same.
//
// Where z is 0 or h, |x - z| is |x| + z - 2 min(max(x, 0), h) [z ≠ 0]. So beside the sums
// of x and z, it takes a product that has a term only where x is not 0.
type flags struct {
	flagged, plain []int32 // the words of each kind
	heights        []int32 // in steps, for each byte of a flagged word
}

// blank is the word of eight zeros.
const blank = 0x8080808080808080

// FindFlags speeds up a grid whose panels will hold only rows of m.
func (g *Grid) FindFlags(m Matrix) {
	const leastFlagged = 12 // words; fewer do not repay a second routine
	heights, raised := make([]float32, wordsOf(m.Width)*bytesPerWord), make([]int, wordsOf(m.Width))
	for i := 0; i < m.Rows && len(raised) > leastFlagged; i++ {
		for f, value := range m.Row(i) {
			switch {
			case value == 0:
			case value > 0 && (heights[f] == 0 || heights[f] == value):
				heights[f] = value
				raised[f/bytesPerWord]++
			default:
				raised[f/bytesPerWord] = m.Rows
			}
		}
	}
	found := new(flags)
	for w := range int32(g.words(m.Width)) {
		if w == 0 || int(w) >= len(raised) || 2*raised[w] >= m.Rows {
			found.plain = append(found.plain, w)
			continue
		}
		found.flagged = append(found.flagged, w)
		for _, height := range heights[w*bytesPerWord:][:bytesPerWord] {
			found.heights = append(found.heights, int32(stepsOf(height*g.scale())))
		}
	}
	if len(found.flagged) >= leastFlagged {
		g.flags = found
	}
}

// packedWidth is that of a panel of pairs. The first pair holds a row's sum, in two
// digits of base 256, and each of the others says which of two flags the row has.
func (f *flags) packedWidth() int {
	if f == nil {
		return 0
	}
	return pairsAt/Lanes + 1 + len(f.heights)/2
}

// split takes the flags out of a row's words, moves the others to the front, and returns
// the flags' sum. For each that is not 0 it calls raised with its place in a panel, the
// shift to its half of the pair, and the steps that it shares with a row that has it.
func (f *flags) split(words []uint64, raised func(at, shift int, shared int32)) (sum int32) {
	for i, w := range f.flagged {
		for flag, word := i*bytesPerWord, words[w]^blank; word != 0; flag, word = flag+1, word>>8 {
			if steps := int32(int8(word)); steps != 0 {
				sum += max(steps, -steps)
				raised(pairsAt+(1+flag/2)*Lanes, flag%2*16, min(max(steps, 0), f.heights[flag]))
			}
		}
	}
	for i, w := range f.plain {
		words[i] = words[w]
	}
	return sum
}

// pack stores a row's flags in the first lane of a cleared panel.
func (f *flags) pack(lanes []float32, words []uint64) {
	pairs := asPairs(lanes)
	sum := pair(f.split(words, func(at, shift int, _ int32) { pairs[at] |= 1 << shift }))
	pairs[pairsAt], lanes[stepsAt] = sum>>8<<16|sum&math.MaxUint8, 1
}

// flagRows is the flags of some rows, as lists of terms.
type flagRows struct {
	termLists
	tallies []tally // by row
}

func (r *flagRows) reset() { r.pairs, r.places, r.tallies = r.pairs[:0], r.places[:0], r.tallies[:0] }

func (r *flagRows) add(f *flags, words []uint64) {
	const digits = 256<<16 | 1
	from := int32(len(r.pairs))
	addTerm := func(own pair, place int) { r.pairs, r.places = append(r.pairs, own), append(r.places, uint32(place)) }
	addTerm(digits, pairsAt)
	sum := f.split(words, func(at, shift int, shared int32) { addTerm(pair(uint16(-2*shared))<<shift, at) })
	if len(r.pairs)%2 == 1 {
		addTerm(0, 0)
	}
	r.tallies = append(r.tallies, tally{row: int32(len(r.tallies)), from: from, to: int32(len(r.pairs)), places: from, continues: 1, shift: float32(sum), scale: 1})
}

// addDistances adds to outs the steps between the flags of the rows from first on and those of panels.
func (r *flagRows) addDistances(first int, panels []float32, packedWidth int, outs [][]float32) {
	for at := 0; at < len(outs[0]); at += Lanes {
		use.addTerms(outs, r.tallies[first:][:len(outs)], r.pairs, r.places, panels[at*packedWidth:][:Lanes*packedWidth], first, at, 0, 0)
	}
}
