package kernel

// Scaling maps each raw feature to (value - center) × factor, and has the range
// from low to high in which its values are expected.
type Scaling struct{ columns [4][]float64 }

// The columns of a Scaling.
const (
	centers = iota
	factors
	lows
	highs
)

// Add appends a feature.
func (s *Scaling) Add(center, factor, low, high float64) {
	for column, value := range []float64{centers: center, factors: factor, lows: low, highs: high} {
		s.columns[column] = append(s.columns[column], value)
	}
}

// Apply scales a row into out, from one feature on. It stops at the first value
// that is outside its range, as NaN is, and returns its position or len(row).
func (s *Scaling) Apply(out []float32, row []float64, from int) int {
	n := len(s.columns[centers])
	out, row = out[:n], row[:n]
	return scaleGo(out, row, &s.columns, use.scale(out, row, &s.columns, from))
}
