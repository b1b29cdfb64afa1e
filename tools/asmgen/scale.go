package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// scale takes whole vectors while it can. AVX-512 then goes on as AVX2, to leave less to Go.
func (s isa) scale() {
	s.function("scale", "func(out []float32, row []float64, columns *[4][]float64, from int) int")
	out, row, columns := base(Param("out")), base(Param("row")), Dereference(Param("columns"))
	center, factor, low, high := base(columns.Index(0)), base(columns.Index(1)), base(columns.Index(2)), base(columns.Index(3))
	i := Load(Param("from"), GP64())
	take := func(s isa) {
		const ahead = 2048 // bytes
		last := length(Param("row"))
		SUBQ(U8(s.lanes/2), last)
		Label("next" + s.name)
		CMPQ(i, last)
		JGT(LabelRef("done" + s.name))
		PREFETCHT0(at(row, i, 8).Offset(ahead))
		value := s.load(at(row, i, 8))
		CMPL(s.between(value, at(low, i, 8), at(high, i, 8)), U32(1<<(s.lanes/2)-1))
		JNE(LabelRef("done" + s.name))
		VSUBPD(at(center, i, 8), value, value)
		VMULPD(at(factor, i, 8), value, value)
		if s.hasMasks() {
			VCVTPD2PS(value, value.AsY())
			VMOVUPS(value.AsY(), at(out, i, 4))
		} else {
			VCVTPD2PSY(value, value.AsX())
			VMOVUPS(value.AsX(), at(out, i, 4))
		}
		ADDQ(U8(s.lanes/2), i)
		JMP(LabelRef("next" + s.name))
		Label("done" + s.name)
	}
	if take(s); s != avx2 {
		take(avx2)
	}
	Store(i, ReturnIndex(0))
	finish()
}

// between returns a bit for each float64 that is from low to high.
func (s isa) between(value reg.VecVirtual, low, high Mem) reg.Register {
	inside := GP32()
	if s.hasMasks() {
		mask := K()
		VCMPPD(atLeast, low, value, mask)
		VCMPPD(atMost, high, value, mask, mask)
		KMOVB(mask, inside)
		return inside
	}
	above, below := s.vector(), s.vector()
	VCMPPD(atLeast, low, value, above)
	VCMPPD(atMost, high, value, below)
	VANDPD(above, below, below)
	VMOVMSKPD(below, inside)
	return inside
}
