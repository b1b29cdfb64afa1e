package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// stride loads a parameter that counts float32s, in bytes.
func stride(name string) reg.Register {
	r := Load(Param(name), GP64())
	SHLQ(U8(2), r)
	return r
}

// fourRows addresses four rows that lie the named stride apart.
func fourRows(first reg.Register, strideName string) []Mem {
	one, three := stride(strideName), GP64()
	LEAQ(at(one, one, 2), three)
	return []Mem{{Base: first}, at(first, one, 1), at(first, one, 2), at(first, three, 1)}
}

// addProduct keeps two vectors of each of four rows in registers: enough sums
// to hide the latency of two multipliers.
func (s isa) addProduct() {
	s.function("addProduct", "func(c, a, b []float32, cRow, aRow, aColumn, bRow, depth, columns int, scale float32)")
	c, a, b := base(Param("c")), GP64(), GP64()
	cRows, aRows := fourRows(c, "cRow"), fourRows(a, "aRow")
	aColumn, bRow, depth := stride("aColumn"), stride("bRow"), Load(Param("depth"), GP64())
	scale := s.argument("scale")
	loop("pass", Load(Param("columns"), GP64()), 2*s.lanes, func(column reg.Register) {
		Load(Param("a").Base(), a)
		Load(Param("b").Base(), b)
		LEAQ(at(b, column, 4), b)
		sums := s.zeros(2 * len(cRows))
		loop("term", depth, 1, func(reg.Register) {
			left, right := s.load(Mem{Base: b}), s.load(Mem{Base: b, Disp: s.bytes()})
			for r, row := range aRows {
				value := s.broadcast(row)
				VFMADD231PS(left, value, sums[2*r])
				VFMADD231PS(right, value, sums[2*r+1])
			}
			ADDQ(aColumn, a)
			ADDQ(bRow, b)
		})
		sums.each(func(i int, sum reg.VecVirtual) {
			out := cRows[i/2].Offset(i % 2 * s.bytes())
			VFMADD213PS(out, scale, sum)
			VMOVUPS(sum, out)
		})
		ADDQ(U32(2*s.bytes()), c)
	})
	finish()
}

func (s isa) addDifferences() {
	s.function("addDifferences", "func(sums, x, rows, weights []float32)")
	sums, x, weights := base(Param("sums")), base(Param("x")), base(Param("weights"))
	width, count, unsigned := length(Param("sums")), length(Param("weights")), s.bits(0x7fffffff)
	const side = 4
	loop("pass", width, side*s.lanes, func(column reg.Register) {
		row, totals, own := base(Param("rows")), s.zeros(side), s.vectors(side)
		own.each(func(i int, v reg.VecVirtual) { VMOVUPS(at(x, column, 4).Offset(i*s.bytes()), v) })
		loop("row", count, 1, func(j reg.Register) {
			weight, difference := s.broadcast(at(weights, j, 4)), s.vector()
			totals.each(func(i int, total reg.VecVirtual) {
				VSUBPS(at(row, column, 4).Offset(i*s.bytes()), own[i], difference)
				VANDPS(unsigned, difference, difference)
				VFMADD231PS(weight, difference, total)
			})
			LEAQ(at(row, width, 4), row)
		})
		totals.each(func(i int, total reg.VecVirtual) {
			out := at(sums, column, 4).Offset(i * s.bytes())
			VADDPS(out, total, total)
			VMOVUPS(total, out)
		})
	})
	finish()
}
