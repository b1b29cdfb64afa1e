package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// round makes four words at a time, and then the last few one by one. Both instruction sets share it.
func (s isa) round() {
	const together = 4
	s.function("round", "func(words []uint64, x []float32, scale float32)")
	words, x, left, scale := base(Param("words")), base(Param("x")), length(Param("x")), s.argument("scale")
	highest, signs, order := s.constant(127), s.bits(0x80808080), s.vector()
	VPMOVZXBD(ConstData("packOrder", U64(0x0703060205010400)), order)
	store := func(vs vectors, into func(bytes reg.VecVirtual)) {
		vs.each(func(_ int, v reg.VecVirtual) {
			VMULPS(scale, v, v)
			VMINPS(highest, v, v)
			VCVTPS2DQ(v, v)
		})
		n, low, high := len(vs), s.vector(), s.vector()
		VPACKSSDW(vs[1%n], vs[0], low)
		VPACKSSDW(vs[3%n], vs[2%n], high)
		VPACKSSWB(high, low, low)
		VPERMD(low, order, low)
		VPXOR(signs, low, low)
		into(low)
		ADDQ(U32(n*s.bytes()), x)
		ADDQ(U8(8*n), words)
		SUBQ(U8(n*s.lanes), left)
	}
	Label("four")
	CMPQ(left, U8(together*s.lanes))
	JLT(LabelRef("one"))
	var four vectors
	for v := range together {
		four = append(four, s.load(Mem{Base: x, Disp: v * s.bytes()}))
	}
	store(four, func(bytes reg.VecVirtual) { VMOVUPS(bytes, Mem{Base: words}) })
	JMP(LabelRef("four"))

	Label("one")
	CMPQ(left, U8(0))
	JLE(LabelRef("done"))
	store(vectors{s.loadFirst(Mem{Base: x}, left)}, func(bytes reg.VecVirtual) { VMOVQ(bytes.AsX(), Mem{Base: words}) })
	JMP(LabelRef("one"))
	Label("done")
	finish()
}

// loadFirst loads a vector that has zeros after so many values.
func (s isa) loadFirst(from Mem, count reg.Register) reg.VecVirtual {
	v, lanes := s.vector(), s.vector()
	VMOVQ(count, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	VCVTPS2DQ(laneNumbers, lanes)
	VPCMPGTD(lanes, v, v)
	VMASKMOVPS(from, v, v)
	return v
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
