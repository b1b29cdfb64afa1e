package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// round makes one word of eight values at a time, so both instruction sets share it.
func (s isa) round() {
	s.function("round", "func(words []uint64, x []float32, scale float32)")
	words, x, scale := base(Param("words")), base(Param("x")), s.argument("scale")
	highest, eight, signs := s.constant(127), s.constant(8), s.bits(0x80808080)
	width, column := s.zero(), s.load(laneNumbers)
	VCVTSI2SSQ(length(Param("x")), width.AsX(), width.AsX())
	VBROADCASTSS(width.AsX(), width)
	loop("next", length(Param("words")), 1, func(i reg.Register) {
		v, upper := s.vector(), XMM()
		VCMPPS(less, width, column, v)
		VMASKMOVPS(Mem{Base: x}, v, v)
		VMULPS(scale, v, v)
		VMINPS(highest, v, v)
		VCVTPS2DQ(v, v)
		VEXTRACTI128(U8(1), v, upper)
		VPACKSSDW(upper, v.AsX(), upper)
		VPACKSSWB(upper, upper, upper)
		VPXOR(signs.AsX(), upper, upper)
		VMOVQ(upper, at(words, i, 8))
		VADDPS(eight, column, column)
		ADDQ(U8(32), x)
	})
	finish()
}

// steps generates the L1 distances of rows of bytes to panels of them. VPSADBW sums
// the differences of each word, and a strip has its words in the order that
// lets one shuffle gather the sums of two vectors.
func (s isa) steps(rows int) {
	s.function(fmt.Sprint("steps", rows), "func(x, panels []uint64, words int, out *[4][]float32)")
	const stripBytes = 8 * stripLanes
	outs, words, strip := Dereference(Param("out")), Load(Param("words"), GP64()), base(Param("panels"))
	x, cursor := []reg.Register{base(Param("x"))}, GP64()
	for r := 1; r < rows; r++ {
		x = append(x, GP64())
		LEAQ(at(x[r-1], words, 8), x[r])
	}
	loop("strip", length(outs.Index(0)), stripLanes, func(lane reg.Register) {
		for offset := 0; offset < stripBytes/2; offset += s.bytes() {
			sums := s.zeros(2 * rows)
			MOVQ(strip, cursor)
			loop(fmt.Sprint("word", offset), words, 1, func(word reg.Register) {
				halves := vectors{s.load(Mem{Base: cursor, Disp: offset}), s.load(Mem{Base: cursor, Disp: offset + stripBytes/2})}
				for r := range x {
					own := s.vector()
					VPBROADCASTQ(at(x[r], word, 8), own)
					halves.each(func(h int, half reg.VecVirtual) {
						sum := s.vector()
						VPSADBW(half, own, sum)
						VPADDD(sum, sums[2*r+h], sums[2*r+h])
					})
				}
				ADDQ(U32(stripBytes), cursor)
			})
			for r := range x {
				VSHUFPS(U8(0x88), sums[2*r+1], sums[2*r], sums[2*r])
				VCVTDQ2PS(sums[2*r], sums[2*r])
				VMOVUPS(sums[2*r], at(base(outs.Index(r)), lane, 4).Offset(offset))
			}
		}
		MOVQ(cursor, strip)
	})
	finish()
}
