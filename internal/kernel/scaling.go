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

// Of scales one value of a feature.
func (s *Scaling) Of(feature int, value float64) float64 {
	return (value - s.columns[centers][feature]) * s.columns[factors][feature]
}

// Range returns a feature's low and high.
func (s *Scaling) Range(feature int) (low, high float64) {
	return s.columns[lows][feature], s.columns[highs][feature]
}

// Apply scales a row into out. It returns the sum of the values' magnitudes, and
// whether all were inside their ranges, which NaN is not.
func (s *Scaling) Apply(out []float32, row []float64) (magnitude float64, inside bool) {
	const step = 8 // the float64s in the widest vector
	var outside float64
	n := len(row) / step * step
	if n > 0 {
		_ = s.columns[centers][n-1]
		magnitude, outside = use.scale(out[:n], row[:n], &s.columns)
	}
	rest, restOutside := scaleFrom(n, out, row, &s.columns)
	return magnitude + rest, outside+restOutside == 0
}
