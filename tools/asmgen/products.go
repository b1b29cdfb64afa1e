package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// panelLanes is kernel.Lanes.
const panelLanes = 64

// term adds one feature's share of a product to sum.
type term func(x, z, sum reg.VecVirtual)

func (s isa) addProduct(x, z, sum reg.VecVirtual) { VFMADD231PS(z, x, sum) }

func (s isa) addSquaredDifference(x, z, sum reg.VecVirtual) {
	difference := s.vector()
	VSUBPS(z, x, difference)
	VFMADD231PS(difference, difference, sum)
}

// products generates the sums over features of rows broadcast rows against
// panels. Every sum has one accumulator that takes the features in order, so a
// value does not depend on how many rows are computed together.
func (s isa) products(name string, rows int, add term) {
	s.function(fmt.Sprint(name, rows), "func(x *[4][]float32, panels []float32, out *[4][]float32)")
	xs, outs := Dereference(Param("x")), Dereference(Param("out"))
	width, count := length(xs.Index(0)), length(outs.Index(0))
	panel := base(Param("panels"))
	x := make([]reg.Register, rows)
	for r := range x {
		x[r] = base(xs.Index(r))
	}

	// The accumulators may fill half of the registers, of which there are twice
	// as many as lanes. What does not fit takes another pass over the panel.
	vectors := min(panelLanes/s.lanes, s.lanes/rows)
	loop("panel", count, panelLanes, func(lane reg.Register) {
		cursor := GP64()
		for first := 0; first < panelLanes; first += vectors * s.lanes {
			MOVQ(panel, cursor)
			sums := s.tile(x, width, cursor, first, vectors, add)
			for r, row := range sums {
				out := at(base(outs.Index(r)), lane, 4).Offset(4 * first)
				for v, sum := range row {
					VMOVUPS(sum, out.Offset(v*s.bytes()))
				}
			}
		}
		MOVQ(cursor, panel)
	})
	finish()
}

// tile sums the rows x against some vectors of a panel, from lane first on. It
// leaves cursor at the next panel.
func (s isa) tile(x []reg.Register, width, cursor reg.Register, first, vectors int, add term) [][]reg.VecVirtual {
	sums := make([][]reg.VecVirtual, len(x))
	for r := range sums {
		for range vectors {
			sums[r] = append(sums[r], s.zero())
		}
	}
	loop(fmt.Sprint("feature", first), width, 1, func(feature reg.Register) {
		column := func(v int) Mem { return Mem{Base: cursor, Disp: 4*first + v*s.bytes()} }
		values := make([]reg.VecVirtual, len(x))
		for r := range x {
			values[r] = s.broadcast(at(x[r], feature, 4))
		}
		for v := range vectors {
			z := s.load(column(v))
			for r, value := range values {
				add(value, z, sums[r][v])
			}
		}
		ADDQ(U32(4*panelLanes), cursor)
	})
	return sums
}
