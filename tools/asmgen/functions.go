package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// exp2Series is 2^r on [-½, ½], highest power first: 1 + r·q(r), with q
// interpolating at Chebyshev points. Its error is below float32's rounding.
var exp2Series = []float32{0.000154531629, 0.00133908634, 0.00961808256, 0.0555035711, 0.240226508, 0.693147188, 1}

// exp2 loads its constants and returns code for v = 2^v, v ≤ 100. Exponents are
// floored at -80, which keeps denormals out of everything downstream.
func (s isa) exp2() func(v reg.VecVirtual) {
	floor := s.constant(-80)
	// Adding 1.5·2²³ rounds to a whole number and leaves it in the low bits.
	rounder := s.constant(3 << 22)
	series := make([]reg.VecVirtual, len(exp2Series))
	for i, coefficient := range exp2Series {
		series[i] = s.constant(coefficient)
	}
	return func(v reg.VecVirtual) {
		whole, fraction := s.vector(), s.vector()
		VMAXPS(floor, v, v)
		VADDPS(rounder, v, whole)
		VSUBPS(rounder, whole, fraction)
		VSUBPS(fraction, v, fraction)
		VMOVAPS(series[0], v)
		for _, coefficient := range series[1:] {
			VFMADD213PS(coefficient, fraction, v)
		}
		VPSLLD(U8(23), whole, whole)
		VPADDD(whole, v, v)
	}
}

// inPlace applies change to every vector of the parameter "values".
func (s isa) inPlace(change func(v reg.VecVirtual)) {
	values := base(Param("values"))
	loop("next", length(Param("values")), s.lanes, func(i reg.Register) {
		v := s.load(at(values, i, 4))
		change(v)
		VMOVUPS(v, at(values, i, 4))
	})
	finish()
}

func (s isa) exponential() {
	s.function("exp2", "func(values []float32, scale float32)")
	scale, exp2 := s.argument("scale"), s.exp2()
	s.inPlace(func(v reg.VecVirtual) {
		VMULPS(scale, v, v)
		exp2(v)
	})
}

func (s isa) power() {
	s.function("power", "func(values []float32, scale, shift float32, degree int)")
	scale, shift, one := s.argument("scale"), s.argument("shift"), s.constant(1)
	degree := Load(Param("degree"), GP64())
	s.inPlace(func(v reg.VecVirtual) {
		factor := s.load(shift)
		VFMADD231PS(scale, v, factor)
		VMOVAPS(one, v)
		loop("multiply", degree, 1, func(reg.Register) { VMULPS(factor, v, v) })
	})
}

// tanh uses tanh u = (e - 1)/(e + 1) with e = exp 2u.
func (s isa) tanh() {
	s.function("tanh", "func(values []float32, scale, shift float32)")
	scale, shift, exp2 := s.argument("scale"), s.argument("shift"), s.exp2()
	s.inPlace(func(v reg.VecVirtual) {
		VFMADD213PS(shift, scale, v)
		VMULPS(s.constant(2*math.Log2E), v, v)
		VMINPS(s.constant(80), v, v)
		exp2(v)
		one, above := s.constant(1), s.vector()
		VADDPS(one, v, above)
		VSUBPS(one, v, v)
		VDIVPS(above, v, v)
	})
}
