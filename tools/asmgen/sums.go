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

// weightedSum keeps 32 partial sums and adds them by halves on either
// instruction set, so that both give the same bits.
func (s isa) weightedSum() {
	const partials = 32
	s.function("weightedSum", "func(values []float32, weights []float64) float64")
	values, weights := base(Param("values")), base(Param("weights"))
	sums := make([]reg.VecVirtual, 2*partials/s.lanes)
	for v := range sums {
		sums[v] = s.zero()
	}
	loop("next", length(Param("values")), partials, func(i reg.Register) {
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
	total, upper := sums[0], s.vector()
	if s.hasMasks() {
		VEXTRACTF64X4(U8(1), total, upper.AsY())
		VADDPD(upper.AsY(), total.AsY(), total.AsY())
	}
	VEXTRACTF128(U8(1), total.AsY(), upper.AsX())
	VADDPD(upper.AsX(), total.AsX(), total.AsX())
	VPERMILPD(U8(1), total.AsX(), upper.AsX())
	VADDPD(upper.AsX(), total.AsX(), total.AsX())
	VZEROUPPER()
	Store(total.AsX(), ReturnIndex(0))
	RET()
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
