package kernel

import (
	"iter"
	"math"
)

// Batch is some rows on their way through a kernel, and the scratch space for
// that. The routines take its address, so keep one and reuse it.
type Batch struct {
	x, out      [][]float32
	outs        [][]float32 // the parts of out that a block fills
	one, oneOut [Group][]float32
	scales      [Group]float64
	scratch     []float32
	scratchRows [][]float32
	panels      Panels

	// The rows from roundedFrom on, in the form that the kernel needs.
	roundedFrom int
	bytes       byteRows
	pairs       pairRows
	binary      binaryRows
}

// Reset empties the batch.
func (b *Batch) Reset() { b.x, b.out = b.x[:0], b.out[:0] }

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.x) }

// Add adds a row whose kernel values go to out. All outs have the same length,
// a multiple of Lanes.
func (b *Batch) Add(x, out []float32) { b.x, b.out = append(b.x, x), append(b.out, out) }

// load fills the batch with some rows of m, whose values will go to scratch space.
func (b *Batch) load(m Matrix, rows []int32) {
	b.x = sized(b.x, len(rows))
	for i, row := range rows {
		b.x[i] = m.Data[int(row)*m.Width:][:m.Width]
	}
}

// sized returns n elements of any value, in the slice's memory if that is enough.
func sized[T any](slice []T, n int) []T {
	if cap(slice) < n {
		return make([]T, n)
	}
	return slice[:n]
}

// block is a batch's rows from first up to end, against the panels' rows from up to to.
type block struct{ first, end, from, to int }

// RoundedAtOnce returns the most rows of this width that a Batch holds in rounded form: whole Groups.
func (k Params) RoundedAtOnce(width int) int {
	const mostValues, mostBytes = 1 << 19, 3 << 20
	return max(min(mostValues/max(width, 1), mostBytes/max(k.RoundedBytes(width), 1))/Group, 1) * Group
}

// blocks cuts the work on n rows of panels into pieces that suit the processor's
// caches. A kernel that rounds does so once for each row.
func (k Params) blocks(b *Batch, width, n, tile int) iter.Seq[block] {
	const valuesAtOnce = 2048
	for _, x := range b.x {
		if len(x) != width || width == 0 {
			panic("kernel: a row is not as wide as the panels")
		}
	}
	return func(yield func(block) bool) {
		part := len(b.x)
		group := max(valuesAtOnce/max(min(tile, n), Lanes)/Group, 1) * Group
		if k.rounds() {
			part = k.RoundedAtOnce(width)
		}
		if k.Origin != nil {
			group = pairGroup
		}
		for start := 0; start < len(b.x); start += part {
			end := min(start+part, len(b.x))
			k.round(b, start, end)
			for from := 0; from < n; from += tile {
				for first := start; first < end; first += group {
					if !yield(block{first, min(first+group, end), from, min(from+tile, n)}) {
						return
					}
				}
			}
		}
	}
}

func (k Params) round(b *Batch, first, end int) {
	b.roundedFrom = first
	switch {
	case k.Grid != nil:
		b.bytes.round(k.Grid, b.x[first:end])
	case k.Origin != nil:
		b.pairs.round(k.Origin, b.x[first:end])
	case k.Binary != nil:
		b.binary.round(k.Binary, b.x[first:end])
	}
}

// Values computes the kernel between each row of the batch and the rows of p,
// starting at from, a multiple of Lanes. A value does not depend on its batch.
func (k Params) Values(b *Batch, p *Panels, from int) { k.intoOuts(b, p, from, k.apply) }

// Fill is Values for count rows that are not in the batch yet.
func (k Params) Fill(b *Batch, p *Panels, from, count int, row func(i int) (x, out []float32)) {
	b.Reset()
	for i := range count {
		b.Add(row(i))
	}
	k.Values(b, p, from)
}

// SquaredDistances sets out[i*Stride+j] to ‖x_i - row_j‖², for panels of the RBF kernel.
func (p *Panels) SquaredDistances(b *Batch, x Matrix, out []float32) {
	b.Reset()
	for i := range x.Rows {
		b.Add(x.Row(i), out[i*p.Stride():][:p.Stride()])
	}
	Params{Kind: RBF}.intoOuts(b, p, 0, func([]float32) {})
}

func (k Params) intoOuts(b *Batch, p *Panels, from int, finish func([]float32)) {
	if len(b.x) == 0 {
		return
	}
	n, tile := whole(b.out[0]), k.tile(p.width)
	if len(b.x) == 1 && k.Origin == nil { // no other row will want the panels
		tile = n
	}
	for at := range k.blocks(b, p.width, n, tile) {
		b.outs = sized(b.outs, at.end-at.first)
		for r, out := range b.out[at.first:at.end] {
			b.outs[r] = out[at.from:at.to:len(out)]
		}
		k.compare(b, at.first, p, from+at.from, b.outs)
		for _, out := range b.outs {
			finish(out)
		}
	}
}

// scratchValues returns a block's kernel values, row after row. Its panels start at from.
func (k Params) scratchValues(b *Batch, at block, p *Panels, from int) []float32 {
	rows, count := at.end-at.first, at.to-at.from
	if rows != len(b.scratchRows) || rows*count != len(b.scratch) {
		b.scratch, b.scratchRows = sized(b.scratch, rows*count), sized(b.scratchRows, rows)
		for r := range rows {
			b.scratchRows[r] = b.scratch[r*count:][:count]
		}
	}
	k.compare(b, at.first, p, from, b.scratchRows)
	k.apply(b.scratch)
	return b.scratch
}

// compare fills outs with the distances or dot products of the rows from first on.
func (k Params) compare(b *Batch, first int, p *Panels, from int, outs [][]float32) {
	packed := k.PackedWidth(p.width)
	panels := p.data[from*packed : (from+Padded(len(outs[0])))*packed : len(p.data)]
	switch {
	case k.Grid != nil:
		b.steps(k.Grid, first-b.roundedFrom, p, from, outs)
	case k.Origin != nil:
		const cachedFloats = 1 << 17
		b.pairs.distances(first-b.roundedFrom, panels, outs, len(p.data) > cachedFloats)
	case k.Binary != nil:
		b.binary.distances(first-b.roundedFrom, p, from, outs)
	case k.Kind == RBF:
		b.inGroups(use.distances1, use.distances4, b.x[first:], panels, outs)
	case k.Kind == Laplace:
		b.inGroups(use.manhattan1, use.manhattan4, b.x[first:], panels, outs)
	default:
		b.inGroups(use.dots1, use.dots4, b.x[first:], panels, outs)
	}
}

func (b *Batch) inGroups(single, group products, x [][]float32, panels []float32, outs [][]float32) {
	for ; len(outs) >= Group; x, outs = x[Group:], outs[Group:] {
		group((*[Group][]float32)(x), panels, (*[Group][]float32)(outs))
	}
	if len(outs) == 0 {
		return
	}
	for r := range Group { // a short group repeats its last row
		b.one[r], b.oneOut[r] = x[min(r, len(outs)-1)], outs[min(r, len(outs)-1)]
	}
	if len(outs) > 1 || len(outs[0])%Lanes != 0 {
		single = group
	}
	single(&b.one, panels, &b.oneOut)
}

// apply turns distances or dot products into kernel values.
func (k Params) apply(values []float32) {
	switch k.Kind {
	case RBF, Laplace:
		use.exp2(values, float32(-k.Gamma*k.unit()*math.Log2E))
	case Poly:
		use.power(values, float32(k.Gamma), float32(k.Coef0), k.Degree)
	case Sigmoid:
		use.tanh(values, float32(k.Gamma), float32(k.Coef0))
	case Linear:
	}
}

// AddRows adds scales[i] × rows[i][from:] to sums, in order.
func (b *Batch) AddRows(sums []float64, rows [][]float32, from int, scales []float64) {
	n := whole(sums)
	for first := 0; first < len(rows); first += Group {
		for r := range Group {
			// A short group is filled with its first row, at no weight.
			b.one[r], b.scales[r] = rows[first][from:][:n], 0
			if first+r < len(rows) {
				b.one[r], b.scales[r] = rows[first+r][from:][:n], scales[first+r]
			}
		}
		use.addScaled(sums, &b.one, &b.scales)
	}
}

// Accumulate adds Σ scales[i] K(row i of rows, z) to sums, for each row z of p
// starting at from. It gives the same bits as AddRows on those kernel values.
func (k Params) Accumulate(b *Batch, m Matrix, rows []int32, scales []float64, p *Panels, from int, sums []float64) {
	b.load(m, rows)
	for at := range k.blocks(b, p.width, whole(sums), k.tile(p.width)) {
		k.scratchValues(b, at, p, from+at.from)
		b.AddRows(sums[at.from:at.to], b.scratchRows, 0, scales[at.first:])
	}
}
