package main

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// listLines is generated for AVX2 alone, as it takes little of the time.
func (s isa) listLines() {
	s.function("listLines", "func(lines []uint32, x, common, rare []float32) (count int, strays bool)")
	table := GP64()
	LEAQ(keptOrders, table)
	lines, x, common, rare, count := base(Param("lines")), base(Param("x")), base(Param("common")), base(Param("rare")), GP64()
	XORQ(count, count)
	first, column, left, strays, eight := s.zero(), s.vector(), s.vector(), s.zero(), s.bits(uint32(s.lanes))
	width := length(Param("x"))
	VMOVQ(width, left.AsX())
	VPBROADCASTD(left.AsX(), left)
	VCVTPS2DQ(laneNumbers, column)
	loop("next", width, s.lanes, func(f reg.Register) {
		value, differs, kept := s.vector(), s.vector(), GP64()
		VPCMPGTD(column, left, value)
		VMASKMOVPS(at(x, f, 4), value, value)
		VCMPPS(unequal, at(common, f, 4), value, differs)
		VCMPPS(unequal, at(rare, f, 4), value, value)
		VANDPS(differs, value, value)
		VORPS(value, strays, strays)
		VMOVMSKPS(differs, kept.As32())
		VPMOVZXBD(at(table, kept, 8), value)
		VPADDD(first, value, value)
		VPSLLD(U8(bits.TrailingZeros(panelLanes)), value, value)
		VMOVUPS(value, at(lines, count, 4))
		VPADDD(eight, first, first)
		VPSUBD(eight, left, left)
		POPCNTL(kept.As32(), kept.As32())
		ADDQ(kept, count)
	})
	Store(count, ReturnIndex(0))
	VPTEST(strays, strays)
	SETNE(address(ReturnIndex(1)))
	finish()
}

// addLines takes two panels at a time while it can, as that saves reading the list again.
func (s isa) addLines() {
	s.function("addLines", "func(outs [][]float32, tallies []"+tallyType+", lines []uint32, panels []byte, counts []float32, first, stride int)")
	lines, low := base(Param("lines")), s.bits(0xff)
	s.eachTally(func(next reg.Register) {
		t := s.loadTally(next)
		panel, start, left := base(Param("panels")), t.start(base(Param("counts"))), length(Param("counts"))
		for _, together := range []int{2, 1} {
			again, done := fmt.Sprint("panels", together), fmt.Sprint("done", together)
			Label(again)
			SUBQ(U32(together*panelLanes), left)
			JLT(LabelRef(done))
			panels := []reg.Register{panel}
			if together == 2 {
				panels = append(panels, Load(Param("stride"), GP64()))
				ADDQ(panel, panels[1])
			}
			for _, sums := range s.sumLines(t, lines, panels) {
				s.storeBytes(t, sums, start, low)
				ADDQ(U32(4*panelLanes), start)
				ADDQ(U32(4*panelLanes), t.out)
				ADDQ(address(Param("stride")), panel)
			}
			JMP(LabelRef(again))
			Label(done)
			ADDQ(U32(together*panelLanes), left)
		}
	})
}

func (s isa) sumLines(t tally, lines reg.Register, panels []reg.Register) (sums []vectors) {
	const linesAtOnce = 4
	for range panels {
		sums = append(sums, s.zeros(panelLanes/s.bytes()))
	}
	t.eachItem(fmt.Sprint("lines", len(panels)), linesAtOnce, func(i reg.Register) {
		for n := range linesAtOnce {
			line := GP64()
			MOVL(at(lines, i, 4).Offset(4*n), line.As32())
			for p, panel := range panels {
				sums[p].each(func(v int, sum reg.VecVirtual) { VPADDB(at(panel, line, 1).Offset(v*s.bytes()), sum, sum) })
			}
		}
	})
	return sums
}

// storeBytes takes one panel's sums apart, the same byte of every lane at a time.
func (s isa) storeBytes(t tally, sums vectors, start reg.Register, low reg.VecVirtual) {
	for b := range 4 {
		sums.each(func(v int, sum reg.VecVirtual) {
			part, offset := s.vector(), b*panelLanes+v*s.bytes()
			if b > 0 {
				VPSRLD(U8(8*b), sum, part)
				sum = part
			}
			if b < 3 {
				VANDPS(low, sum, part)
			}
			VCVTDQ2PS(part, part)
			s.store(t, part, Mem{Base: start, Disp: offset}, Mem{Base: t.out, Disp: offset})
		})
	}
}
