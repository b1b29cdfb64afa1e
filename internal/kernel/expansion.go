package kernel

// Expansion is the function f(x) = Σ coefficients[j] K(x, vector j).
type Expansion struct {
	params       Params
	matrix       Matrix
	rows         []int32 // of matrix: the vectors
	coefficients []float64
	packed       *Panels
}

// NewExpansion returns the expansion over the listed rows of m.
func NewExpansion(k Params, m Matrix, rows []int32, coefficients []float64) *Expansion {
	e := &Expansion{params: k, matrix: m, rows: rows, coefficients: make([]float64, Padded(len(rows)))}
	copy(e.coefficients, coefficients)
	return e
}

// Pack gives the expansion a copy of its vectors, which AddTo would otherwise
// lay out anew on every call. The values do not change.
func (e *Expansion) Pack() {
	e.packed = new(Panels)
	e.packed.Repack(e.matrix, e.rows)
}

// AddTo adds f(row i of rows) to sums[i]. The terms are added in float64, and in
// an order that does not depend on the other rows.
func (e *Expansion) AddTo(b *Batch, x Matrix, rows []int32, sums []float64) {
	for from := 0; from < len(e.rows); from += Tile(x.Width) {
		to := min(from+Tile(x.Width), len(e.coefficients))
		panels, offset := e.packed, from
		if panels == nil {
			panels, offset = &b.panels, 0
			panels.Repack(e.matrix, e.rows[from:min(to, len(e.rows))])
		}
		for first := 0; first < len(rows); first += Group {
			b.load(x, rows[first:], to-from)
			e.params.scratchValues(b, panels, offset)
			for r, values := range b.out[:b.size] {
				sums[first+r] += use.weightedSum(values, e.coefficients[from:to])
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

// GatheredDot returns Σ weights[i] × values[positions[i]] in float64.
func GatheredDot(values []float32, positions []int32, weights []float64) float64 {
	var a, b, c, d float64 // four sums, so that the additions overlap
	weights = weights[:len(positions)]
	i := 0
	for ; i+4 <= len(positions); i += 4 {
		p, w := (*[4]int32)(positions[i:]), (*[4]float64)(weights[i:])
		a += w[0] * float64(values[p[0]])
		b += w[1] * float64(values[p[1]])
		c += w[2] * float64(values[p[2]])
		d += w[3] * float64(values[p[3]])
	}
	for ; i < len(positions); i++ {
		a += weights[i] * float64(values[positions[i]])
	}
	return a + b + c + d
}
