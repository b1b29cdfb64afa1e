package kernel

import (
	"math"
	"slices"
	"unsafe"
)

// Grid makes the Laplace kernel see each value as a byte: its number of steps from
// zero, from -128 to 127. Distances are then exact, and several times as quick.
type Grid struct {
	Step       float64
	Extensions []Extension
	flags      *flags // nil unless there are many
}

// Extension is a further byte for a column that reaches beyond the first. It counts
// from Offset steps, a multiple of 255, so that a column's bytes cover adjacent ranges.
type Extension struct{ Column, Offset int32 }

// MaxExtensions bounds a grid's extensions.
const MaxExtensions = 2 * bytesPerWord

// bytesPerWord is how many of a row's values one instruction compares.
const bytesPerWord = 8

func wordsOf(values int) int { return (values + bytesPerWord - 1) / bytesPerWord }

func (g *Grid) words(width int) int { return wordsOf(width) + wordsOf(len(g.Extensions)) }

// plainWords counts the words that are compared byte by byte.
func (g *Grid) plainWords(width int) int {
	if g.flags != nil {
		return len(g.flags.plain)
	}
	return g.words(width)
}

// FitGrid returns a grid that reaches every value of m, and moves typical distances
// by about a hundredth, or at most three. It returns nil if there is none.
func FitGrid(m Matrix) *Grid {
	lows, highs := make([]float32, m.Width), make([]float32, m.Width)
	for i := range m.Rows {
		for f, value := range m.Row(i) {
			if value < lows[f] {
				lows[f] = value
			} else if value > highs[f] {
				highs[f] = value
			}
		}
	}
	// Rounding two values moves their difference by 0.4 steps, at random.
	fine := medianDistance(m) / 100 / (0.4 * math.Sqrt(float64(m.Width)))
	g := &Grid{Step: min(fine, float64(max(-slices.Min(lows), slices.Max(highs)))/math.MaxInt8)}
	for ; g.Step > 1e-12 && g.Step < 3*fine; g.Step *= 1.25 {
		if g.extend(lows, highs) {
			g.FindFlags(m)
			return g
		}
	}
	return nil
}

func medianDistance(m Matrix) float64 {
	const sampled, longStride = 256, 7919
	distances := []float64{0}
	for i := range sampled {
		other, distance := m.Row((i*longStride+m.Rows/2)%m.Rows), 0.0
		for f, value := range m.Row(i * m.Rows / sampled) {
			distance += math.Abs(float64(value - other[f]))
		}
		if distance > 0 {
			distances = append(distances, distance)
		}
	}
	slices.Sort(distances)
	return distances[len(distances)/2]
}

// extend sets the extensions that reach every value, and reports whether they are few enough.
func (g *Grid) extend(lows, highs []float32) bool {
	g.Extensions = nil
	for f := range int32(len(lows)) {
		for sign, reach := range []float32{-lows[f], highs[f]} {
			for offset := math.MaxUint8; float64(reach)/g.Step > float64(offset-math.MaxInt8); offset += math.MaxUint8 {
				if g.Extensions = append(g.Extensions, Extension{f, int32((2*sign - 1) * offset)}); len(g.Extensions) > MaxExtensions {
					return false
				}
			}
		}
	}
	return true
}

// scale takes a value to steps.
func (g *Grid) scale() float32 { return float32(1 / g.Step) }

// stepsOf rounds a number of steps to a byte.
func stepsOf(steps float32) float64 {
	return math.RoundToEven(float64(min(max(steps, math.MinInt8), math.MaxInt8)))
}

func (e Extension) of(value, scale float32) float32 { return float32(value*scale) - float32(e.Offset) }

// snap moves each value to where the grid sees it.
func (g *Grid) snap(out, x []float32) {
	for f, value := range x {
		out[f] = float32((stepsOf(value*g.scale()) + math.Copysign(g.beyond(f, value), float64(value))) * g.Step)
	}
	for _, e := range g.Extensions {
		out[e.Column] += float32((stepsOf(e.of(x[e.Column], g.scale())) - stepsOf(e.of(0, 1))) * g.Step)
	}
}

// gridDistance is the definition of the L1 distance from x to z, which lies on the grid.
func gridDistance[T float32 | float64](g *Grid, x, z []T) (steps float64) {
	add := func(e Extension) {
		steps += math.Abs(stepsOf(e.of(float32(x[e.Column]), g.scale())) - stepsOf(e.of(float32(z[e.Column]), g.scale())))
	}
	for f := range int32(len(x)) {
		add(Extension{Column: f})
		steps += g.beyond(int(f), float32(x[f]))
	}
	for _, e := range g.Extensions {
		add(e)
	}
	return steps * g.Step
}

// rounder turns rows into words. The routines take its address.
type rounder struct{ extended [MaxExtensions]float32 }

func (r *rounder) round(g *Grid, words []uint64, x []float32) {
	n, scale := wordsOf(len(x)), g.scale()
	use.round(words[:n], x, scale)
	if len(g.Extensions) > 0 {
		for i, e := range g.Extensions {
			r.extended[i] = e.of(x[e.Column], scale)
		}
		use.round(words[n:g.words(len(x))], r.extended[:len(g.Extensions)], 1)
	}
}

// wordAt is where a strip keeps a row's word: rows 0, 1, 4, 5, … and then 2, 3, 6, 7, …
func wordAt(row int) int { return row&2<<2 | row&12>>1 | row&1 }

func asWords(panels []float32) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(panels))), len(panels)/2)
}

// flagPanels returns the panels of flags from one row on. They follow those of the plain words.
func (p *Panels) flagPanels(g *Grid, from int) []float32 {
	return p.data[2*g.plainWords(p.width)*p.Stride()+from*g.flags.packedWidth():]
}

// repackRounded lays out each strip word after word.
func (p *Panels) repackRounded(g *Grid, m Matrix, rows []int32) {
	n, words := g.plainWords(m.Width), asWords(p.data)
	clear(words[len(rows)/strip*strip*n:])
	own, r := make([]uint64, g.words(m.Width)), new(rounder)
	for j, row := range rows {
		r.round(g, own, m.Row(int(row)))
		into := words[j/strip*strip*n+wordAt(j):]
		if g.flags != nil {
			g.flags.pack(p.flagPanels(g, j/Lanes*Lanes)[j%Lanes:], own)
		}
		for w, word := range own[:n] {
			into[w*strip] = word
		}
	}
}

// byteRows is rounded rows: their plain words, end to end, and their flags.
type byteRows struct {
	rounder
	words  []uint64
	flags  flagRows
	beyond []float32 // by row
}

func (r *byteRows) round(g *Grid, rows [][]float32) {
	n, all := g.plainWords(len(rows[0])), g.words(len(rows[0]))
	r.words, r.beyond = sized(r.words, len(rows)*n+all), sized(r.beyond, len(rows))
	r.flags.reset()
	for i, x := range rows {
		r.rounder.round(g, r.words[i*n:], x)
		if r.beyond[i] = g.allBeyond(r.words[i*n:], x); g.flags != nil {
			r.flags.add(g.flags, r.words[i*n:])
		}
	}
}

// steps is compare for rounded rows. It counts the steps between rows.
func (b *Batch) steps(g *Grid, first int, p *Panels, from int, outs [][]float32) {
	n, r := g.plainWords(p.width), 0
	x, panels := b.bytes.words[first*n:][:len(outs)*n], asWords(p.data)[from*n:][:len(outs[0])*n]
	for ; r+Group <= len(outs); r += Group {
		use.steps4(x[r*n:], panels, n, (*[Group][]float32)(outs[r:]))
	}
	for ; r < len(outs); r++ {
		b.oneOut[0] = outs[r]
		use.steps1(x[r*n:], panels, n, &b.oneOut)
	}
	if g.flags != nil {
		b.bytes.flags.addDistances(first, p.flagPanels(g, from), g.flags.packedWidth(), outs)
	}
	for r, steps := range b.bytes.beyond[first:][:len(outs)] {
		for j := 0; steps > 0 && j < len(outs[r]); j++ {
			outs[r][j] += steps
		}
	}
}

// roundGo stores each value's steps plus 128 in a byte, and pads x with zeros.
func roundGo(words []uint64, x []float32, scale float32) {
	for w := range words {
		words[w] = blank
	}
	for f, value := range x {
		words[f/bytesPerWord] ^= uint64(uint8(int8(stepsOf(value*scale)))) << (f % bytesPerWord * 8)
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
