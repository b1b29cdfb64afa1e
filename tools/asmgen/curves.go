package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// bend is generated for AVX2 alone, which processors with AVX-512 also run: most
// tables have too few numbers to fill wider vectors.
func (s isa) bend() {
	const slopes, heights, inUse = 16, 32, 48 // vectors into points, after the knots
	s.function("bend", "func(values []float32, stride int, points *[49][8]float32, pieces int)")
	values, end := base(Param("values")), length(Param("values"))
	stride, points, pieces := Load(Param("stride"), GP64()), Load(Param("points"), GP64()), Load(Param("pieces"), GP64())
	IMUL3Q(U32(s.bytes()), pieces, pieces)
	part := func(vector int) Mem { return Mem{Base: points, Disp: vector * s.bytes()} }
	i, last, three := GP64(), GP64(), GP64()
	XORQ(i, i)
	LEAQ(at(stride, stride, 2), three)
	MOVQ(end, last)
	SUBQ(three, last)
	SUBQ(U8(s.lanes), last)
	mask := s.load(part(inUse))
	bend := func(label string, rows []Mem, load, store func(at Mem, v reg.VecVirtual)) {
		x, from, height := s.vectors(len(rows)), s.vectors(len(rows)), s.vectors(len(rows))
		for r, row := range rows {
			load(row, x[r])
			VMINPS(part(0), x[r], from[r])
			VMOVUPS(part(heights), height[r])
		}
		loop(label, pieces, s.bytes(), func(k reg.Register) {
			knot, slope := s.load(part(1).Idx(k, 1)), s.load(part(slopes).Idx(k, 1))
			for r := range rows {
				to := s.vector()
				VMINPS(knot, x[r], to)
				VSUBPS(from[r], to, from[r])
				VMULPS(slope, from[r], from[r])
				VADDPS(from[r], height[r], height[r])
				VMOVAPS(to, from[r])
			}
		})
		for r, row := range rows {
			store(row, height[r])
		}
	}

	// Four rows at a time, where whole vectors lie within values. A masked store is slow.
	Label("four")
	CMPQ(i, last)
	JGT(LabelRef("row"))
	first := GP64()
	LEAQ(at(values, i, 4), first)
	bend("pieces", []Mem{{Base: first}, at(first, stride, 4), at(first, stride, 8), at(first, three, 4)},
		func(at Mem, v reg.VecVirtual) { VMOVUPS(at, v) },
		func(at Mem, v reg.VecVirtual) {
			kept := s.load(at)
			VBLENDVPS(mask, v, kept, kept)
			VMOVUPS(kept, at)
		})
	LEAQ(at(i, stride, 4), i)
	JMP(LabelRef("four"))

	Label("row")
	CMPQ(i, end)
	JGE(LabelRef("done"))
	bend("piece", []Mem{at(values, i, 4)},
		func(at Mem, v reg.VecVirtual) { VMASKMOVPS(at, mask, v) },
		func(at Mem, v reg.VecVirtual) { VMASKMOVPS(v, mask, at) })
	ADDQ(stride, i)
	JMP(LabelRef("row"))
	Label("done")
	finish()
}
