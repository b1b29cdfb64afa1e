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
	mask, i := s.load(part(inUse)), GP64()
	XORQ(i, i)
	Label("row")
	x, from, to, height := s.vector(), s.vector(), s.vector(), s.load(part(heights))
	VMASKMOVPS(at(values, i, 4), mask, x)
	VMINPS(part(0), x, from)
	loop("piece", pieces, s.bytes(), func(k reg.Register) {
		VMINPS(part(1).Idx(k, 1), x, to)
		VSUBPS(from, to, from)
		VMULPS(part(slopes).Idx(k, 1), from, from)
		VADDPS(from, height, height)
		VMOVAPS(to, from)
	})
	VMASKMOVPS(height, mask, at(values, i, 4))
	ADDQ(stride, i)
	CMPQ(i, end)
	JLT(LabelRef("row"))
	finish()
}
