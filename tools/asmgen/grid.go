package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// round makes four words at a time, and then the last few one by one. Both instruction sets share it.
func (s isa) round() {
	const together = 4
	s.function("round", "func(words []uint64, x []float32, scale float32)")
	words, x, left, scale := base(Param("words")), base(Param("x")), length(Param("x")), s.argument("scale")
	highest, signs, order := s.constant(127), s.bits(0x80808080), s.vector()
	VPMOVZXBD(ConstData("packOrder", U64(0x0703060205010400)), order)
	store := func(vs vectors, into func(bytes reg.VecVirtual)) {
		vs.each(func(_ int, v reg.VecVirtual) {
			VMULPS(scale, v, v)
			VMINPS(highest, v, v)
			VCVTPS2DQ(v, v)
		})
		n, low, high := len(vs), s.vector(), s.vector()
		VPACKSSDW(vs[1%n], vs[0], low)
		VPACKSSDW(vs[3%n], vs[2%n], high)
		VPACKSSWB(high, low, low)
		VPERMD(low, order, low)
		VPXOR(signs, low, low)
		into(low)
		ADDQ(U32(n*s.bytes()), x)
		ADDQ(U8(8*n), words)
		SUBQ(U8(n*s.lanes), left)
	}
	Label("four")
	CMPQ(left, U8(together*s.lanes))
	JLT(LabelRef("one"))
	var four vectors
	for v := range together {
		four = append(four, s.load(Mem{Base: x, Disp: v * s.bytes()}))
	}
	store(four, func(bytes reg.VecVirtual) { VMOVUPS(bytes, Mem{Base: words}) })
	JMP(LabelRef("four"))

	Label("one")
	CMPQ(left, U8(0))
	JLE(LabelRef("done"))
	store(vectors{s.loadFirst(Mem{Base: x}, left)}, func(bytes reg.VecVirtual) { VMOVQ(bytes.AsX(), Mem{Base: words}) })
	JMP(LabelRef("one"))
	Label("done")
	finish()
}

// loadFirst loads a vector that has zeros after so many values.
func (s isa) loadFirst(from Mem, count reg.Register) reg.VecVirtual {
	v, lanes := s.vector(), s.vector()
	VMOVQ(count, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	VCVTPS2DQ(laneNumbers, lanes)
	VPCMPGTD(lanes, v, v)
	VMASKMOVPS(from, v, v)
	return v
}

// narrow takes one group of words at a time, so both instruction sets share it.
func (s isa) narrow() {
	s.function("narrow", "func(words []uint64) (length uint32)")
	words, lowest, highest, ones, sum := base(Param("words")), s.bits(0x60606060), s.bits(0x3f3f3f3f), s.bits(0x00010001), s.zero()
	loop("next", length(Param("words")), narrowWords, func(i reg.Register) {
		v := s.load(at(words, i, 8))
		VPSUBUSB(lowest, v, v)
		VPMINUB(highest, v, v)
		VMOVUPS(v, at(words, i, 8))
		VPMADDUBSW(v, v, v)
		VPMADDWD(ones, v, v)
		VPADDD(v, sum, sum)
	})
	VMOVSS(s.fold(sum, func(a, b, into Op) { VPADDD(a, b, into) }).AsX(), address(Return("length")))
	finish()
}

const narrowWords, stripBytes = 4, 8 * stripLanes

// wordSums adds up the words of the rows x against two vectors of a strip, which lie half
// a strip apart from cursor on. It leaves each sum in the low half of its word, and moves cursor past the strip.
type wordSums func(label string, x []reg.Register, words reg.Register, cursor Mem, sums vectors)

// wordProducts generates the distances of rows of bytes to panels of them. A strip
// has its words in the order that lets one shuffle gather the sums of two vectors.
func (s isa) wordProducts(name string, rows int, add wordSums) {
	s.function(fmt.Sprint(name, rows), "func(x, panels []uint64, words int, out *[4][]float32)")
	outs, words, strip := Dereference(Param("out")), Load(Param("words"), GP64()), base(Param("panels"))
	x, cursor := []reg.Register{base(Param("x"))}, GP64()
	for r := 1; r < rows; r++ {
		x = append(x, GP64())
		LEAQ(at(x[r-1], words, 8), x[r])
	}
	loop("strip", length(outs.Index(0)), stripLanes, func(lane reg.Register) {
		for offset := 0; offset < stripBytes/2; offset += s.bytes() {
			sums := s.zeros(2 * rows)
			MOVQ(strip, cursor)
			add(fmt.Sprint("word", offset), x, words, Mem{Base: cursor, Disp: offset}, sums)
			for r := range x {
				VSHUFPS(U8(0x88), sums[2*r+1], sums[2*r], sums[2*r])
				VCVTDQ2PS(sums[2*r], sums[2*r])
				VMOVUPS(sums[2*r], at(base(outs.Index(r)), lane, 4).Offset(offset))
			}
		}
		MOVQ(cursor, strip)
	})
	finish()
}

func (s isa) broadcastWord(from Mem) reg.VecVirtual {
	v := s.vector()
	VPBROADCASTQ(from, v)
	return v
}

// wordByWord returns the sums that take one word at a time.
func (s isa) wordByWord(add func(theirs, own, sum reg.VecVirtual)) wordSums {
	return func(label string, x []reg.Register, words reg.Register, cursor Mem, sums vectors) {
		loop(label, words, 1, func(word reg.Register) {
			halves := vectors{s.load(cursor), s.load(cursor.Offset(stripBytes / 2))}
			for r := range x {
				own := s.broadcastWord(at(x[r], word, 8))
				halves.each(func(h int, half reg.VecVirtual) { add(half, own, sums[2*r+h]) })
			}
			ADDQ(U32(stripBytes), cursor.Base)
		})
	}
}

func (s isa) addSteps(theirs, own, sum reg.VecVirtual) {
	steps := s.vector()
	VPSADBW(theirs, own, steps)
	VPADDD(steps, sum, sum)
}

// sumSquares computes ‖x‖² + ‖z‖² - 2x·z, with the lengths from the rows' last words. Its AVX-512 form needs VNNI.
func (s isa) sumSquares(label string, x []reg.Register, words reg.Register, cursor Mem, sums vectors) {
	products, last := s.sumNarrowProducts, GP64()
	if s.hasMasks() {
		products = s.wordByWord(func(theirs, own, sum reg.VecVirtual) { VPDPBUSD(theirs, own, sum) })
	}
	LEAQ(Mem{Base: words, Disp: -1}, last)
	products(label, x, last, cursor, sums)
	sums.each(func(i int, sum reg.VecVirtual) {
		upper, lengths := s.vector(), s.broadcastWord(at(x[i/2], last, 8))
		VPADDD(cursor.Offset(i%2*stripBytes/2), lengths, lengths)
		VPSRLQ(U8(32), sum, upper)
		VPADDD(upper, sum, sum)
		VPADDD(sum, sum, sum)
		VPSUBD(sum, lengths, sum)
	})
	ADDQ(U32(stripBytes), cursor.Base)
}

// sumNarrowProducts adds up narrowWords in 16 bits before it widens them.
func (s isa) sumNarrowProducts(label string, x []reg.Register, words reg.Register, cursor Mem, sums vectors) {
	ones := s.bits(0x00010001)
	loop(label, words, narrowWords, func(word reg.Register) {
		for h := range 2 {
			var z vectors
			for w := range narrowWords {
				z = append(z, s.load(cursor.Offset(w*stripBytes+h*stripBytes/2)))
			}
			for r := range x {
				var products vectors
				for w := range z {
					products = append(products, s.broadcastWord(at(x[r], word, 8).Offset(8*w)))
					if VPMADDUBSW(z[w], products[w], products[w]); w > 0 {
						VPADDW(products[w], products[0], products[0])
					}
				}
				VPMADDWD(ones, products[0], products[0])
				VPADDD(products[0], sums[2*r+h], sums[2*r+h])
			}
		}
		ADDQ(U32(narrowWords*stripBytes), cursor.Base)
	})
}
