package main

import "fmt"

const (
	stripLanes  = 16 // rows in a strip of kernel.Panels
	sliceHeader = 24 // bytes
	temporary   = vector(31)
)

func (p *program) addSquaredDifference(x, z, sum vector) {
	p.op(fsub, temporary, x, z)
	p.op(fmla, sum, temporary, temporary)
}

func (p *program) addAbsoluteDifference(x, z, sum vector) {
	p.op(fabd, temporary, x, z)
	p.op(fadd, sum, sum, temporary)
}

// bases loads the addresses of the first slices in an array parameter, and the first one's length.
func (p *program) bases(name string, count int) (bases []general, length general) {
	array := p.load(p.param(name))
	for r := range count {
		bases = append(bases, p.fetch(array, r*sliceHeader))
	}
	p.line("MOVD 8(R%d), R%d", array, array)
	return bases, array
}

// products takes a strip at a time, with one accumulator for each value.
func (p *program) products(name string, rows int, add func(x, z, sum vector)) {
	p.function(fmt.Sprint(name, rows), "(x *[4][]float32, panels []float32, out *[4][]float32)", func() {
		xs, width := p.bases("x", rows)
		outs, count := p.bases("out", rows)
		panels := p.base("panels")
		p.loop(count, stripLanes, func() {
			sums := p.zeros(4 * rows)
			p.loop(p.clone(width), 1, func() {
				z := p.next(panels, 4)
				for r, x := range xs {
					value := p.take(1)
					p.line("VLD1R.P 4(R%d), [V%d.S4]", x, value)
					for v := range vector(4) {
						add(value, z+v, sums+vector(4*r)+v)
					}
				}
			})
			for r, out := range outs {
				p.move("VST1.P", out, sums+vector(4*r), 4)
				p.line("SUB R%d<<2, R%d, R%d", width, xs[r], xs[r])
			}
		})
	})
}

func (p *program) addProduct() {
	p.function("addProduct", "(c, a, b []float32, cRow, aRow, aColumn, bRow, depth, columns int, scale float32)", func() {
		c, b, scale := p.base("c"), p.base("b"), p.argument("scale")
		cRow, aRow, aColumn, bRow := p.load(p.param("cRow")), p.load(p.param("aRow")), p.load(p.param("aColumn")), p.load(p.param("bRow"))
		p.loop(p.load(p.param("columns")), 16, func() {
			sums, a, row := p.zeros(16), p.base("a"), p.clone(b)
			p.loop(p.load(p.param("depth")), 1, func() {
				z, at := p.take(4), p.clone(a)
				p.move("VLD1", row, z, 4)
				for r := range vector(4) {
					value := p.take(1)
					p.line("VLD1R (R%d), [V%d.S4]", at, value)
					p.line("ADD R%d<<2, R%d, R%d", aRow, at, at)
					for v := range vector(4) {
						p.op(fmla, sums+4*r+v, value, z+v)
					}
				}
				p.line("ADD R%d<<2, R%d, R%d", aColumn, a, a)
				p.line("ADD R%d<<2, R%d, R%d", bRow, row, row)
			})
			out, old := p.clone(c), p.take(4)
			for r := range vector(4) {
				p.move("VLD1", out, old, 4)
				for v := range vector(4) {
					p.op(fmla, old+v, scale, sums+4*r+v)
				}
				p.move("VST1", out, old, 4)
				p.line("ADD R%d<<2, R%d, R%d", cRow, out, out)
			}
			p.line("ADD $64, R%d", b)
			p.line("ADD $64, R%d", c)
		})
	})
}

func (p *program) addDifferences() {
	p.function("addDifferences", "(sums, x, rows, weights []float32)", func() {
		sums, x, rows, width := p.base("sums"), p.base("x"), p.base("rows"), p.length("sums")
		p.loop(p.clone(width), 16, func() {
			own, totals, row, weights := p.next(x, 4), p.take(4), p.clone(rows), p.base("weights")
			p.move("VLD1", sums, totals, 4)
			p.loop(p.length("weights"), 1, func() {
				z, weight := p.take(4), p.take(1)
				p.move("VLD1", row, z, 4)
				p.line("VLD1R.P 4(R%d), [V%d.S4]", weights, weight)
				for v := range vector(4) {
					p.op(fabd, z+v, own+v, z+v)
					p.op(fmla, totals+v, weight, z+v)
				}
				p.line("ADD R%d<<2, R%d, R%d", width, row, row)
			})
			p.move("VST1.P", sums, totals, 4)
			p.line("ADD $64, R%d", rows)
		})
	})
}
