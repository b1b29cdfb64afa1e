package kernel

// Expansion is the function f(x) = Σ coefficients[j] K(x, vector j).
type Expansion struct {
	params       Params
	vectors      Panels
	coefficients []float64
}

// NewExpansion returns the expansion over the listed rows of m.
func NewExpansion(k Params, m Matrix, rows []int32, coefficients []float64) *Expansion {
	e := &Expansion{params: k, coefficients: make([]float64, Padded(len(rows)))}
	e.vectors.Repack(m, rows)
	copy(e.coefficients, coefficients)
	return e
}

// Len returns the number of vectors.
func (e *Expansion) Len() int { return e.vectors.Len() }

// AddTo adds f(row i of rows) to sums[i]. The terms are added in float64, and in
// an order that does not depend on the other rows.
func (e *Expansion) AddTo(b *Batch, x Matrix, rows []int32, sums []float64) {
	stride, tile := e.vectors.Stride(), e.vectors.Tile()
	for from := 0; from < stride; from += tile {
		coefficients := e.coefficients[from:min(from+tile, stride)]
		for first := 0; first < len(rows); first += Group {
			b.load(x, rows[first:], len(coefficients))
			e.params.scratchValues(b, &e.vectors, from)
			for r, values := range b.out[:b.size] {
				sums[first+r] += use.weightedSum(values, coefficients)
			}
		}
	}
}

// Dot returns weights·x in float64.
func Dot(x []float32, weights []float64) (sum float64) {
	weights = weights[:len(x)]
	n := len(x) / Lanes * Lanes
	if n > 0 {
		sum = use.weightedSum(x[:n], weights[:n])
	}
	return sum + weightedSumGo(x[n:], weights[n:])
}
