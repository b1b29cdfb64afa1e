package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// mark makes one byte of each kind of mark at a time, so both instruction sets share it.
func (s isa) mark() {
	s.function("mark", "func(uncommon, neither []uint64, x, common, rare []float32, from int) int")
	uncommon, neither := base(Param("uncommon")), base(Param("neither"))
	x, common, rare, end := base(Param("x")), base(Param("common")), base(Param("rare")), length(Param("x"))
	ANDQ(I8(-s.lanes), end)
	loop("next", end, s.lanes, func(f reg.Register) {
		value, differs, marks := s.load(at(x, f, 4)), s.vector(), GP32()
		VCMPPS(unequal, at(common, f, 4), value, differs)
		VCMPPS(unequal, at(rare, f, 4), value, value)
		VANDPS(differs, value, value)
		for i, to := range []reg.Register{uncommon, neither} {
			VMOVMSKPS(vectors{differs, value}[i], marks)
			MOVB(marks.As8(), Mem{Base: to})
			INCQ(to)
		}
	})
	Store(end, ReturnIndex(0))
	finish()
}

func (s isa) addLines() {
	const linesAtOnce = 4
	s.function("addLines", "func(outs [][]float32, tallies []"+tallyType+", lines []uint32, panels []byte, counts []float32, first, stride int)")
	lines, low := base(Param("lines")), s.bits(0xff)
	s.eachTally(func(t tally) {
		panel, start := base(Param("panels")), t.start(base(Param("counts")))
		loop("panel", length(Param("counts")), panelLanes, func(first reg.Register) {
			sums := s.zeros(panelLanes / s.bytes())
			t.eachItem(linesAtOnce, func(i reg.Register) {
				for n := range linesAtOnce {
					line := GP64()
					MOVL(at(lines, i, 4).Offset(4*n), line.As32())
					sums.each(func(v int, sum reg.VecVirtual) { VPADDB(at(panel, line, 1).Offset(v*s.bytes()), sum, sum) })
				}
			})
			for b := range 4 {
				sums.each(func(v int, sum reg.VecVirtual) {
					offset := b*panelLanes + v*s.bytes()
					s.store(t, s.byteOfEach(sum, b, low), at(start, first, 4).Offset(offset), at(t.out, first, 4).Offset(offset))
				})
			}
			ADDQ(address(Param("stride")), panel)
		})
	})
}

// byteOfEach returns byte b of each lane as a float32.
func (s isa) byteOfEach(v reg.VecVirtual, b int, low reg.VecVirtual) reg.VecVirtual {
	part := s.vector()
	if b > 0 {
		VPSRLD(U8(8*b), v, part)
		v = part
	}
	if b < 3 {
		VANDPS(low, v, part)
	}
	VCVTDQ2PS(part, part)
	return part
}
