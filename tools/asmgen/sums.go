package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// widen loads half a vector of float32s as float64s.
func (s isa) widen(from Mem) reg.VecVirtual {
	v := s.vector()
	VCVTPS2PD(from, v)
	return v
}

func (s isa) weightedSum() {
	s.function("weightedSum", "func(values []float32, weights []float64) float64")
	VMOVSD(s.weigh(base(Param("values")), base(Param("weights")), length(Param("values"))), address(ReturnIndex(0)))
	finish()
}

func (s isa) addWeightedSums() {
	s.function("addWeightedSums", "func(sums []float64, rows []float32, weights []float64)")
	sums, row := base(Param("sums")), base(Param("rows"))
	weights, count := base(Param("weights")), length(Param("weights"))
	loop("row", length(Param("sums")), 1, func(r reg.Register) {
		sum := s.weigh(row, weights, count)
		VADDSD(at(sums, r, 8), sum, sum)
		VMOVSD(sum, at(sums, r, 8))
		LEAQ(at(row, count, 4), row)
	})
	finish()
}

// weigh returns Σ values × weights. It keeps 32 partial sums and adds them by
// halves on either instruction set, so that both give the same bits.
func (s isa) weigh(values, weights, count reg.Register) reg.Register {
	const partials = 32
	sums := s.zeros(2 * partials / s.lanes)
	loop("next", count, partials, func(i reg.Register) {
		for v, sum := range sums {
			value := s.widen(at(values, i, 4).Offset(v * s.bytes() / 2))
			VFMADD231PD(at(weights, i, 8).Offset(v*s.bytes()), value, sum)
		}
	})
	for half := len(sums) / 2; half > 0; half /= 2 {
		for v := range half {
			VADDPD(sums[v+half], sums[v], sums[v])
		}
	}
	return s.total(sums[0])
}

// total adds up a vector of float64s.
func (s isa) total(v reg.VecVirtual) reg.Register {
	upper := s.vector()
	if s.hasMasks() {
		VEXTRACTF64X4(U8(1), v, upper.AsY())
		VADDPD(upper.AsY(), v.AsY(), v.AsY())
	}
	VEXTRACTF128(U8(1), v.AsY(), upper.AsX())
	VADDPD(upper.AsX(), v.AsX(), v.AsX())
	VPERMILPD(U8(1), v.AsX(), upper.AsX())
	VADDPD(upper.AsX(), v.AsX(), v.AsX())
	return v.AsX()
}

func (s isa) addScaled() {
	s.function("addScaled", "func(sums []float64, rows *[4][]float32, scales *[4]float64)")
	sums := base(Param("sums"))
	rowList, scaleList := Dereference(Param("rows")), Load(Param("scales"), GP64())
	var rows [4]reg.Register
	var scales [4]reg.VecVirtual
	for r := range rows {
		rows[r], scales[r] = base(rowList.Index(r)), s.vector()
		VBROADCASTSD(Mem{Base: scaleList, Disp: 8 * r}, scales[r])
	}
	loop("next", length(Param("sums")), s.lanes/2, func(i reg.Register) {
		sum := s.load(at(sums, i, 8))
		for r, row := range rows {
			VFMADD231PD(s.widen(at(row, i, 4)), scales[r], sum)
		}
		VMOVUPS(sum, at(sums, i, 8))
	})
	finish()
}
