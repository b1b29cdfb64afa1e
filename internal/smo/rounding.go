package smo

import "math"

// harmless is the rounding error in a score that is not worth reporting: a
// twentieth of the margin band.
const harmless = 0.1

// roundingError returns how far the scores are from their float64 values, or 0
// if that is harmless. Huge coefficients or kernel values can drown the scores
// in float32's rounding, and the solver would then converge on noise.
func (s *solver) roundingError(l *level) float64 {
	const float32Precision, samples = 6e-8, 8
	var vectors []int
	var squares float64
	for t, b := range l.box {
		if b.beta != 0 {
			term := b.beta * float64(s.Kernel.Diagonal(s.Data.Row(int(l.rows[t]))))
			vectors, squares = append(vectors, t), squares+term*term
		}
	}
	if expected := float32Precision * math.Sqrt(squares); expected < harmless/10 {
		return 0
	}

	// An error that all scores share goes into the bias, so only their spread counts.
	least, most := math.Inf(1), math.Inf(-1)
	for _, t := range vectors[:min(samples, len(vectors))] {
		excess := math.Copysign(1, l.box[t].beta) - l.score[t] - l.ridge[t]*l.box[t].beta
		for _, u := range vectors {
			excess -= l.box[u].beta * s.Kernel.Exact(s.Data.Row(int(l.rows[t])), s.Data.Row(int(l.rows[u])))
		}
		least, most = min(least, excess), max(most, excess)
	}
	if most-least < harmless {
		return 0
	}
	return most - least
}
