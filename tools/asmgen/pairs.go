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

// listTerms makes a vector of terms at a time, and moves those that it keeps to the front.
func (s isa) listTerms() {
	together := s.lanes / 2
	s.function("listTerms", "func(terms []uint64, pairs, partner []uint32, at uint32) int")
	terms, pairs, partner, count := base(Param("terms")), base(Param("pairs")), base(Param("partner")), GP64()
	XORQ(count, count)
	places, stride, keep := s.vector(), s.bits(uint32(together*panelLanes)), s.termKeeper()
	VCVTPS2DQ(laneNumbers, places)
	VPSLLD(U8(bits.TrailingZeros(panelLanes)), places, places)
	VPADDD(s.argument("at"), places, places)
	loop("next", length(Param("pairs")), together, func(i reg.Register) {
		listed, kept := s.vector(), GP64()
		keep(at(pairs, i, 4), at(partner, i, 4), places, listed, kept)
		VMOVUPS(listed, at(terms, count, 8))
		VPADDD(stride, places, places)
		POPCNTL(kept.As32(), kept.As32())
		ADDQ(kept, count)
	})
	Store(count, ReturnIndex(0))
	finish()
}

// termKeeper loads its constants, and returns code that lists some pairs and sets a bit for each that it keeps.
func (s isa) termKeeper() func(pairs, partner Mem, places, listed reg.VecVirtual, kept reg.GPVirtual) {
	if s.hasMasks() {
		inTurn := s.vector()
		VPMOVZXBD(ConstData("inTurn", String("\x00\x10\x01\x11\x02\x12\x03\x13\x04\x14\x05\x15\x06\x16\x07\x17")), inTurn)
		return func(pairs, partner Mem, places, listed reg.VecVirtual, kept reg.GPVirtual) {
			both, either, mask := s.zero(), avx2.vector(), K()
			VMOVUPS(pairs, both.AsY())
			VPOR(partner, both.AsY(), either)
			VPTESTMD(either, either, mask)
			KMOVB(mask, kept.As32())
			VMOVAPS(places, listed)
			VPERMT2D(both, inTurn, listed)
			VPCOMPRESSQ(listed, mask, listed)
		}
	}
	const together = 4
	table, zero := keptOrders("termOrders", together, func(item byte) []byte { return []byte{together + item, item} }), s.zero()
	return func(pairs, partner Mem, places, listed reg.VecVirtual, kept reg.GPVirtual) {
		order := s.vector()
		VMOVUPS(pairs, listed.AsX())
		VPOR(partner, listed.AsX(), order.AsX())
		VPCMPEQD(order.AsX(), zero.AsX(), order.AsX())
		VMOVMSKPS(order.AsX(), kept.As32())
		XORL(U8(1<<together-1), kept.As32())
		VINSERTI128(U8(1), places.AsX(), listed, listed)
		VPMOVZXBD(at(table, kept, 8), order)
		VPERMD(listed, order, listed)
	}
}

// addTerms needs VNNI in its AVX-512 form, which is so quick that reading the panel
// sets the pace. So that form takes coupled tallies together.
func (s isa) addTerms() {
	s.function("addTerms", "func(outs [][]float32, tallies []"+tallyType+", terms []uint64, panel []float32, first, at, ahead, share int)")
	terms, panel, ahead := base(Param("terms")), base(Param("panel")), Load(Param("ahead"), GP64())
	LEAQ(at(panel, ahead, 4), ahead)
	s.eachTally(func(next reg.Register) {
		if !s.hasMasks() {
			s.addLists(next, []reg.Register{terms}, panel, ahead)
			return
		}
		t := tally{at: next}
		CMPL(t.field(coupledField), U8(0))
		JEQ(LabelRef("alone"))
		partner := t.index(toField)
		SUBQ(t.index(fromField), partner)
		LEAQ(at(terms, partner, 8), partner)
		s.addLists(next, []reg.Register{terms, partner}, panel, ahead)
		JMP(LabelRef("added"))
		Label("alone")
		s.addLists(next, []reg.Register{terms}, panel, ahead)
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
	tally{at: next}.eachItem(fmt.Sprint("terms", len(lists)), 2, func(i reg.Register) {
		for n := range 2 {
			theirs, own := GP64(), s.vectors(len(lists))
			MOVL(at(lists[0], i, 8).Offset(8*n), theirs.As32())
			LEAQ(at(panel, theirs, 4), theirs)
			own.each(func(r int, pair reg.VecVirtual) { VPBROADCASTD(at(lists[r], i, 8).Offset(8*n+4), pair) })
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
