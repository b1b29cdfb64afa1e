package kernel

// strip is the number of rows whose features are interleaved.
const strip = 16

// Panels holds rows for SIMD. Each strip of rows is stored feature after
// feature, so that one load takes the same feature of many rows. The last panel
// of Lanes rows is filled up with rows whose kernel values mean nothing.
type Panels struct {
	rows, width int
	data        []float32
}

// Pack lays out the listed rows of m for a kernel, or all of them if rows is nil.
func Pack(k Params, m Matrix, rows []int32) *Panels {
	if rows == nil {
		rows = Sequence(m.Rows)
	}
	p := new(Panels)
	p.Repack(k, m, rows)
	return p
}

// PanelsIn returns empty panels that Repack will lay out in memory.
func PanelsIn(memory []float32) *Panels { return &Panels{data: memory} }

// Sequence returns 0, 1, … n-1.
func Sequence(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Repack replaces the rows, keeping the memory if it is enough.
func (p *Panels) Repack(k Params, m Matrix, rows []int32) {
	p.rows, p.width = len(rows), m.Width
	size := p.Stride() * k.PackedWidth(m.Width)
	if size > cap(p.data) {
		p.data = make([]float32, size)
	}
	p.data = p.data[:size]
	switch {
	case k.Origin != nil:
		p.repackPairs(k.Origin, m, rows)
	case k.Grid != nil:
		p.repackRounded(k.Grid, m, rows)
	case k.Binary != nil:
		p.repackBinary(k.Binary, m, rows)
	default:
		p.repackFloats(m, rows)
	}
}

func (p *Panels) repackFloats(m Matrix, rows []int32) {
	clear(p.data[len(rows)/strip*strip*m.Width:])
	j := 0
	for ; j+4 <= len(rows); j += 4 {
		interleave(p.lanesFrom(j), strip, m.Row(int(rows[j])), m.Row(int(rows[j+1])), m.Row(int(rows[j+2])), m.Row(int(rows[j+3])))
	}
	for ; j < len(rows); j++ {
		lanes := p.lanesFrom(j)
		for f, value := range m.Row(int(rows[j])) {
			lanes[f*strip] = value
		}
	}
}

// interleave stores four rows side by side, with a stride from one feature to the next.
func interleave[T float32 | pair](lanes []T, stride int, a, b, c, d []T) {
	b, c, d = b[:len(a)], c[:len(a)], d[:len(a)]
	for f := range a {
		into := (*[4]T)(lanes[f*stride:][:4:4])
		into[0], into[1], into[2], into[3] = a[f], b[f], c[f], d[f]
	}
}

func (p *Panels) lanesFrom(row int) []float32 { return p.data[row/strip*strip*p.width+row%strip:] }

// Len returns the number of rows.
func (p *Panels) Len() int { return p.rows }

// Stride returns the number of rows with the padding.
func (p *Panels) Stride() int { return Padded(p.rows) }

// tile returns how many rows of this width to work on at a time so that they stay in the
// processor's nearest cache while other rows stream past.
func (k Params) tile(width int) int {
	const cachedFloats, most = 6 << 10, 8 * Lanes
	if k.Origin != nil {
		return Lanes
	}
	return min(max(cachedFloats/k.PackedWidth(width)/Lanes, 1)*Lanes, most)
}

// Span returns how many rows of panels are worth a call, which may first have to round the other rows.
func (k Params) Span(width int) int {
	if k.rounds() {
		return 16 * Lanes
	}
	return k.tile(width)
}
