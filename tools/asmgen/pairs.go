package main

import (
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

// listTerms takes four pairs at a time, and moves the terms that it keeps to the front.
func (s isa) listTerms() {
	const together = 4
	s.function("listTerms", "func(terms []uint64, pairs []uint32, at uint32) int")
	table := keptOrders("termOrders", together, func(item byte) []byte { return []byte{together + item, item} })
	terms, pairs, count := base(Param("terms")), base(Param("pairs")), GP64()
	XORQ(count, count)
	places, stride, zero := s.vector(), s.bits(together*panelLanes), s.zero()
	VCVTPS2DQ(laneNumbers, places)
	VPSLLD(U8(bits.TrailingZeros(panelLanes)), places, places)
	VPADDD(s.argument("at"), places, places)
	loop("next", length(Param("pairs")), together, func(i reg.Register) {
		both, order, kept := s.vector(), s.vector(), GP64()
		VMOVUPS(at(pairs, i, 4), both.AsX())
		VPCMPEQD(both.AsX(), zero.AsX(), order.AsX())
		VMOVMSKPS(order.AsX(), kept.As32())
		XORL(U8(1<<together-1), kept.As32())
		VINSERTI128(U8(1), places.AsX(), both, both)
		VPMOVZXBD(at(table, kept, 8), order)
		VPERMD(both, order, both)
		VMOVUPS(both, at(terms, count, 8))
		VPADDD(stride, places, places)
		POPCNTL(kept.As32(), kept.As32())
		ADDQ(kept, count)
	})
	Store(count, ReturnIndex(0))
	finish()
}

// addTerms takes two terms at a time. Its AVX-512 form needs VNNI, whose sums take
// so long that each of the two has its own.
func (s isa) addTerms() {
	const perLine = 16
	s.function("addTerms", "func(outs [][]float32, tallies []"+tallyType+", terms []uint64, panel []float32, first, at, ahead, share int)")
	terms, panel, ahead := base(Param("terms")), base(Param("panel")), Load(Param("ahead"), GP64())
	LEAQ(at(panel, ahead, 4), ahead)
	s.eachTally(func(t tally) {
		share := Load(Param("share"), GP64())
		loop("line", share, perLine, func(i reg.Register) { PREFETCHT1(at(ahead, i, 4)) })
		LEAQ(at(ahead, share, 4), ahead)
		count, sums := panelLanes/s.lanes, s.zeros(8)
		t.eachItem("next", 2, func(i reg.Register) {
			for n := range 2 {
				theirs, own := GP64(), s.vector()
				MOVL(at(terms, i, 8).Offset(8*n), theirs.As32())
				LEAQ(at(panel, theirs, 4), theirs)
				VPBROADCASTD(at(terms, i, 8).Offset(8*n+4), own)
				for v := range count {
					s.addPairProducts(Mem{Base: theirs, Disp: v * s.bytes()}, own, sums[(n*count+v)%len(sums)])
				}
			}
		})
		sums[count:].each(func(v int, sum reg.VecVirtual) { VPADDD(sum, sums[v], sums[v]) })
		LEAQ(at(t.out, Load(Param("at"), GP64()), 4), t.out)
		start := t.start(panel)
		sums[:count].each(func(v int, sum reg.VecVirtual) {
			VCVTDQ2PS(sum, sum)
			VMULPS(Mem{Base: panel, Disp: 4*panelLanes + v*s.bytes()}, sum, sum)
			s.store(t, sum, Mem{Base: start, Disp: v * s.bytes()}, Mem{Base: t.out, Disp: v * s.bytes()})
		})
	})
}

func (s isa) addPairProducts(z Mem, own, sum reg.VecVirtual) {
	if s.hasMasks() {
		VPDPWSSD(z, own, sum)
		return
	}
	product := s.vector()
	VPMADDWD(z, own, product)
	VPADDD(product, sum, sum)
}
