package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s isa) scale() {
	s.function("scale", "func(out []float32, row []float64, columns *[4][]float64) (magnitude, outside float64)")
	out, row, columns := base(Param("out")), base(Param("row")), Dereference(Param("columns"))
	center, factor, low, high := base(columns.Index(0)), base(columns.Index(1)), base(columns.Index(2)), base(columns.Index(3))
	unsigned := s.bits(0xffffffff)
	VPSRLQ(U8(1), unsigned, unsigned)
	magnitude, outside := s.zero(), s.zero()
	addAbsolute := func(v, sum reg.VecVirtual) {
		VANDPD(unsigned, v, v)
		VADDPD(v, sum, sum)
	}
	loop("next", length(Param("row")), s.lanes/2, func(i reg.Register) {
		value, scaled, excess := s.load(at(row, i, 8)), s.vector(), s.vector()
		VSUBPD(at(center, i, 8), value, scaled)
		VMULPD(at(factor, i, 8), scaled, scaled)
		if s.hasMasks() {
			VCVTPD2PS(scaled, scaled.AsY())
			VMOVUPS(scaled.AsY(), at(out, i, 4))
		} else {
			VCVTPD2PSY(scaled, scaled.AsX())
			VMOVUPS(scaled.AsX(), at(out, i, 4))
		}
		VMAXPD(at(low, i, 8), value, excess)
		VMINPD(at(high, i, 8), excess, excess)
		VSUBPD(excess, value, excess)
		addAbsolute(excess, outside)
		addAbsolute(value, magnitude)
	})
	VMOVSD(s.total(magnitude), address(Return("magnitude")))
	VMOVSD(s.total(outside), address(Return("outside")))
	finish()
}
