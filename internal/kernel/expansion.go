package kernel

// Expansion is the function f(x) = Σ coefficients[j] K(x, vector j).
type Expansion struct {
	params       Params
	matrix       Matrix
	rows         []int32 // of matrix: the vectors
	coefficients []float64
	packed       *Panels

	sums    int             // beside f
	further [][]furtherTile // by tile
}

// furtherTile is the coefficients of one tile of the vectors in a further sum.
type furtherTile struct {
	sum          int
	coefficients []float64
}

// NewExpansion returns the expansion over the listed rows of m.
func NewExpansion(k Params, m Matrix, rows []int32, coefficients []float64) *Expansion {
	e := &Expansion{params: k, matrix: m, rows: rows, coefficients: make([]float64, Padded(len(rows)))}
	copy(e.coefficients, coefficients)
	return e
}

// Pack gives the expansion a copy of its vectors, which AddTo would otherwise
// lay out anew on every call. The values do not change.
func (e *Expansion) Pack(into *Panels) {
	e.packed = into
	e.packed.Repack(e.params, e.matrix, e.rows)
}

// Tile returns how many vectors are worked on at a time.
func (e *Expansion) Tile() int { return min(e.params.tile(e.matrix.Width), len(e.coefficients)) }

// AddSum adds a further sum of the same kernel values, given its coefficients for some of the tiles.
func (e *Expansion) AddSum(tiles map[int][]float64) {
	if e.sums++; e.further == nil {
		e.further = make([][]furtherTile, (len(e.coefficients)+e.Tile()-1)/e.Tile())
	}
	for tile, coefficients := range tiles {
		e.further[tile] = append(e.further[tile], furtherTile{e.sums, coefficients})
	}
}

// AddTo adds f(row i of rows) to sums[i], and the row's further sum n, from 1, to sums[n*len(rows)+i].
// The terms are added in float64, and in an order that does not depend on the other rows.
func (e *Expansion) AddTo(b *Batch, x Matrix, rows []int32, sums []float64) {
	b.load(x, rows)
	n, laidOut := len(e.coefficients), -1
	// Small machines would spend much of their time on padding, whose terms are 0.
	if use.halfPanels && len(rows) >= Group && len(e.rows) <= n-Lanes/2 && !e.params.takesTerms() {
		n -= Lanes / 2
	}
	for at := range e.params.blocks(b, x.Width, n, e.params.tile(x.Width)) {
		panels, offset := e.packed, at.from
		if panels == nil {
			if panels, offset = &b.panels, 0; laidOut != at.from {
				panels.Repack(e.params, e.matrix, e.rows[at.from:min(at.to, len(e.rows))])
				laidOut = at.from
			}
		}
		values := e.params.scratchValues(b, at, panels, offset)
		use.addWeightedSums(sums[at.first:at.end], values, e.coefficients[at.from:at.to])
		if e.further != nil {
			for _, t := range e.further[at.from/e.Tile()] {
				use.addWeightedSums(sums[t.sum*len(rows):][at.first:at.end], values, t.coefficients[:at.to-at.from])
			}
		}
	}
}
