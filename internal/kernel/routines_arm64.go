//go:build !purego

package kernel

// vectorised returns the NEON routines, which every arm64 processor runs. The
// few that take little of the time stay in Go.
func vectorised() []routines {
	r := twin
	r.name = "neon"
	r.distances1, r.distances4, r.manhattan1, r.manhattan4 = distances1NEON, distances4NEON, manhattan1NEON, manhattan4NEON
	r.dots1, r.dots4, r.steps1, r.steps4, r.round = dots1NEON, dots4NEON, steps1NEON, steps4NEON, roundNEON
	r.addTerms, r.addLines = eachTally(addTermsNEON), eachLineTally(addLinesNEON)
	r.exp2, r.weightedSum, r.addWeightedSums, r.addScaled = exp2NEON, weightedSumNEON, addWeightedSumsNEON, addScaledNEON
	r.step, r.partner, r.addProduct, r.addDifferences = stepNEON, partnerNEON, addProductNEON, addDifferencesNEON
	return []routines{r}
}

func roundNEON(words []uint64, x []float32, scale float32) {
	var last [bytesPerWord]float32
	n := len(words) - 1
	if n > 0 {
		roundWordsNEON(words[:n], x, scale)
	}
	copy(last[:], x[n*bytesPerWord:])
	roundWordsNEON(words[n:], last[:], scale)
}

func addWeightedSumsNEON(sums []float64, rows []float32, weights []float64) {
	for r := range sums {
		sums[r] += weightedSumNEON(rows[r*len(weights):][:len(weights)], weights)
	}
}
