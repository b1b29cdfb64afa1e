package main

import "fmt"

// steps takes half a strip at a time. A vector holds a word of two rows, and the
// vector half a strip on holds that word of the next two.
func (p *program) steps(rows int) {
	p.function(fmt.Sprint("steps", rows), "(x, panels []uint64, words int, out *[4][]float32)", func() {
		outs, count := p.bases("out", rows)
		words, strip, xs := p.load(p.param("words")), p.base("panels"), []general{p.base("x")}
		for r := 1; r < rows; r++ {
			xs = append(xs, p.general())
			p.line("ADD R%d<<3, R%d, R%d", words, xs[r-1], xs[r])
		}
		p.loop(count, stripLanes, func() {
			cursor := p.general()
			for _, offset := range []int{0, 32} {
				p.vectors = 0
				sums := p.zeros(4 * rows)
				p.line("MOVD R%d, R%d", strip, cursor)
				p.loop(p.clone(words), 1, func() { p.addSteps(xs, cursor, offset, sums) })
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
			p.line("MOVD R%d, R%d", cursor, strip)
		})
	})
}

func (p *program) addSteps(xs []general, cursor general, offset int, sums vector) {
	z := p.take(4)
	p.line("FLDPQ %d(R%d), (F%d, F%d)", offset, cursor, z, z+1)
	p.line("FLDPQ %d(R%d), (F%d, F%d)", offset+64, cursor, z+2, z+3)
	p.line("ADD $%d, R%d", 8*stripLanes, cursor)
	for r, x := range xs {
		own := p.take(1)
		p.line("VLD1R.P 8(R%d), [V%d.D2]", x, own)
		for v := range vector(4) {
			p.op(uabd, temporary, own, z+v)
			p.op(uaddlp, temporary, temporary)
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
	p.function("addTerms", "(out, start *[64]float32, pairs, places []uint32, panel []float32, shift, scale float32)", func() {
		out, start, panel := p.load(p.param("out")), p.load(p.param("start")), p.base("panel")
		shift, scale, halves := p.argument("shift"), p.argument("scale"), p.general()
		p.line("MOVD $2, R%d", halves)
		p.loop(halves, 1, func() {
			sums, pairs, places, theirs, own := p.zeros(2*halfPanel), p.base("pairs"), p.base("places"), p.general(), p.take(1)
			z := p.vectors
			p.loop(p.length("pairs"), 1, func() {
				p.line("MOVWU.P 4(R%d), R%d", places, theirs)
				p.line("VLD1R.P 4(R%d), [V%d.S4]", pairs, own)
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

func (p *program) addLines() {
	p.function("addLines", "(out, start *[64]float32, lines []uint32, panel []byte, shift, scale float32)", func() {
		out, start, lines, panel := p.load(p.param("out")), p.load(p.param("start")), p.base("lines"), p.base("panel")
		shift, scale, low, sums, line := p.argument("shift"), p.argument("scale"), p.bits(0xff), p.zeros(4), p.general()
		p.loop(p.length("lines"), 1, func() {
			p.line("MOVWU.P 4(R%d), R%d", lines, line)
			p.line("ADD R%d, R%d, R%d", line, panel, line)
			z := p.next(line, 4)
			for v := range vector(4) {
				p.op(add, sums+v, sums+v, z+v) // no byte carries
			}
		})
		for range 4 {
			totals := p.next(start, 4)
			for v := range vector(4) {
				p.line("VAND V%d.B16, V%d.B16, V%d.B16", low, sums+v, temporary)
				p.line("VUSHR $8, V%d.S4, V%d.S4", sums+v, sums+v)
				p.op(ucvtf, temporary, temporary)
				p.op(fadd, totals+v, totals+v, shift)
				p.op(fmla, totals+v, temporary, scale)
			}
			p.move("VST1.P", out, totals, 4)
		}
	})
}
