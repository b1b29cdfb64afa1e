//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func vectorised() []routines {
	var found []routines
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512BW {
		found = append(found, routines{
			"avx512", false, true, distances1AVX512, distances4AVX512, manhattan1AVX512, manhattan4AVX512, dots1AVX512, dots4AVX512,
			steps1AVX512, steps4AVX512, roundAVX2, roundPairsAVX2, listTermsAVX2, addTermsAVX512, listLinesAVX2, addLinesAVX512,
			exp2AVX512, powerAVX512, tanhAVX512, weightedSumAVX512, addWeightedSumsAVX512, addScaledAVX512,
			stepAVX512, partnerAVX512, firstBelowAVX512, scaleAVX512, addProductAVX512, addDifferencesAVX512, bendAVX512,
			prefetchAVX2,
		})
		if r := &found[0]; !cpu.X86.HasAVX512VNNI {
			r.addTerms, r.couples = addTermsAVX2, false
		}
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		found = append(found, routines{
			"avx2", true, false, distances1AVX2, distances4AVX2, manhattan1AVX2, manhattan4AVX2, dots1AVX2, dots4AVX2,
			steps1AVX2, steps4AVX2, roundAVX2, roundPairsAVX2, listTermsAVX2, addTermsAVX2, listLinesAVX2, addLinesAVX2,
			exp2AVX2, powerAVX2, tanhAVX2, weightedSumAVX2, addWeightedSumsAVX2, addScaledAVX2,
			stepAVX2, partnerAVX2, firstBelowAVX2, scaleAVX2, addProductAVX2, addDifferencesAVX2, bendAVX2,
			prefetchAVX2,
		})
	}
	return found
}
