package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// roundPairs is generated for AVX2 alone, so that every processor chooses the same step.
func (s isa) roundPairs() {
	s.function("roundPairs", "func(pairs []uint32, x, origin []float32, scale float32) (length float32, inSteps int32)")
	pairs, x, origin, scale := base(Param("pairs")), base(Param("x")), base(Param("origin")), s.argument("scale")
	lengths, steps := s.zeros(2), s.zero()
	loop("next", length(Param("x")), 2*s.lanes, func(f reg.Register) {
		halves := s.vectors(2)
		halves.each(func(h int, v reg.VecVirtual) {
			VMOVUPS(at(x, f, 4).Offset(h*s.bytes()), v)
			VSUBPS(at(origin, f, 4).Offset(h*s.bytes()), v, v)
			VFMADD231PS(v, v, lengths[h])
			VMULPS(scale, v, v)
			VCVTPS2DQ(v, v)
		})
		v := halves[0]
		VPACKSSDW(halves[1], v, v)
		VPERMQ(U8(0xd8), v, v)
		VMOVUPS(v, at(pairs, f, 2))
		VPMADDWD(v, v, v)
		VPADDD(v, steps, steps)
	})
	VADDPS(lengths[1], lengths[0], lengths[0])
	VMOVSS(s.fold(lengths[0], func(a, b, into Op) { VADDPS(a, b, into) }).AsX(), address(Return("length")))
	VMOVSS(s.fold(steps, func(a, b, into Op) { VPADDD(a, b, into) }).AsX(), address(Return("inSteps")))
	finish()
}

// addTerms takes two terms at a time. Its AVX-512 form needs VNNI, whose sums take
// so long that each of the two has its own.
func (s isa) addTerms() {
	s.function("addTerms", "func(out, start *[64]float32, terms []uint64, panel, ahead []float32, shift, scale float32)")
	const perLine = 16
	ahead, lines := base(Param("ahead")), length(Param("ahead"))
	loop("line", lines, perLine, func(i reg.Register) { PREFETCHT1(at(ahead, i, 4)) })
	terms, panel := base(Param("terms")), base(Param("panel"))
	count, sums := panelLanes/s.lanes, s.zeros(8)
	loop("next", length(Param("terms")), 2, func(i reg.Register) {
		for t := range 2 {
			theirs, own := GP64(), s.vector()
			MOVL(at(terms, i, 8).Offset(8*t), theirs.As32())
			LEAQ(at(panel, theirs, 4), theirs)
			VPBROADCASTD(at(terms, i, 8).Offset(8*t+4), own)
			for v := range count {
				z, sum := Mem{Base: theirs, Disp: v * s.bytes()}, sums[(t*count+v)%len(sums)]
				if s.hasMasks() {
					VPDPWSSD(z, own, sum)
				} else {
					product := s.vector()
					VPMADDWD(z, own, product)
					VPADDD(product, sum, sum)
				}
			}
		}
	})
	sums[count:].each(func(v int, sum reg.VecVirtual) { VPADDD(sum, sums[v], sums[v]) })
	out, start, shift, scale := Load(Param("out"), GP64()), Load(Param("start"), GP64()), s.argument("shift"), s.argument("scale")
	sums[:count].each(func(v int, sum reg.VecVirtual) {
		total := s.vector()
		VCVTDQ2PS(sum, sum)
		VMULPS(Mem{Base: panel, Disp: 4*panelLanes + v*s.bytes()}, sum, sum)
		VADDPS(Mem{Base: start, Disp: v * s.bytes()}, shift, total)
		VFMADD231PS(scale, sum, total)
		VMOVUPS(total, Mem{Base: out, Disp: v * s.bytes()})
	})
	finish()
}
