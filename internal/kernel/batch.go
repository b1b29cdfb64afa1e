package kernel

import "math"

// Batch is up to a Group of rows, each with a place for its kernel values. The
// routines take its address, so keep one and reuse it.
type Batch struct {
	size        int
	x, out      [Group][]float32
	one, oneOut [Group][]float32
	scales      [Group]float64
	scratch     []float32
	panels      Panels
	words       []uint64 // the rows, rounded
	rounder     rounder
}

// Reset empties the batch.
func (b *Batch) Reset() { b.size = 0 }

// Full reports whether the batch holds a Group.
func (b *Batch) Full() bool { return b.size == Group }

// Add adds a row whose kernel values go to out. All outs have the same length,
// a multiple of Lanes.
func (b *Batch) Add(x, out []float32) {
	b.x[b.size], b.out[b.size] = x, out
	b.size++
}

// InGroups passes count rows through the batch, calling compute on each Group.
func (b *Batch) InGroups(count int, row func(i int) (x, out []float32), compute func()) {
	for first := 0; first < count; first += Group {
		b.Reset()
		for i := first; i < min(first+Group, count); i++ {
			b.Add(row(i))
		}
		compute()
	}
}

// load fills the batch with the first Group of rows; count values of each will
// go to its own scratch space.
func (b *Batch) load(m Matrix, rows []int32, count int) {
	if b.scratch == nil {
		b.scratch = make([]float32, Group*maxTile)
	}
	b.size = min(Group, len(rows))
	for r, row := range rows[:b.size] {
		b.x[r], b.out[r] = m.Data[int(row)*m.Width:][:m.Width], b.scratch[r*count:][:count]
	}
}

// check returns how many values each row wants.
func (b *Batch) check(p *Panels) int {
	count := whole(b.out[0])
	_ = b.x[0][0] // the routines read at least one feature
	for r := range b.size {
		if len(b.x[r]) != p.width || len(b.out[r]) != count {
			panic("kernel: the rows of a batch differ in length")
		}
	}
	return count
}

func (b *Batch) products(single, group products, p *Panels, from int) {
	panels := p.span(from, b.check(p))
	if b.Full() {
		group(&b.x, panels, &b.out)
		return
	}
	for r := range b.size {
		b.one[0], b.oneOut[0] = b.x[r], b.out[r]
		single(&b.one, panels, &b.oneOut)
	}
}

// Values computes the kernel between each row of the batch and the rows of p,
// starting at from, a multiple of Lanes. A value does not depend on its batch.
func (k Params) Values(b *Batch, p *Panels, from int) {
	k.products(b, p, from)
	for _, out := range b.out[:b.size] {
		k.apply(out)
	}
}

// Fill computes the kernel between count rows and the first n rows of p, a tile at a time.
func (k Params) Fill(b *Batch, p *Panels, count, n int, row func(i int) (x, out []float32)) {
	for from, tile := 0, k.Tile(p.width); from < n; from += tile {
		b.InGroups(count, func(i int) (x, out []float32) {
			x, out = row(i)
			return x, out[from:min(from+tile, n)]
		}, func() { k.Values(b, p, from) })
	}
}

// scratchValues is Values for a batch filled by load, whose outs are adjacent.
func (k Params) scratchValues(b *Batch, p *Panels, from int) {
	k.products(b, p, from)
	k.apply(b.scratch[:b.size*len(b.out[0])])
}

func (k Params) products(b *Batch, p *Panels, from int) {
	switch {
	case k.Grid != nil:
		b.steps(k.Grid, p, from)
	case k.Kind == RBF:
		b.products(use.distances1, use.distances4, p, from)
	case k.Kind == Laplace:
		b.products(use.manhattan1, use.manhattan4, p, from)
	default:
		b.products(use.dots1, use.dots4, p, from)
	}
}

// apply turns distances or dot products into kernel values.
func (k Params) apply(values []float32) {
	switch k.Kind {
	case RBF, Laplace:
		if k.Grid != nil {
			k.Gamma *= k.Grid.Step
		}
		use.exp2(values, float32(-k.Gamma*math.Log2E))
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
	for tile := k.Tile(p.width); len(sums) > 0; from += tile {
		count := min(tile, len(sums))
		for first := 0; first < len(rows); first += Group {
			b.load(m, rows[first:], count)
			k.scratchValues(b, p, from)
			b.AddRows(sums[:count], b.out[:b.size], 0, scales[first:])
		}
		sums = sums[count:]
	}
}
