package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// laneNumbers holds 0, 1, … 15 as float32s, which count exactly up to 2²⁴.
var laneNumbers = func() Mem {
	table := GLOBL("laneNumbers", RODATA|NOPTR)
	for lane := range 16 {
		DATA(4*lane, U32(math.Float32bits(float32(lane))))
	}
	return table
}()

// argmax loops over count elements and returns, in a register, the first
// position at which value is highest.
func (s isa) argmax(count reg.Register, value func(i reg.Register) reg.VecVirtual) reg.Register {
	best, where := s.constant(float32(math.Inf(-1))), s.zero()
	position, stride := s.load(laneNumbers), s.constant(float32(s.lanes))
	loop("next", count, s.lanes, func(i reg.Register) {
		v := value(i)
		s.takeWhere(best, less, v, position, where)
		VMAXPS(best, v, best)
		VADDPS(stride, position, position)
	})
	s.takeWhere(s.fold(best, maximum), equal, best, where, position)
	first := GP64()
	VCVTTSS2SIQ(s.fold(position, minimum).AsX(), first)
	return first
}

func maximum(a, b, into Op) { VMAXPS(a, b, into) }

func minimum(a, b, into Op) { VMINPS(a, b, into) }

func (s isa) step() {
	s.function("step", "func(scores, excluded, rowI, rowJ []float32, size float32) int")
	scores, excluded := base(Param("scores")), base(Param("excluded"))
	rowI, rowJ, size := base(Param("rowI")), base(Param("rowJ")), s.argument("size")
	first := s.argmax(length(Param("scores")), func(t reg.Register) reg.VecVirtual {
		v := s.load(at(rowI, t, 4))
		VSUBPS(at(rowJ, t, 4), v, v)
		VFNMADD213PS(at(scores, t, 4), size, v)
		VMOVUPS(v, at(scores, t, 4))
		VSUBPS(at(excluded, t, 4), v, v)
		return v
	})
	Store(first, ReturnIndex(0))
	finish()
}

func (s isa) partner() {
	s.function("partner", "func(scores, excluded, rowI, diagonal []float32, scoreI, diagonalI, leastCurvature float32) (j int, gap float32)")
	scores, excluded := base(Param("scores")), base(Param("excluded"))
	rowI, diagonal := base(Param("rowI")), base(Param("diagonal"))
	scoreI, diagonalI, leastCurvature := s.argument("scoreI"), s.argument("diagonalI"), s.argument("leastCurvature")
	zero, two, gap := s.zero(), s.constant(2), s.zero()
	first := s.argmax(length(Param("scores")), func(t reg.Register) reg.VecVirtual {
		slope, curvature := s.vector(), s.vector()
		VSUBPS(at(scores, t, 4), scoreI, slope)
		VSUBPS(at(excluded, t, 4), slope, slope)
		VMAXPS(zero, slope, slope)
		VMAXPS(slope, gap, gap)
		VADDPS(at(diagonal, t, 4), diagonalI, curvature)
		VFNMADD231PS(at(rowI, t, 4), two, curvature)
		VMAXPS(leastCurvature, curvature, curvature)
		VMULPS(slope, slope, slope)
		VDIVPS(curvature, slope, slope)
		return slope
	})
	widest := s.fold(gap, maximum)
	Store(first, Return("j"))
	VMOVSS(widest.AsX(), address(Return("gap")))
	finish()
}

func (s isa) firstBelow() {
	s.function("firstBelow", "func(values []float32, limit float32) int")
	values, limit := base(Param("values")), s.argument("limit")
	first, hits := length(Param("values")), GP64()
	loop("next", first, s.lanes, func(i reg.Register) {
		v := s.load(at(values, i, 4))
		if s.hasMasks() {
			mask := K()
			VCMPPS(less, limit, v, mask)
			KMOVW(mask, hits.As32())
		} else {
			VCMPPS(less, limit, v, v)
			VMOVMSKPS(v, hits.As32())
		}
		TESTL(hits.As32(), hits.As32())
		JZ(LabelRef("miss"))
		TZCNTL(hits.As32(), hits.As32())
		LEAQ(at(i, hits, 1), first)
		JMP(LabelRef("done"))
		Label("miss")
	})
	Label("done")
	Store(first, ReturnIndex(0))
	finish()
}
