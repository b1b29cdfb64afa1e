package kernel

// strip is the number of rows whose features are interleaved.
const strip = 16

// Panels holds rows for SIMD. Each strip of rows is stored feature after
// feature, so that one load takes the same feature of many rows. Rows of zeros
// fill up the last panel of Lanes rows.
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
	clear(p.data[len(rows)/strip*strip*k.PackedWidth(m.Width):])
	if k.Grid != nil {
		p.repackRounded(k.Grid, m, rows)
		return
	}

	j := 0
	for ; j+4 <= len(rows); j += 4 {
		lanes, a := p.lanesFrom(j), m.Row(int(rows[j]))
		b, c, d := m.Row(int(rows[j+1]))[:len(a)], m.Row(int(rows[j+2]))[:len(a)], m.Row(int(rows[j+3]))[:len(a)]
		for f := range a {
			into := (*[4]float32)(lanes[f*strip:])
			into[0], into[1], into[2], into[3] = a[f], b[f], c[f], d[f]
		}
	}
	for ; j < len(rows); j++ {
		lanes := p.lanesFrom(j)
		for f, value := range m.Row(int(rows[j])) {
			lanes[f*strip] = value
		}
	}
}

func (p *Panels) lanesFrom(row int) []float32 { return p.data[row/strip*strip*p.width+row%strip:] }

// Len returns the number of rows.
func (p *Panels) Len() int { return p.rows }

// Stride returns the number of rows with the padding.
func (p *Panels) Stride() int { return Padded(p.rows) }

// maxTile is the most rows in a tile.
const maxTile = 8 * Lanes

// Tile returns how many rows of this width to work on at a time so that they stay in the
// processor's nearest cache while other rows stream past.
func (k Params) Tile(width int) int {
	const cachedFloats = 6 << 10
	if k.Grid != nil {
		return maxTile // the rows that stream past are rounded for each tile
	}
	return min(max(cachedFloats/width/Lanes, 1)*Lanes, maxTile)
}

// span returns the panels of count rows, starting at row from.
func (p *Panels) span(from, count int) []float32 {
	return p.data[from*p.width : (from+count)*p.width : len(p.data)]
}

// SquaredDistances sets out[i*Stride+j] to ‖x_i - row_j‖², for panels of the RBF kernel.
func (p *Panels) SquaredDistances(x Matrix, out []float32) {
	var b Batch
	stride, tile := p.Stride(), Params{}.Tile(p.width)
	for from := 0; from < stride; from += tile {
		count := min(tile, stride-from)
		b.InGroups(x.Rows, func(i int) ([]float32, []float32) { return x.Row(i), out[i*stride+from:][:count] },
			func() { b.products(use.distances1, use.distances4, p, from) })
	}
}
