package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// scale is generated for AVX2 alone, since memory sets its pace.
func (s isa) scale() {
	const allInside, ahead = 0xf, 2048 // the second in bytes
	s.function("scale", "func(out []float32, row []float64, columns *[4][]float64, from int) int")
	out, row, columns := base(Param("out")), base(Param("row")), Dereference(Param("columns"))
	center, factor, low, high := base(columns.Index(0)), base(columns.Index(1)), base(columns.Index(2)), base(columns.Index(3))
	i, last, inside := Load(Param("from"), GP64()), length(Param("row")), GP32()
	SUBQ(U8(s.lanes/2), last)
	Label("next")
	CMPQ(i, last)
	JGT(LabelRef("done"))
	PREFETCHT0(at(row, i, 8).Offset(ahead))
	value, above, below := s.load(at(row, i, 8)), s.vector(), s.load(at(high, i, 8))
	VCMPPD(atLeast, at(low, i, 8), value, above)
	VCMPPD(atLeast, value, below, below)
	VANDPD(above, below, below)
	VMOVMSKPD(below, inside)
	CMPL(inside, U8(allInside))
	JNE(LabelRef("done"))
	VSUBPD(at(center, i, 8), value, value)
	VMULPD(at(factor, i, 8), value, value)
	VCVTPD2PSY(value, value.AsX())
	VMOVUPS(value.AsX(), at(out, i, 4))
	ADDQ(U8(s.lanes/2), i)
	JMP(LabelRef("next"))
	Label("done")
	Store(i, ReturnIndex(0))
	finish()
}
