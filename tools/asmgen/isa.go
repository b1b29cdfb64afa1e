package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMPPS.
const (
	equal   = U8(0x00)
	unequal = U8(0x04)
	less    = U8(0x11)
	atMost  = U8(0x12)
	atLeast = U8(0x1d)
)

// isa is an instruction set, with the float32 lanes of its vectors.
type isa struct {
	name  string
	lanes int
}

var avx2, avx512 = isa{"AVX2", 8}, isa{"AVX512", 16}

func (s isa) hasMasks() bool { return s.lanes == 16 }

func (s isa) bytes() int { return 4 * s.lanes }

func (s isa) function(name, signature string) {
	TEXT(name+s.name, NOSPLIT, signature)
	Pragma("noescape")
}

func (s isa) vector() reg.VecVirtual {
	if s.hasMasks() {
		return ZMM()
	}
	return YMM()
}

func (s isa) zero() reg.VecVirtual {
	v := s.vector()
	VXORPS(v, v, v)
	return v
}

func (s isa) load(from Op) reg.VecVirtual {
	v := s.vector()
	VMOVUPS(from, v)
	return v
}

func (s isa) broadcast(from Op) reg.VecVirtual {
	v := s.vector()
	VBROADCASTSS(from, v)
	return v
}

var constants = map[uint32]Mem{}

// bits returns a vector with the same 32 bits in every lane.
func (s isa) bits(value uint32) reg.VecVirtual {
	if _, ok := constants[value]; !ok {
		constants[value] = ConstData(fmt.Sprintf("bits%08x", value), U32(value))
	}
	return s.broadcast(constants[value])
}

func (s isa) constant(value float32) reg.VecVirtual { return s.bits(math.Float32bits(value)) }

// argument returns a vector with a float32 parameter in every lane.
func (s isa) argument(name string) reg.VecVirtual { return s.broadcast(address(Param(name))) }

// fold combines a vector's lanes, leaving the result in all of them.
func (s isa) fold(v reg.VecVirtual, combine func(a, b, into Op)) reg.VecVirtual {
	all, other := s.load(v), s.vector()
	if s.hasMasks() {
		VSHUFF32X4(U8(0x4e), all, all, other)
		combine(other, all, all)
		VSHUFF32X4(U8(0xb1), all, all, other)
	} else {
		VPERM2F128(U8(1), all, all, other)
	}
	combine(other, all, all)
	for _, order := range []U8{0x4e, 0xb1} {
		VPERMILPS(order, all, other)
		combine(other, all, all)
	}
	return all
}

// compare returns a mask of the lanes where a compares with b as predicate says.
func (s isa) compare(a reg.VecVirtual, predicate U8, b Op) reg.Register {
	var mask reg.Register = s.vector()
	if s.hasMasks() {
		mask = K()
	}
	VCMPPS(predicate, b, a, mask)
	return mask
}

// takeWhere copies from's lanes to into where a compares with b as predicate says.
func (s isa) takeWhere(a reg.VecVirtual, predicate U8, b, from, into reg.VecVirtual) {
	mask := s.compare(a, predicate, b)
	if s.hasMasks() {
		VBLENDMPS(from, into, mask, into)
		return
	}
	VBLENDVPS(mask, from, into, into)
}

func base(slice gotypes.Component) reg.Register { return Load(slice.Base(), GP64()) }

func length(slice gotypes.Component) reg.Register { return Load(slice.Len(), GP64()) }

// address lets a VEX move reach a parameter or a result. The SSE moves of Load and Store would stall.
func address(c gotypes.Component) Mem {
	resolved, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

// at addresses element i of an array whose elements have the given size.
func at(array, i reg.Register, size uint8) Mem { return Mem{Base: array, Index: i, Scale: size} }

// loop runs body for i = 0, stride, … while i < end, and at least once.
func loop(label string, end reg.Register, stride int, body func(i reg.Register)) {
	i := GP64()
	XORQ(i, i)
	Label(label)
	body(i)
	ADDQ(U32(stride), i)
	CMPQ(i, end)
	JLT(LabelRef(label))
}

func finish() {
	VZEROUPPER()
	RET()
}
