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
	// Each value goes through the lower half of the pieces or the upper. A piece too many has no slope.
	half, upper := pieces, GP64()
	INCQ(half)
	SHRQ(U8(1), half)
	IMUL3Q(U32(s.bytes()), half, half)
	LEAQ(at(points, half, 1), upper)
	part := func(vector int) Mem { return Mem{Base: points, Disp: vector * s.bytes()} }
	i, last := GP64(), GP64()
	XORQ(i, i)
	MOVQ(end, last)
	SUBQ(stride, last)
	SUBQ(U8(s.lanes), last)
	mask := s.load(part(inUse))
	bend := func(label string, rows []Mem, load, store func(at Mem, v reg.VecVirtual)) {
		x, isUpper, from, height := s.vectors(len(rows)), s.vectors(len(rows)), s.vectors(len(rows)), s.vectors(len(rows))
		choose := func(r int, lower reg.VecVirtual, higher Op, into reg.VecVirtual) {
			VBLENDVPS(isUpper[r], higher, lower, into)
		}
		for r, row := range rows {
			load(row, x[r])
			VCMPPS(atLeast, Mem{Base: upper}, x[r], isUpper[r])
			choose(r, s.load(part(0)), Mem{Base: upper}, from[r])
			VMINPS(from[r], x[r], from[r])
			choose(r, s.load(part(heights)), Mem{Base: upper, Disp: heights * s.bytes()}, height[r])
		}
		loop(label, half, s.bytes(), func(k reg.Register) {
			both := func(vector int) (lower, higher reg.VecVirtual) {
				return s.load(part(vector).Idx(k, 1)), s.load(at(upper, k, 1).Offset(vector * s.bytes()))
			}
			lowKnot, highKnot := both(1)
			lowSlope, highSlope := both(slopes)
			for r := range rows {
				to, slope := s.vector(), s.vector()
				choose(r, lowKnot, highKnot, to)
				VMINPS(to, x[r], to)
				VSUBPS(from[r], to, from[r])
				choose(r, lowSlope, highSlope, slope)
				VMULPS(slope, from[r], from[r])
				VADDPS(from[r], height[r], height[r])
				VMOVAPS(to, from[r])
			}
		})
		for r, row := range rows {
			store(row, height[r])
		}
	}

	// Two rows at a time, where whole vectors lie within values. A masked store is slow.
	Label("two")
	CMPQ(i, last)
	JGT(LabelRef("row"))
	first := GP64()
	LEAQ(at(values, i, 4), first)
	bend("pieces", []Mem{{Base: first}, at(first, stride, 4)},
		func(at Mem, v reg.VecVirtual) { VMOVUPS(at, v) },
		func(at Mem, v reg.VecVirtual) {
			kept := s.load(at)
			VBLENDVPS(mask, v, kept, kept)
			VMOVUPS(kept, at)
		})
	LEAQ(at(i, stride, 2), i)
	JMP(LabelRef("two"))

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
