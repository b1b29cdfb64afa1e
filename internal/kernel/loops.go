package kernel

// Excluded marks a row that may not be chosen by Step or Partner; 0 marks the others.
const Excluded = 1e30

// LeastCurvature stands in for a curvature that is not positive, as identical rows
// and the sigmoid kernel give.
const LeastCurvature = 1e-12

// whole checks that a routine may loop over all of values.
func whole[T float32 | float64](values []T) int {
	if len(values) == 0 || len(values)%Lanes != 0 {
		panic("kernel: length is not a positive multiple of Lanes")
	}
	return len(values)
}

// Step subtracts size × (rowI - rowJ) from scores and returns the row with the
// highest score that is not excluded.
func Step(scores, excluded, rowI, rowJ []float32, size float32) int {
	n := whole(scores)
	return use.step(scores, excluded[:n], rowI[:n], rowJ[:n], size)
}

// Partner returns the row j, not excluded, that gains most in a step with row i:
// the highest (scores[i] - scores[j])² / (K(i,i) + K(j,j) - 2K(i,j)) among those
// that score lower. It also returns the widest such difference, or 0.
func Partner(scores, excluded, rowI, diagonal []float32, i int) (j int, gap float32) {
	n := whole(scores)
	return use.partner(scores, excluded[:n], rowI[:n], diagonal[:n], scores[i], diagonal[i], LeastCurvature)
}

// FirstBelow returns the position of the first value under limit, or len(values).
func FirstBelow(values []float32, limit float32) int {
	n := len(values) / Lanes * Lanes
	if n > 0 {
		if i := use.firstBelow(values[:n], limit); i < n {
			return i
		}
	}
	return n + firstBelowGo(values[n:], limit)
}
