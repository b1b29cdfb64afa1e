package main

import (
	"math"

	"github.com/svmtree/svmtree/tools/internal/series"
)

// exp2 is the same sum as in tools/asmgen.
func (p *program) exp2() {
	p.function("exp2", "(values []float32, scale float32)", func() {
		values, scale, floor, rounder := p.base("values"), p.argument("scale"), p.constant(-80), p.constant(3<<22)
		var coefficients []vector
		for _, coefficient := range series.Exp2 {
			coefficients = append(coefficients, p.constant(coefficient))
		}
		p.loop(p.length("values"), 16, func() {
			first := p.take(4)
			p.move("VLD1", values, first, 4)
			for v := first; v < first+4; v++ {
				whole, sums := p.take(1), p.take(2)
				p.op(fmul, v, v, scale)
				p.op(fmaxnm, v, v, floor)
				p.op(fadd, whole, v, rounder)
				p.op(fsub, sums, whole, rounder)
				p.op(fsub, v, v, sums)
				p.op(shl23, whole, whole)
				sum := coefficients[0]
				for i, coefficient := range coefficients[1:] {
					next := sums + vector(i%2)
					p.op(orr, next, coefficient, coefficient)
					p.op(fmla, next, sum, v)
					sum = next
				}
				p.op(add, v, sum, whole)
			}
			p.move("VST1.P", values, first, 4)
		})
	})
}

// widened loads the next eight float32s as four vectors of float64s.
func (p *program) widened(at general) vector {
	wide := p.take(4)
	p.move("VLD1.P", at, wide+2, 2)
	for v := range vector(4) {
		p.op([]instruction{fcvtl, fcvtl2}[v%2], wide+v, wide+2+v/2)
	}
	return wide
}

func (p *program) weightedSum() {
	p.function("weightedSum", "(values []float32, weights []float64) float64", func() {
		values, weights, sums := p.base("values"), p.base("weights"), p.zeros(8)
		p.loop(p.length("values"), 16, func() {
			for half := range vector(2) {
				wide, weight := p.widened(values), p.next(weights, 4)
				for v := range vector(4) {
					p.op(fmlaD, sums+4*half+v, wide+v, weight+v)
				}
			}
		})
		for v := vector(7); v > 0; v-- {
			p.op(faddD, sums+v/2, sums+v/2, sums+v)
		}
		p.op(faddpD, sums, sums)
		p.line("FMOVD F%d, %s", sums, p.result(0))
	})
}

func (p *program) addScaled() {
	p.function("addScaled", "(sums []float64, rows *[4][]float32, scales *[4]float64)", func() {
		rows, _ := p.bases("rows", 4)
		sums, scales := p.base("sums"), p.take(4)
		p.line("VLD4R (R%d), [V%d.D2, V%d.D2, V%d.D2, V%d.D2]", p.load(p.param("scales")), scales, scales+1, scales+2, scales+3)
		p.loop(p.length("sums"), 8, func() {
			sum := p.take(4)
			p.move("VLD1", sums, sum, 4)
			for r, row := range rows {
				wide := p.widened(row)
				for v := range vector(4) {
					p.op(fmlaD, sum+v, wide+v, scales+vector(r))
				}
			}
			p.move("VST1.P", sums, sum, 4)
		})
	})
}

// argmax loops over the scores and returns the first position at which value is highest.
func (p *program) argmax(value func() vector) {
	best, where, stride, position := p.constant(float32(math.Inf(-1))), p.zeros(1), p.constant(4), p.zeros(1)
	for lane := 1; lane < 4; lane++ {
		p.line("MOVD $%#x, R0", math.Float32bits(float32(lane)))
		p.line("VMOV R0, V%d.S[%d]", position, lane)
	}
	p.loop(p.length("scores"), 4, func() {
		v := value()
		p.op(fcmgt, temporary, v, best)
		p.op(bit, where, position, temporary)
		p.op(bit, best, v, temporary)
		p.op(fadd, position, position, stride)
	})
	p.op(fmaxv, temporary, best)
	p.op(dup, temporary, temporary)
	p.op(fcmeq, temporary, temporary, best)
	p.op(bit, position, where, temporary)
	p.op(fminv, position, position)
	p.line("FCVTZSS F%d, R0", position)
	p.line("MOVD R0, %s", p.result(0))
}

func (p *program) step() {
	p.function("step", "(scores, excluded, rowI, rowJ []float32, size float32) int", func() {
		scores, excluded, rowI, rowJ, size := p.base("scores"), p.base("excluded"), p.base("rowI"), p.base("rowJ"), p.argument("size")
		p.argmax(func() vector {
			score, change := p.take(1), p.next(rowI, 1)
			p.move("VLD1", scores, score, 1)
			p.op(fsub, change, change, p.next(rowJ, 1))
			p.op(fmls, score, change, size)
			p.move("VST1.P", scores, score, 1)
			p.op(fsub, score, score, p.next(excluded, 1))
			return score
		})
	})
}

func (p *program) partner() {
	p.function("partner", "(scores, excluded, rowI, diagonal []float32, scoreI, diagonalI, leastCurvature float32) (j int, gap float32)", func() {
		scores, excluded, rowI, diagonal := p.base("scores"), p.base("excluded"), p.base("rowI"), p.base("diagonal")
		scoreI, diagonalI, least := p.argument("scoreI"), p.argument("diagonalI"), p.argument("leastCurvature")
		zero, two, gap := p.zeros(1), p.constant(2), p.zeros(1)
		p.argmax(func() vector {
			slope, curvature := p.next(scores, 1), p.next(diagonal, 1)
			p.op(fsub, slope, scoreI, slope)
			p.op(fsub, slope, slope, p.next(excluded, 1))
			p.op(fmaxnm, slope, slope, zero)
			p.op(fmaxnm, gap, gap, slope)
			p.op(fadd, curvature, curvature, diagonalI)
			p.op(fmls, curvature, two, p.next(rowI, 1))
			p.op(fmaxnm, curvature, curvature, least)
			p.op(fmul, slope, slope, slope)
			p.op(fdiv, slope, slope, curvature)
			return slope
		})
		p.op(fmaxv, gap, gap)
		p.line("FMOVS F%d, %s", gap, p.result(1))
	})
}
