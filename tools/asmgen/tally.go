package main

import (
	"encoding/binary"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tallyType spells kernel's tally, since avo knows no named types.
const tallyType = "struct{row, from, to, continues int32; shift, scale float32; places, partner int32}"

// tally is the registers of one of the parameter "tallies".
type tally struct {
	at, out      reg.Register
	shift, scale reg.VecVirtual
}

// Where a tally's fields are, and its size.
const (
	rowField = 4 * iota
	fromField
	toField
	continuesField
	shiftField
	scaleField
	placesField
	partnerField
	tallyBytes
)

func (t tally) field(offset int) Mem { return Mem{Base: t.at, Disp: offset} }

func (t tally) index(offset int) reg.Register {
	i := GP64()
	MOVL(t.field(offset), i.As32())
	return i
}

// start returns the address of the values that the tally adds to.
func (t tally) start(lengths reg.Register) reg.Register {
	start := GP64()
	MOVQ(lengths, start)
	CMPL(t.field(continuesField), U8(0))
	CMOVQNE(t.out, start)
	return start
}

// eachItem runs body on the tally's part of its list, stride items at a time.
func (t tally) eachItem(label string, stride int, body func(i reg.Register)) {
	i := t.index(fromField).(reg.GPVirtual)
	Label(label)
	body(i)
	ADDQ(U8(stride), i)
	CMPL(i.As32(), t.field(toField))
	JLT(LabelRef(label))
}

func (s isa) eachTally(body func(at reg.Register)) {
	next, end := base(Param("tallies")), length(Param("tallies"))
	IMUL3Q(U32(tallyBytes), end, end)
	ADDQ(next, end)
	Label("tally")
	body(next)
	ADDQ(U8(tallyBytes), next)
	CMPQ(next, end)
	JCS(LabelRef("tally"))
	finish()
}

func (s isa) loadTally(from reg.Register) tally {
	t := tally{at: from}
	row := t.index(rowField)
	SUBQ(address(Param("first")), row)
	LEAQ(at(row, row, 2), row)
	t.out = base(Param("outs"))
	MOVQ(at(t.out, row, 8), t.out)
	t.shift, t.scale = s.broadcast(t.field(shiftField)), s.broadcast(t.field(scaleField))
	return t
}

// store sets a vector of the tally's out from its sums, which are float32.
func (s isa) store(t tally, sums reg.VecVirtual, start, out Mem) {
	total := s.vector()
	VADDPS(start, t.shift, total)
	VFMADD231PS(t.scale, sums, total)
	VMOVUPS(total, out)
}

// keptOrders has eight bytes for each choice of lanes to keep: their numbers, in order.
var keptOrders = func() Mem {
	table := GLOBL("keptOrders", RODATA|NOPTR)
	for kept := range 1 << avx2.lanes {
		var order []byte
		for lane := range byte(avx2.lanes) {
			if kept>>lane&1 == 1 {
				order = append(order, lane)
			}
		}
		DATA(8*kept, U64(binary.LittleEndian.Uint64(append(order, make([]byte, 8)...))))
	}
	return table
}()
