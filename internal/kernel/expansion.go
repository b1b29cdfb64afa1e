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
	e.packed.Repack(e.params, e.matrix, e.rows)
}

// AddTo adds f(row i of rows) to sums[i]. The terms are added in float64, and in
// an order that does not depend on the other rows.
func (e *Expansion) AddTo(b *Batch, x Matrix, rows []int32, sums []float64) {
	for from := 0; from < len(e.rows); from += e.params.Tile(x.Width) {
		to := min(from+e.params.Tile(x.Width), len(e.coefficients))
		panels, offset := e.packed, from
		if panels == nil {
			panels, offset = &b.panels, 0
			panels.Repack(e.params, e.matrix, e.rows[from:min(to, len(e.rows))])
		}
		for first := 0; first < len(rows); first += Group {
			b.load(x, rows[first:], to-from)
			e.params.scratchValues(b, panels, offset)
			use.addWeightedSums(sums[first:first+b.size], b.scratch[:b.size*(to-from)], e.coefficients[from:to])
		}
	}
}
