package kernel

import "slices"

// Dot returns weights·x in float64.
func Dot(x []float32, weights []float64) (sum float64) {
	weights = weights[:len(x)]
	n := len(x) / Lanes * Lanes
	if n > 0 {
		sum = use.weightedSum(x[:n], weights[:n])
	}
	return sum + weightedSumGo(x[n:], weights[n:])
}

// MostPadding bounds the weights that a Combination stores for each given one.
const MostPadding = 6

// Combination is Σ weights[i] × values[positions[i]], in float64. Where the
// positions lie close together, as the support vectors of a class do, it is
// quicker to fill the gaps with zeros and run through them.
type Combination struct {
	runs      []run
	positions []int32 // when there are no runs
	weights   []float64
}

// run is the weights of the values from one position on.
type run struct {
	from    int
	weights []float64
}

// NewCombination keeps its arguments.
func NewCombination(positions []int32, weights []float64) Combination {
	panels := make([]int32, len(positions))
	for i, position := range positions {
		panels[i] = position / Lanes
	}
	slices.Sort(panels)
	panels = slices.Compact(panels)
	if len(panels)*Lanes > MostPadding*len(positions) {
		return Combination{positions: positions, weights: weights}
	}

	padded := make([]float64, len(panels)*Lanes)
	for i, position := range positions {
		panel, _ := slices.BinarySearch(panels, position/Lanes)
		padded[panel*Lanes+int(position%Lanes)] += weights[i]
	}
	var c Combination
	for first, i := 0, 1; i <= len(panels); i++ {
		if i == len(panels) || panels[i] != panels[i-1]+1 {
			c.runs = append(c.runs, run{int(panels[first]) * Lanes, padded[first*Lanes : i*Lanes]})
			first = i
		}
	}
	return c
}

// Of returns the sum for values whose length is padded.
func (c *Combination) Of(values []float32) (sum float64) {
	for _, r := range c.runs {
		sum += use.weightedSum(values[r.from:][:len(r.weights)], r.weights)
	}
	for i, position := range c.positions {
		sum += c.weights[i] * float64(values[position])
	}
	return sum
}
