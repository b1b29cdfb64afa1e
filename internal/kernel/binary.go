package kernel

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

// Binary speeds up the RBF kernel, without changing it, where every column of the panels'
// rows has two values that lie the same height apart. A squared distance is then a count
// of columns, and adding one byte for each of a row's rarer values counts 32 rows at once.
type Binary struct {
	common, rare []float32 // padded; the second is NaN in a column with one value
	height       float64
	meanRare     int // in a row
}

// leastBinary is the width from which counting is clearly quicker than float32.
// Beyond mostBinary, a few new rows full of other values would take too much memory.
const leastBinary, mostBinary = 32, 1 << 14

// FindBinary returns nil unless m's rows are of that kind.
func FindBinary(m Matrix) *Binary {
	if m.Width < leastBinary || m.Width > mostBinary || m.Sparse != nil || m.Rows == 0 {
		return nil
	}
	padded := (m.Width + listLanes - 1) / listLanes * listLanes
	b := &Binary{common: make([]float32, padded), rare: slices.Repeat([]float32{float32(math.NaN())}, padded)}
	copy(b.common, m.Row(0))
	counts, total := make([]int, m.Width), 0
	var lines []uint32
	for i := range m.Rows {
		var strays bool
		lines, strays = b.appendLines(lines[:0], m.Row(i))
		for _, line := range lines {
			if counts[line/Lanes]++; strays && !b.admit(line/Lanes, m.Row(i)[line/Lanes]) {
				return nil
			}
		}
	}
	for f, count := range counts {
		if total += min(count, m.Rows-count); 2*count > m.Rows {
			b.common[f], b.rare[f] = b.rare[f], b.common[f]
		}
	}
	b.meanRare = total / m.Rows
	return b
}

// admit reports whether a value that is not common can be column f's rare one.
func (b *Binary) admit(f uint32, value float32) bool {
	height := math.Abs(float64(value) - float64(b.common[f]))
	if math.IsNaN(float64(b.rare[f])) && (b.height == 0 || height == b.height) {
		b.rare[f], b.height = value, height
	}
	return value == b.rare[f]
}

// Suits reports whether float32 can hold the exponent of one column under this gamma.
func (b *Binary) Suits(gamma float64) bool {
	return b != nil && gamma*b.height*b.height > 1e-15 && gamma*b.height*b.height < 1e6
}

// ForCentres returns the kernel at its quickest for panels that hold only rows of m. One that rounds goes on doing so.
func (p Params) ForCentres(m Matrix) Params {
	if p.Binary = nil; p.Kind == RBF && !p.rounds() {
		if b := FindBinary(m); b.Suits(p.Gamma) {
			p.Binary = b
		}
	}
	return p
}

// listLanes is how many values are listed at a time.
const listLanes = 8

// appendLines appends the line of each value that is not common, and reports whether any is not rare either.
func (b *Binary) appendLines(lines []uint32, x []float32) (_ []uint32, strays bool) {
	lines = slices.Grow(lines, len(b.common))
	count, strays := use.listLines(lines[len(lines):][:len(b.common)], x[:min(len(x), len(b.common))], b.common, b.rare)
	return lines[:len(lines)+count], strays
}

// Binary panels start with the count of rare values in each of their rows. Then each
// panel has a line of Lanes bytes for each column, and a blank line.
const floatsPerLine = Lanes / 4

func linesPacked(width int) int { return (width + 1 + 3) / 4 }

// byteAt is where a line keeps a row, so that one shift and mask take out adjacent rows.
func byteAt(row int) int { return row%floatsPerLine*4 + row%Lanes/floatsPerLine }

func asBytes(panels []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(panels))), 4*len(panels))
}

func (p *Panels) lines(from, count int) []byte {
	return asBytes(p.data[p.Stride()+from*linesPacked(p.width):][:count*linesPacked(p.width)])
}

func (p *Panels) repackBinary(b *Binary, m Matrix, rows []int32) {
	clear(p.data)
	var lines []uint32
	for j, row := range rows {
		lines, _ = b.appendLines(lines[:0], m.Row(int(row)))
		lanes := p.lines(j/Lanes*Lanes, Lanes)[byteAt(j):]
		for _, line := range lines {
			lanes[line] = 1
		}
		p.data[j] = float32(len(lines))
	}
}

const (
	// linesAtOnce divides the length of a list of lines.
	linesAtOnce = 4
	// mostLines keeps a count within a byte.
	mostLines = 252
)

// binaryRows is rows as sums of tallies. A row of common and rare values needs one.
type binaryRows struct {
	lines   []uint32 // where each starts in a panel
	tallies []tally
	ends    []int32 // 0, and then where each row's tallies end
}

func (r *binaryRows) round(b *Binary, rows [][]float32) {
	r.lines, r.tallies, r.ends = r.lines[:0], r.tallies[:0], append(r.ends[:0], 0)
	for _, x := range rows {
		r.add(b, x)
		r.ends = append(r.ends, int32(len(r.tallies)))
	}
}

// add counts from the nearest row of common and rare values, and then corrects for each other value.
func (r *binaryRows) add(b *Binary, x []float32) {
	from := len(r.lines)
	lines, strays := b.appendLines(r.lines, x)
	if strays {
		lines = lines[:from+len(slices.DeleteFunc(lines[from:], func(line uint32) bool { return b.heights(line/Lanes, x) < 0.5 }))]
	}
	for r.lines = lines; len(lines)-from > mostLines; from += mostLines {
		r.tally(from, from+mostLines, mostLines, -2)
	}
	r.tally(from, r.pad(from, len(x)), float64(len(lines)-from), -2)
	for f := uint32(0); strays && int(f) < len(x); f++ {
		if x[f] != b.common[f] && x[f] != b.rare[f] {
			nearest := float64(oneIf(b.heights(f, x) >= 0.5))
			rest := b.heights(f, x) - nearest
			from, r.lines = len(r.lines), append(r.lines, f*Lanes)
			r.tally(from, r.pad(from, len(x)), rest*(rest+2*nearest), -2*rest)
		}
	}
}

// pad fills up the last list, which starts at from, with the blank line. It returns its end.
func (r *binaryRows) pad(from, blank int) int {
	for len(r.lines) == from || (len(r.lines)-from)%linesAtOnce != 0 {
		r.lines = append(r.lines, uint32(blank*Lanes))
	}
	return len(r.lines)
}

func (r *binaryRows) tally(from, to int, shift, scale float64) {
	row := len(r.ends) - 1
	r.tallies = append(r.tallies, tally{int32(row), int32(from), int32(to), int32(oneIf(len(r.tallies) > int(r.ends[row]))), float32(shift), float32(scale), 0, 0})
}

// heights returns how far x[f] lies from its column's common value towards its rare one.
func (b *Binary) heights(f uint32, x []float32) float64 {
	const farthest = 1e12 // where every kernel value is 0
	heights := (float64(x[f]) - float64(b.common[f])) / b.height
	if b.rare[f] < b.common[f] {
		heights = -heights
	}
	return min(max(heights, -farthest), farthest)
}

// distances sets outs to the squared distances, in heights, of the rows from first on.
func (r *binaryRows) distances(first int, p *Panels, from int, outs [][]float32) {
	count, tallies := len(outs[0]), r.tallies[r.ends[first]:r.ends[first+len(outs)]]
	use.addLines(outs, tallies, r.lines, p.lines(from, count), p.data[from:][:count], first, 4*Lanes*linesPacked(p.width))
}

// listLinesGo may write a line for every value. The assembly reads zeros past the end of x.
func listLinesGo(lines []uint32, x, common, rare []float32) (count int, strays bool) {
	var others uint
	for f, value := range x {
		lines[count] = uint32(f * Lanes)
		count += int(oneIf(value != common[f]))
		others |= oneIf(value != common[f]) & oneIf(value != rare[f])
	}
	return count, others != 0
}

// addLinesGo sets out to start + shift + scale × the sum of some of a panel's lines.
func addLinesGo(out, start *[Lanes]float32, lines []uint32, panel []byte, shift, scale float32) {
	var sums [Lanes / bytesPerWord]uint64
	for _, line := range lines {
		for w := range sums {
			sums[w] += binary.LittleEndian.Uint64(panel[int(line)+w*bytesPerWord:])
		}
	}
	for j := range Lanes {
		count := uint8(sums[byteAt(j)/bytesPerWord] >> (byteAt(j) % bytesPerWord * 8))
		out[j] = start[j] + shift + scale*float32(count)
	}
}
