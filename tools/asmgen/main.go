// Command asmgen writes internal/kernel's assembly. Each routine is described
// once and generated for AVX2 and for AVX-512; its Go twin in
// internal/kernel/twin.go says what it computes.
package main

import (
	. "github.com/mmcloughlin/avo/build"
)

func main() {
	ConstraintExpr("amd64,!purego")
	for _, s := range []isa{avx2, avx512} {
		for _, rows := range []int{1, 4} {
			s.products("distances", rows, s.squaredDifferences)
			s.products("manhattan", rows, s.absoluteDifferences)
			s.products("dots", rows, s.plainProducts)
			s.steps(rows)
		}
		s.exponential()
		s.power()
		s.tanh()
		s.weightedSum()
		s.addWeightedSums()
		s.addScaled()
		s.step()
		s.partner()
		s.firstBelow()
		s.addProduct()
		s.addDifferences()
		s.addTerms()
		s.addLines()
		s.bend()
		s.scale()
	}
	avx2.prefetch()
	avx2.round()
	avx2.roundPairs()
	avx2.listTerms()
	avx2.listLines()
	Generate()
}
