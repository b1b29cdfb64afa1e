package main

import (
	"fmt"
	"math/bits"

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

// listTerms moves the pairs that it keeps to the front of their vector.
func (s isa) listTerms() {
	s.function("listTerms", "func(pairs, places, row, partner []uint32, at uint32) int")
	pairs, places, row, partner, table, count := base(Param("pairs")), base(Param("places")), base(Param("row")), base(Param("partner")), GP64(), GP64()
	LEAQ(keptOrders, table)
	XORQ(count, count)
	first, stride, zero := s.argument("at"), s.bits(uint32(s.lanes*panelLanes)), s.zero()
	loop("next", length(Param("row")), s.lanes, func(i reg.Register) {
		own, order, kept := s.load(at(row, i, 4)), s.vector(), GP64()
		VPOR(at(partner, i, 4), own, order)
		VPCMPEQD(order, zero, order)
		VMOVMSKPS(order, kept.As32())
		XORL(U32(1<<s.lanes-1), kept.As32())
		VPMOVZXBD(at(table, kept, 8), order)
		VPERMD(own, order, own)
		VMOVUPS(own, at(pairs, count, 4))
		VPSLLD(U8(bits.TrailingZeros(panelLanes)), order, order)
		VPADDD(first, order, order)
		VMOVUPS(order, at(places, count, 4))
		VPADDD(stride, first, first)
		POPCNTL(kept.As32(), kept.As32())
		ADDQ(kept, count)
	})
	Store(count, ReturnIndex(0))
	finish()
}

// addTerms needs VNNI in its AVX-512 form, which is so quick that reading the panel
// sets the pace. So that form takes a tally together with its partner.
func (s isa) addTerms() {
	s.function("addTerms", "func(outs [][]float32, tallies []"+tallyType+", pairs, places []uint32, panel []float32, first, at, ahead, share int)")
	pairs, panel, ahead := base(Param("pairs")), base(Param("panel")), Load(Param("ahead"), GP64())
	LEAQ(at(panel, ahead, 4), ahead)
	s.eachTally(func(next reg.Register) {
		if s.hasMasks() {
			partner := tally{at: next}.index(partnerField)
			TESTQ(partner, partner)
			JEQ(LabelRef("alone"))
			LEAQ(at(pairs, partner, 4), partner)
			s.addLists(next, []reg.Register{pairs, partner}, panel, ahead)
			JMP(LabelRef("added"))
			Label("alone")
		}
		s.addLists(next, []reg.Register{pairs}, panel, ahead)
		Label("added")
	})
}

// addLists works on a tally for each of lists, two terms at a time, and leaves next at the last of them.
// Eight sums hide the time that one takes.
func (s isa) addLists(next reg.Register, lists []reg.Register, panel, ahead reg.Register) {
	const perLine = 16
	share := Load(Param("share"), GP64())
	IMUL3Q(U32(len(lists)), share, share)
	loop(fmt.Sprint("line", len(lists)), share, perLine, func(i reg.Register) { PREFETCHT1(at(ahead, i, 4)) })
	LEAQ(at(ahead, share, 4), ahead)
	count, sums := panelLanes/s.lanes, s.zeros(8)
	first := tally{at: next}
	places := first.index(placesField)
	SUBQ(first.index(fromField), places)
	LEAQ(at(base(Param("places")), places, 4), places)
	first.eachItem(fmt.Sprint("terms", len(lists)), 2, func(i reg.Register) {
		for n := range 2 {
			theirs, own := GP64(), s.vectors(len(lists))
			MOVL(at(places, i, 4).Offset(4*n), theirs.As32())
			LEAQ(at(panel, theirs, 4), theirs)
			own.each(func(r int, pair reg.VecVirtual) { VPBROADCASTD(at(lists[r], i, 4).Offset(4*n), pair) })
			for v := range count {
				var z Op = Mem{Base: theirs, Disp: v * s.bytes()}
				if len(lists) > 1 {
					z = s.load(z)
				}
				own.each(func(r int, pair reg.VecVirtual) {
					s.addPairProducts(z, pair, sums[((n*len(lists)+r)*count+v)%len(sums)])
				})
			}
		}
	})
	sums[len(lists)*count:].each(func(v int, sum reg.VecVirtual) { VPADDD(sum, sums[v], sums[v]) })
	for r := range lists {
		if r > 0 {
			ADDQ(U8(tallyBytes), next)
		}
		t := s.loadTally(next)
		LEAQ(at(t.out, Load(Param("at"), GP64()), 4), t.out)
		start := t.start(panel)
		sums[r*count:][:count].each(func(v int, sum reg.VecVirtual) {
			VCVTDQ2PS(sum, sum)
			VMULPS(Mem{Base: panel, Disp: 4*panelLanes + v*s.bytes()}, sum, sum)
			s.store(t, sum, Mem{Base: start, Disp: v * s.bytes()}, Mem{Base: t.out, Disp: v * s.bytes()})
		})
	}
}

func (s isa) addPairProducts(z Op, own, sum reg.VecVirtual) {
	if s.hasMasks() {
		VPDPWSSD(z, own, sum)
		return
	}
	product := s.vector()
	VPMADDWD(z, own, product)
	VPADDD(product, sum, sum)
}
