package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of kernel.Panels.
const (
	panelLanes = 64
	stripLanes = 16
)

// term adds one feature's share of a product to sum.
type term func(x, z, sum reg.VecVirtual)

func (s isa) plainProducts() term {
	return func(x, z, sum reg.VecVirtual) { VFMADD231PS(z, x, sum) }
}

func (s isa) squaredDifferences() term {
	return func(x, z, sum reg.VecVirtual) {
		difference := s.vector()
		VSUBPS(z, x, difference)
		VFMADD231PS(difference, difference, sum)
	}
}

// absoluteDifferences adds by multiplying with 1, since on AMD's processors the
// subtractions keep the adders busy while the multipliers idle.
func (s isa) absoluteDifferences() term {
	unsigned, one := s.bits(0x7fffffff), s.constant(1)
	return func(x, z, sum reg.VecVirtual) {
		difference := s.vector()
		VSUBPS(z, x, difference)
		VANDPS(unsigned, difference, difference)
		VFMADD231PS(one, difference, sum)
	}
}

// products generates the sums over features of rows broadcast rows against
// panels. Every sum has one accumulator that takes the features in order, so a
// value does not depend on how many rows are computed together.
func (s isa) products(name string, rows int, newTerm func() term) {
	s.function(fmt.Sprint(name, rows), "func(x *[4][]float32, panels []float32, out *[4][]float32)")
	add := newTerm()
	xs, outs := Dereference(Param("x")), Dereference(Param("out"))
	width, count := length(xs.Index(0)), length(outs.Index(0))
	cursor := base(Param("panels"))
	x := make([]reg.Register, rows)
	for r := range x {
		x[r] = base(xs.Index(r))
	}

	// The accumulators may fill half of the registers, of which there are twice
	// as many as lanes. A pass takes as many strips as that allows.
	vectors := min(panelLanes/s.lanes, s.lanes/rows)
	stripBytes, threeStrips := GP64(), GP64()
	IMUL3Q(U32(4*stripLanes), width, stripBytes)
	LEAQ(at(stripBytes, stripBytes, 2), threeStrips)
	strips := []Mem{{Base: cursor}, at(cursor, stripBytes, 1), at(cursor, stripBytes, 2), at(cursor, threeStrips, 1)}

	loop("pass", count, vectors*s.lanes, func(lane reg.Register) {
		sums := make([][]reg.VecVirtual, rows)
		for r := range sums {
			sums[r] = s.zeros(vectors)
		}
		loop("feature", width, 1, func(feature reg.Register) {
			values := make([]reg.VecVirtual, rows)
			for r := range x {
				values[r] = s.broadcast(at(x[r], feature, 4))
			}
			for v := range vectors {
				z := s.load(strips[v*s.lanes/stripLanes].Offset(v * s.lanes % stripLanes * 4))
				for r, value := range values {
					add(value, z, sums[r][v])
				}
			}
			ADDQ(U32(4*stripLanes), cursor)
		})
		LEAQ(strips[vectors*s.lanes/stripLanes-1], cursor)

		for r, row := range sums {
			out := at(base(outs.Index(r)), lane, 4)
			for v, sum := range row {
				VMOVUPS(sum, out.Offset(v*s.bytes()))
			}
		}
	})
	finish()
}
