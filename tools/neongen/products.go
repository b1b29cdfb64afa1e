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

// wordProducts takes half a strip at a time. A vector holds a word of two rows, and the
// vector half a strip on holds that word of the next two. It leaves out the last few words.
func (p *program) wordProducts(name string, rows, leftOut int, join func()) {
	p.function(fmt.Sprint(name, rows), "(x, panels []uint64, words int, out *[4][]float32)", func() {
		outs, count := p.bases("out", rows)
		words, strip, xs := p.load(p.param("words")), p.base("panels"), []general{p.base("x")}
		for r := 1; r < rows; r++ {
			xs = append(xs, p.general())
			p.line("ADD R%d<<3, R%d, R%d", words, xs[r-1], xs[r])
		}
		p.line("SUB $%d, R%d", leftOut, words)
		p.loop(count, stripLanes, func() {
			cursor := p.general()
			for _, offset := range []int{0, 32} {
				p.vectors = 0
				sums := p.zeros(4 * rows)
				p.line("MOVD R%d, R%d", strip, cursor)
				p.loop(p.clone(words), 1, func() { p.addSteps(xs, cursor, offset, sums, join) })
				for r, out := range outs {
					row := sums + vector(4*r)
					for v := range vector(2) {
						p.op(addp, row+v, row+v, row+v+2)
						p.op(ucvtf, row+v, row+v)
					}
					p.move("VST1.P", out, row, 2)
					p.line("SUB R%d<<3, R%d, R%d", words, xs[r], xs[r])
				}
			}
			p.line("ADD $%d, R%d, R%d", 8*stripLanes*leftOut, cursor, strip)
		})
	})
}

// These two take the bytes' differences in temporary to four sums of 16 bits for each word.
func (p *program) pairDifferences() { p.op(uaddlp, temporary, temporary) }

func (p *program) pairSquares() {
	p.op(umull, temporary-1, temporary, temporary)
	p.op(umull2, temporary, temporary, temporary)
	p.op(addpH, temporary, temporary-1, temporary)
}

func (p *program) addSteps(xs []general, cursor general, offset int, sums vector, join func()) {
	z := p.take(4)
	p.line("FLDPQ %d(R%d), (F%d, F%d)", offset, cursor, z, z+1)
	p.line("FLDPQ %d(R%d), (F%d, F%d)", offset+64, cursor, z+2, z+3)
	p.line("ADD $%d, R%d", 8*stripLanes, cursor)
	for r, x := range xs {
		own := p.take(1)
		p.line("VLD1R.P 8(R%d), [V%d.D2]", x, own)
		for v := range vector(4) {
			p.op(uabd, temporary, own, z+v)
			join()
			p.op(uadalp, sums+vector(4*r)+v, temporary)
		}
	}
}

// roundWords needs eight values for each word. The narrowing steps clamp them.
func (p *program) roundWords() {
	p.function("roundWords", "(words []uint64, x []float32, scale float32)", func() {
		words, x, scale, signs := p.base("words"), p.base("x"), p.argument("scale"), p.bits(0x80808080)
		p.loop(p.length("words"), 1, func() {
			v := p.next(x, 2)
			for half := v; half < v+2; half++ {
				p.op(fmul, half, half, scale)
				p.op(fcvtns, half, half)
			}
			p.op(sqxtn, v, v)
			p.op(sqxtn2, v, v+1)
			p.op(sqxtnB, v, v)
			p.op(eor, v, v, signs)
			p.line("FMOVD.P F%d, 8(R%d)", v, words)
		})
	})
}

// addTerms takes half a panel at a time. It sums each half of a pair apart, and joins the two at the end.
func (p *program) addTerms() {
	const panelLanes, halfPanel = 64, 8 // the second in vectors
	p.function("addTerms", "(out, start *[64]float32, terms []uint64, panel []float32, shift, scale float32)", func() {
		out, start, panel := p.load(p.param("out")), p.load(p.param("start")), p.base("panel")
		shift, scale, halves := p.argument("shift"), p.argument("scale"), p.general()
		p.line("MOVD $2, R%d", halves)
		p.loop(halves, 1, func() {
			sums, terms, theirs, own := p.zeros(2*halfPanel), p.base("terms"), p.general(), p.take(1)
			z := p.vectors
			p.loop(p.length("terms"), 1, func() {
				p.line("MOVWU.P 4(R%d), R%d", terms, theirs)
				p.line("VLD1R.P 4(R%d), [V%d.S4]", terms, own)
				p.line("ADD R%d<<2, R%d, R%d", theirs, panel, theirs)
				p.next(theirs, 4)
				p.next(theirs, 4)
				for v := range vector(halfPanel) {
					p.op(smlal, sums+2*v, own, z+v)
					p.op(smlal2, sums+2*v+1, own, z+v)
				}
			})
			p.line("ADD $%d, R%d, R%d", 4*panelLanes, panel, theirs)
			for first := vector(0); first < halfPanel; first += 4 {
				p.vectors = z
				steps, totals := p.next(theirs, 4), p.next(start, 4)
				for v := range vector(4) {
					sum := sums + 2*(first+v)
					p.op(addp, sum, sum, sum+1)
					p.op(scvtf, sum, sum)
					p.op(fmul, sum, sum, steps+v)
					p.op(fadd, totals+v, totals+v, shift)
					p.op(fmla, totals+v, sum, scale)
				}
				p.move("VST1.P", out, totals, 4)
			}
			p.line("ADD $%d, R%d", 16*halfPanel, panel)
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
