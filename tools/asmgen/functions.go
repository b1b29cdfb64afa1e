package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/svmtree/svmtree/tools/internal/series"
)

// vectors is a few vectors that go through the same steps side by side, which
// hides the latency of a long chain.
type vectors []reg.VecVirtual

func (s isa) vectors(count int) (vs vectors) {
	for range count {
		vs = append(vs, s.vector())
	}
	return vs
}

func (s isa) zeros(count int) (vs vectors) {
	for range count {
		vs = append(vs, s.zero())
	}
	return vs
}

func (vs vectors) each(step func(i int, v reg.VecVirtual)) {
	for i, v := range vs {
		step(i, v)
	}
}

// exp2 loads its constants and returns code for v = 2^v, v ≤ 100. Exponents are
// floored at -80, which keeps denormals out of everything downstream.
func (s isa) exp2() func(vs vectors) {
	floor := s.constant(-80)
	// Adding 1.5·2²³ rounds to a whole number and leaves it in the low bits.
	rounder := s.constant(3 << 22)
	coefficients := make([]reg.VecVirtual, len(series.Exp2))
	for i, coefficient := range series.Exp2 {
		coefficients[i] = s.constant(coefficient)
	}
	return func(vs vectors) {
		whole, fraction := s.vectors(len(vs)), s.vectors(len(vs))
		vs.each(func(_ int, v reg.VecVirtual) { VMAXPS(floor, v, v) })
		vs.each(func(i int, v reg.VecVirtual) { VADDPS(rounder, v, whole[i]) })
		vs.each(func(i int, _ reg.VecVirtual) { VSUBPS(rounder, whole[i], fraction[i]) })
		vs.each(func(i int, v reg.VecVirtual) {
			VSUBPS(fraction[i], v, fraction[i])
			VPSLLD(U8(23), whole[i], whole[i])
			VMOVAPS(coefficients[0], v)
		})
		for _, coefficient := range coefficients[1:] {
			vs.each(func(i int, v reg.VecVirtual) { VFMADD213PS(coefficient, fraction[i], v) })
		}
		vs.each(func(i int, v reg.VecVirtual) { VPADDD(whole[i], v, v) })
	}
}

// inPlace applies change to the parameter "values", count vectors at a time.
func (s isa) inPlace(count int, change func(vs vectors)) {
	values := base(Param("values"))
	loop("next", length(Param("values")), count*s.lanes, func(first reg.Register) {
		vs := s.vectors(count)
		vs.each(func(i int, v reg.VecVirtual) { VMOVUPS(at(values, first, 4).Offset(i*s.bytes()), v) })
		change(vs)
		vs.each(func(i int, v reg.VecVirtual) { VMOVUPS(v, at(values, first, 4).Offset(i*s.bytes())) })
	})
	finish()
}

func (s isa) exponential() {
	s.function("exp2", "func(values []float32, scale float32)")
	scale, exp2 := s.argument("scale"), s.exp2()
	s.inPlace(s.lanes/4, func(vs vectors) { // as many as the registers allow
		vs.each(func(_ int, v reg.VecVirtual) { VMULPS(scale, v, v) })
		exp2(vs)
	})
}

func (s isa) power() {
	s.function("power", "func(values []float32, scale, shift float32, degree int)")
	scale, shift, one := s.argument("scale"), s.argument("shift"), s.constant(1)
	degree := Load(Param("degree"), GP64())
	s.inPlace(4, func(vs vectors) {
		factors := s.vectors(len(vs))
		vs.each(func(i int, v reg.VecVirtual) {
			VMOVAPS(shift, factors[i])
			VFMADD231PS(scale, v, factors[i])
			VMOVAPS(one, v)
		})
		loop("multiply", degree, 1, func(reg.Register) {
			vs.each(func(i int, v reg.VecVirtual) { VMULPS(factors[i], v, v) })
		})
	})
}

// tanh uses tanh u = (e - 1)/(e + 1) with e = exp 2u.
func (s isa) tanh() {
	s.function("tanh", "func(values []float32, scale, shift float32)")
	scale, shift, exp2 := s.argument("scale"), s.argument("shift"), s.exp2()
	s.inPlace(1, func(vs vectors) {
		v := vs[0]
		VFMADD213PS(shift, scale, v)
		VMULPS(s.constant(2*math.Log2E), v, v)
		VMINPS(s.constant(80), v, v)
		exp2(vs)
		one, above := s.constant(1), s.vector()
		VADDPS(one, v, above)
		VSUBPS(one, v, v)
		VDIVPS(above, v, v)
	})
}
