package kernel

import "math"

// twin is the routines in plain Go: their definition, and what runs where there
// is no assembly.
var twin = routines{
	"go", true, false, eachRow(1, distancesGo), eachRow(Group, distancesGo), eachRow(1, manhattanGo), eachRow(Group, manhattanGo),
	eachRow(1, dotsGo), eachRow(Group, dotsGo), stepsGo(1), stepsGo(Group), roundGo,
	roundPairsGo, listTermsGo, eachTally(addTermsGo), listLinesGo, eachLineTally(addLinesGo),
	exp2Go, powerGo, tanhGo, weightedSumGo, addWeightedSumsGo, addScaledGo,
	stepGo, partnerGo, firstBelowGo, scaleGo, addProductGo, addDifferencesGo, bendGo,
	func([]int32, []float32) {}, // Go cannot prefetch
}

// eachRow applies a routine for four lanes, whose sums stay in registers, to
// every lane of the panels.
func eachRow(rows int, fourLanes func(x, lanes []float32) (a, b, c, d float32)) products {
	return func(x *[Group][]float32, panels []float32, out *[Group][]float32) {
		for j := 0; j < len(out[0]); j += 4 {
			lanes := panels[j/strip*strip*len(x[0])+j%strip:]
			for r := range rows {
				sums := (*[4]float32)(out[r][j:])
				sums[0], sums[1], sums[2], sums[3] = fourLanes(x[r], lanes)
			}
		}
	}
}

func distancesGo(x, lanes []float32) (a, b, c, d float32) {
	for f, value := range x {
		z := (*[4]float32)(lanes[f*strip:])
		a += (value - z[0]) * (value - z[0])
		b += (value - z[1]) * (value - z[1])
		c += (value - z[2]) * (value - z[2])
		d += (value - z[3]) * (value - z[3])
	}
	return a, b, c, d
}

func manhattanGo(x, lanes []float32) (a, b, c, d float32) {
	for f, value := range x {
		z := (*[4]float32)(lanes[f*strip:])
		a += abs(value - z[0])
		b += abs(value - z[1])
		c += abs(value - z[2])
		d += abs(value - z[3])
	}
	return a, b, c, d
}

func abs(v float32) float32 { return float32(math.Abs(float64(v))) }

func dotsGo(x, lanes []float32) (a, b, c, d float32) {
	for f, value := range x {
		z := (*[4]float32)(lanes[f*strip:])
		a += value * z[0]
		b += value * z[1]
		c += value * z[2]
		d += value * z[3]
	}
	return a, b, c, d
}

// exp2Go floors the exponent so that no denormal arises downstream.
func exp2Go(values []float32, scale float32) {
	for i, v := range values {
		values[i] = float32(math.Exp(math.Ln2 * float64(max(scale*v, -80))))
	}
}

// powerGo needs degree ≥ 1.
func powerGo(values []float32, scale, shift float32, degree int) {
	for i, v := range values {
		values[i] = 1
		for range degree {
			values[i] *= scale*v + shift
		}
	}
}

func tanhGo(values []float32, scale, shift float32) {
	for i, v := range values {
		values[i] = float32(math.Tanh(float64(scale*v + shift)))
	}
}

func weightedSumGo(values []float32, weights []float64) (sum float64) {
	for i, v := range values {
		sum += float64(v) * weights[i]
	}
	return sum
}

// addWeightedSumsGo takes one row for each of sums, laid end to end.
func addWeightedSumsGo(sums []float64, rows []float32, weights []float64) {
	for r := range sums {
		sums[r] += weightedSumGo(rows[r*len(weights):][:len(weights)], weights)
	}
}

// addScaledGo adds the rows one after another, so their grouping cannot matter.
func addScaledGo(sums []float64, rows *[Group][]float32, scales *[Group]float64) {
	for r, row := range rows {
		for i := range sums {
			sums[i] += scales[r] * float64(row[i])
		}
	}
}

func stepGo(scores, excluded, rowI, rowJ []float32, size float32) (i int) {
	best := float32(math.Inf(-1))
	for t := range scores {
		scores[t] -= size * (rowI[t] - rowJ[t])
		if score := scores[t] - excluded[t]; score > best {
			i, best = t, score
		}
	}
	return i
}

func partnerGo(scores, excluded, rowI, diagonal []float32, scoreI, diagonalI, leastCurvature float32) (j int, gap float32) {
	var best float32
	for t := range scores {
		if slope := scoreI - scores[t] - excluded[t]; slope > 0 {
			gap = max(gap, slope)
			if gain := slope * slope / max(diagonalI+diagonal[t]-2*rowI[t], leastCurvature); gain > best {
				j, best = t, gain
			}
		}
	}
	return j, gap
}

func firstBelowGo(values []float32, limit float32) int {
	for i, v := range values {
		if v < limit {
			return i
		}
	}
	return len(values)
}

// scaleGo is Scaling.Apply. The assembly may stop a few values sooner.
func scaleGo(out []float32, row []float64, columns *[4][]float64, from int) int {
	for ; from < len(row); from++ {
		v := row[from]
		if inside := v >= columns[lows][from] && v <= columns[highs][from]; !inside {
			break
		}
		out[from] = float32((v - columns[centers][from]) * columns[factors][from])
	}
	return from
}

// addProductGo adds scale × a b to a Group of rows of c. The arguments named
// after rows and columns say how far apart those lie.
func addProductGo(c, a, b []float32, cRow, aRow, aColumn, bRow, depth, columns int, scale float32) {
	for r := range Group {
		for j := 0; j < columns; j += 4 {
			var p, q, s, t float32
			for k := range depth {
				value, z := a[r*aRow+k*aColumn], (*[4]float32)(b[k*bRow+j:])
				p, q, s, t = p+value*z[0], q+value*z[1], s+value*z[2], t+value*z[3]
			}
			out := (*[4]float32)(c[r*cRow+j:])
			out[0], out[1], out[2], out[3] = out[0]+scale*p, out[1]+scale*q, out[2]+scale*s, out[3]+scale*t
		}
	}
}

// addDifferencesGo takes one row for each of weights, laid end to end.
func addDifferencesGo(sums, x, rows, weights []float32) {
	for j, weight := range weights {
		for f, z := range rows[j*len(sums):][:len(sums)] {
			sums[f] += weight * abs(x[f]-z)
		}
	}
}
