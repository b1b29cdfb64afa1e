package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Where the parts of kernel's curvePoints start, in entries.
const slopes, heights, inUse = 16, 32, 48

// bend takes eight curves, since most tables have too few numbers for more.
func (s isa) bend() {
	s.function("bend", "func(values []float32, stride int, points *struct{byKnot [49][8]float32; byLane [8][48]float32}, pieces int)")
	values, end := base(Param("values")), length(Param("values"))
	stride, points, i := Load(Param("stride"), GP64()), Load(Param("points"), GP64()), GP64()
	XORQ(i, i)
	if s.hasMasks() {
		s.bendColumns(values, end, stride, points, i)
	}
	avx2.bendRows(values, end, stride, points, i)
	finish()
}

// bendRows takes the values from i on, a row to a vector. Each goes through the lower half
// of the pieces or the upper. A piece too many has no slope, so any number will do as its end.
func (s isa) bendRows(values, end, stride, points, i reg.Register) {
	half, upper, last := Load(Param("pieces"), GP64()), GP64(), GP64()
	INCQ(half)
	SHRQ(U8(1), half)
	IMUL3Q(U32(s.bytes()), half, half)
	LEAQ(at(points, half, 1), upper)
	part := func(vector int) Mem { return Mem{Base: points, Disp: vector * s.bytes()} }
	MOVQ(end, last)
	SUBQ(stride, last)
	SUBQ(U8(s.lanes), last)
	mask := s.load(part(inUse))
	bend := func(label string, rows []Mem, load, store func(at Mem, v reg.VecVirtual)) {
		x, isUpper, from, height := s.vectors(len(rows)), s.vectors(len(rows)), s.vectors(len(rows)), s.vectors(len(rows))
		choose := func(r int, lower reg.VecVirtual, higher Op, into reg.VecVirtual) {
			VBLENDVPS(isUpper[r], higher, lower, into)
		}
		for r, row := range rows {
			load(row, x[r])
			VCMPPS(atLeast, Mem{Base: upper}, x[r], isUpper[r])
			choose(r, s.load(part(0)), Mem{Base: upper}, from[r])
			VMINPS(from[r], x[r], from[r])
			choose(r, s.load(part(heights)), Mem{Base: upper, Disp: heights * s.bytes()}, height[r])
		}
		loop(label, half, s.bytes(), func(k reg.Register) {
			both := func(vector int) (lower, higher reg.VecVirtual) {
				return s.load(part(vector).Idx(k, 1)), s.load(at(upper, k, 1).Offset(vector * s.bytes()))
			}
			lowKnot, highKnot := both(1)
			lowSlope, highSlope := both(slopes)
			for r := range rows {
				to, slope := s.vector(), s.vector()
				choose(r, lowKnot, highKnot, to)
				VMINPS(to, x[r], to)
				VSUBPS(from[r], to, from[r])
				choose(r, lowSlope, highSlope, slope)
				VMULPS(slope, from[r], from[r])
				VADDPS(from[r], height[r], height[r])
				VMOVAPS(to, from[r])
			}
		})
		for r, row := range rows {
			store(row, height[r])
		}
	}

	// Two rows at a time, where whole vectors lie within values. A masked store is slow.
	Label("two")
	CMPQ(i, last)
	JGT(LabelRef("row"))
	first := GP64()
	LEAQ(at(values, i, 4), first)
	bend("pieces", []Mem{{Base: first}, at(first, stride, 4)},
		func(at Mem, v reg.VecVirtual) { VMOVUPS(at, v) },
		func(at Mem, v reg.VecVirtual) {
			kept := s.load(at)
			VBLENDVPS(mask, v, kept, kept)
			VMOVUPS(kept, at)
		})
	LEAQ(at(i, stride, 2), i)
	JMP(LabelRef("two"))

	Label("row")
	CMPQ(i, end)
	JGE(LabelRef("done"))
	bend("piece", []Mem{at(values, i, 4)},
		func(at Mem, v reg.VecVirtual) { VMASKMOVPS(at, mask, v) },
		func(at Mem, v reg.VecVirtual) { VMASKMOVPS(v, mask, at) })
	ADDQ(stride, i)
	JMP(LabelRef("row"))
	Label("done")
}

// bendColumns takes sixteen rows at a time while they last, and moves i past them. With
// a column to a vector, one instruction looks up an entry of its curve for every row.
func (s isa) bendColumns(values, end, stride, points, i reg.Register) {
	const entryBytes = 32
	used, last, row := K(), GP64(), GP64()
	VPMOVD2M(avx2.load(Mem{Base: points, Disp: inUse * entryBytes}), used)
	IMUL3Q(U32(s.lanes-1), stride, last)
	NEGQ(last)
	ADDQ(end, last)
	eachRow := func(vs vectors, move func(at Mem, v reg.VecVirtual, upper bool)) {
		LEAQ(at(values, i, 4), row)
		for r := range s.lanes {
			move(Mem{Base: row}, vs[r/2], r%2 == 1)
			LEAQ(at(row, stride, 4), row)
		}
	}
	Label("sixteen")
	CMPQ(i, last)
	JGE(LabelRef("rows"))
	vs := s.vectors(avx2.lanes)
	eachRow(vs, func(at Mem, v reg.VecVirtual, upper bool) {
		if !upper {
			VMOVUPS_Z(at, used, v)
			return
		}
		half := avx2.vector()
		VMOVUPS_Z(at, used, half)
		VINSERTF32X8(U8(1), half, v, v)
	})
	vs = s.transposed(vs)
	s.throughCurves(vs, Mem{Base: points, Disp: (inUse + 1) * entryBytes})
	eachRow(s.transposed(vs), func(at Mem, v reg.VecVirtual, upper bool) {
		if upper {
			VEXTRACTF32X8(U8(1), v, v.AsY())
		}
		VMOVUPS(v.AsY(), used, at)
	})
	SUBQ(last, i)
	ADDQ(end, i)
	ADDQ(stride, i)
	JMP(LabelRef("sixteen"))
	Label("rows")
}

// throughCurves finds each value's piece by halving, as the Go twin does. The columns take each step in turn, since it is slow to end.
func (s isa) throughCurves(columns vectors, byLane Mem) {
	pieces := s.zeros(len(columns))
	eachEntry := func(from int, take func(x, piece, entry reg.VecVirtual)) {
		entries := s.vectors(len(columns))
		entries.each(func(c int, entry reg.VecVirtual) { VPERMPS(byLane.Offset(4*(c*inUse+from)), pieces[c], entry) })
		entries.each(func(c int, entry reg.VecVirtual) { take(columns[c], pieces[c], entry) })
	}
	columns.each(func(c int, x reg.VecVirtual) { VMAXPS_BCST(byLane.Offset(4*c*inUse), x, x) })
	for step := slopes / 2; step > 0; step /= 2 {
		further := s.bits(uint32(step))
		eachEntry(step, func(x, piece, knot reg.VecVirtual) { VPADDD(further, piece, s.compare(x, atLeast, knot), piece) })
	}
	eachEntry(0, func(x, _, knot reg.VecVirtual) { VSUBPS(knot, x, x) })
	eachEntry(slopes, func(x, _, slope reg.VecVirtual) { VMULPS(slope, x, x) })
	eachEntry(heights, func(x, _, height reg.VecVirtual) { VADDPS(height, x, x) })
}

// transposed treats each half of eight vectors as a square.
func (s isa) transposed(vs vectors) vectors {
	pairs, fours, eights := s.vectors(8), s.vectors(8), s.vectors(8)
	for v := 0; v < 8; v += 2 {
		VUNPCKLPS(vs[v+1], vs[v], pairs[v])
		VUNPCKHPS(vs[v+1], vs[v], pairs[v+1])
	}
	for _, v := range []int{0, 1, 4, 5} {
		VUNPCKLPD(pairs[v+2], pairs[v], fours[v+v%2])
		VUNPCKHPD(pairs[v+2], pairs[v], fours[v+v%2+1])
	}
	for h, order := range []Mem{evenQuarters, oddQuarters} {
		for v := range 4 {
			VPMOVZXBQ(order, eights[4*h+v])
			VPERMI2PD(fours[v+4], fours[v], eights[4*h+v])
		}
	}
	return eights
}

// These orders of float64s take the even or the odd quarters of two vectors in turn.
var evenQuarters, oddQuarters = ConstData("evenQuarters", U64(0x0d0c050409080100)), ConstData("oddQuarters", U64(0x0f0e07060b0a0302))
