package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Where the parts of kernel's curvePoints start, in bytes, and the size of each of its entries.
const (
	entryBytes = 32
	slopes     = 16 * entryBytes
	heights    = 32 * entryBytes
	inUse      = 48 * entryBytes
)

// curves is the registers that locate a block of curves. Each value goes through the lower
// half of the pieces or the upper. A piece too many has no slope, so any number will do as its end.
type curves struct{ lower, upper, half reg.Register }

// bend takes eight curves, since most tables have too few numbers for more. A wider vector holds two rows.
func (s isa) bend() {
	s.function("bend", "func(values []float32, stride int, points *[49][8]float32, pieces int)")
	values, end, stride := base(Param("values")), length(Param("values")), Load(Param("stride"), GP64())
	c := curves{Load(Param("points"), GP64()), GP64(), Load(Param("pieces"), GP64())}
	INCQ(c.half)
	SHRQ(U8(1), c.half)
	IMUL3Q(U32(entryBytes), c.half, c.half)
	LEAQ(at(c.lower, c.half, 1), c.upper)
	mask, i := avx2.load(Mem{Base: c.lower, Disp: inUse}), GP64()
	XORQ(i, i)

	// Two vectors at a time, where whole ones lie within values. A masked store is slow.
	perVector, last := s.lanes/avx2.lanes, GP64()
	IMUL3Q(U32(2*perVector-1), stride, last)
	NEGQ(last)
	LEAQ(at(end, last, 1).Offset(-avx2.lanes), last)
	Label("two")
	CMPQ(i, last)
	JGT(LabelRef("row"))
	rows, x := make([]Mem, 2*perVector), s.vectors(2)
	for r := range rows {
		rows[r] = Mem{Base: GP64()}
		LEAQ(at(values, i, 4), rows[r].Base)
		ADDQ(stride, i)
		if v := x[r/perVector]; r%perVector == 0 {
			VMOVUPS(rows[r], v.AsY())
		} else {
			VINSERTF32X8(U8(1), rows[r], v, v)
		}
	}
	bent := s.throughCurves(c, x)
	for r, row := range rows {
		v, kept := bent[r/perVector], avx2.load(row)
		if r%perVector == 1 {
			VEXTRACTF32X8(U8(1), v, v.AsY())
		}
		VBLENDVPS(mask, v.AsY(), kept, kept)
		VMOVUPS(kept, row)
	}
	JMP(LabelRef("two"))

	Label("row")
	CMPQ(i, end)
	JGE(LabelRef("done"))
	one := avx2.vectors(1)
	VMASKMOVPS(at(values, i, 4), mask, one[0])
	VMASKMOVPS(avx2.throughCurves(c, one)[0], mask, at(values, i, 4))
	ADDQ(stride, i)
	JMP(LabelRef("row"))
	Label("done")
	finish()
}

func (s isa) throughCurves(c curves, x vectors) (height vectors) {
	both := func(lower Mem) (low, high reg.VecVirtual) {
		upper := lower
		upper.Base = c.upper
		return s.entry(lower), s.entry(upper)
	}
	from, height, isUpper := s.vectors(len(x)), s.vectors(len(x)), make([]reg.Register, len(x))
	firstKnot, middleKnot := both(Mem{Base: c.lower})
	firstHeight, middleHeight := both(Mem{Base: c.lower, Disp: heights})
	for r := range x {
		isUpper[r] = s.compare(x[r], atLeast, middleKnot)
		s.choose(isUpper[r], middleKnot, firstKnot, from[r])
		VMINPS(from[r], x[r], from[r])
		s.choose(isUpper[r], middleHeight, firstHeight, height[r])
	}
	loop(fmt.Sprint("pieces", len(x)), c.half, entryBytes, func(k reg.Register) {
		lowKnot, highKnot := both(at(c.lower, k, 1).Offset(entryBytes))
		lowSlope, highSlope := both(at(c.lower, k, 1).Offset(slopes))
		for r := range x {
			to, slope := s.vector(), s.vector()
			s.choose(isUpper[r], highKnot, lowKnot, to)
			VMINPS(to, x[r], to)
			VSUBPS(from[r], to, from[r])
			s.choose(isUpper[r], highSlope, lowSlope, slope)
			VMULPS(slope, from[r], from[r])
			VADDPS(from[r], height[r], height[r])
			VMOVAPS(to, from[r])
		}
	})
	return height
}

// entry loads an entry of curvePoints for each row that a vector holds.
func (s isa) entry(from Mem) reg.VecVirtual {
	if !s.hasMasks() {
		return s.load(from)
	}
	v := s.vector()
	VBROADCASTF32X8(from, v)
	return v
}
