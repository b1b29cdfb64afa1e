package kernel

import "math"

// Square is the side of the squares that dense algebra works in.
const Square = 32

// Dense is a matrix for linear algebra, or a view of part of one. Its rows are a
// multiple of Group and its columns of Square, unless it is only summed over.
type Dense struct {
	Rows, Columns int
	stride        int
	data          []float32
}

// NewDense returns a matrix of zeros.
func NewDense(rows, columns int) Dense {
	// The gap keeps the values of a column out of each other's place in the cache.
	stride := columns + strip
	return Dense{rows, columns, stride, make([]float32, rows*stride)}
}

// Row returns row i, which shares the matrix's memory.
func (d Dense) Row(i int) []float32 { return d.data[i*d.stride:][:d.Columns:d.Columns] }

// View returns the rows from top up to bottom and the columns from left up to right.
func (d Dense) View(top, bottom, left, right int) Dense {
	return Dense{bottom - top, right - left, d.stride, d.data[min(top*d.stride+left, len(d.data)):]}
}

// Clear sets every value to zero.
func (d Dense) Clear() {
	for i := range d.Rows {
		clear(d.Row(i))
	}
}

// AddProduct adds scale × a b to d.
func (d Dense) AddProduct(scale float32, a, b Dense) { d.addProduct(scale, a.data, a.stride, 1, b) }

// AddTransposedProduct adds scale × aᵀb to d.
func (d Dense) AddTransposedProduct(scale float32, a, b Dense) {
	d.addProduct(scale, a.data, 1, a.stride, b)
}

func (d Dense) addProduct(scale float32, a []float32, aRow, aColumn int, b Dense) {
	if d.Rows%Group != 0 || d.Columns%Square != 0 || b.Columns != d.Columns {
		panic("kernel: the shapes of a product do not fit")
	}
	// A part of b this large stays in the second cache while d's rows go past.
	const mostDepth, mostColumns = 128, 256
	for left := 0; left < d.Columns; left += mostColumns {
		columns := min(mostColumns, d.Columns-left)
		for top := 0; top < b.Rows; top += mostDepth {
			depth := min(mostDepth, b.Rows-top)
			part := b.data[top*b.stride+left:][:(depth-1)*b.stride+columns]
			for i := 0; i < d.Rows; i += Group {
				use.addProduct(d.data[i*d.stride+left:][:(Group-1)*d.stride+columns],
					a[i*aRow+top*aColumn:][:(Group-1)*aRow+(depth-1)*aColumn+1], part,
					d.stride, aRow, aColumn, b.stride, depth, columns, scale)
			}
		}
	}
}

// AddGram adds scale × aᵀa to d, but only to the squares on and above its diagonal.
func (d Dense) AddGram(scale float32, a Dense) {
	for i := 0; i < d.Rows; i += Square {
		d.View(i, i+Square, i, d.Columns).AddTransposedProduct(scale, a.View(0, a.Rows, i, i+Square), a.View(0, a.Rows, i, d.Columns))
	}
}

// Inversion inverts symmetric positive definite matrices of one size.
type Inversion struct {
	// Matrix is for the caller to fill on and above the diagonal. Run spoils it.
	Matrix Dense
	// Factor is what Run finds: the lower triangular F with FᵀF = Matrix⁻¹. Its
	// leading rows and columns are the factor of those of Matrix.
	Factor Dense
	both   Dense
}

// NewInversion takes a multiple of Square.
func NewInversion(n int) Inversion {
	both := NewDense(n, 2*n)
	return Inversion{both.View(0, n, 0, n), both.View(0, n, n, 2*n), both}
}

// Run reports whether the matrix was positive definite in float32. It is the
// blocked, left-looking Cholesky factorisation UᵀU (Golub and Van Loan, "Matrix
// Computations", section 4.2), whose row operations take [Matrix I] to [U U⁻ᵀ].
func (v Inversion) Run() bool {
	n := v.both.Rows
	v.Factor.Clear()
	for top := 0; top < n; top += Square {
		for from := 0; from < top; from += 2 * Square {
			v.eliminate(top, top+Square, from, min(from+2*Square, top))
		}
		for group := top; group < top+Square; group += Group {
			v.eliminate(group, group+Group, top, group)
			if !v.finish(group) {
				return false
			}
		}
	}
	return true
}

// eliminate takes the finished rows from up to to out of the rows from top up to bottom.
func (v Inversion) eliminate(top, bottom, from, to int) {
	left, right := top/Square*Square, v.both.Rows+(to+Square-1)/Square*Square
	v.both.View(top, bottom, left, right).AddTransposedProduct(-1, v.both.View(from, to, top, bottom), v.both.View(from, to, left, right))
}

// finish factors the Group of rows from top on, which only each other still affect.
func (v Inversion) finish(top int) bool {
	width := v.both.Rows + Group
	var rows [Group][]float32
	var u [Group][Group]float32 // the diagonal square of U, with reciprocals on its diagonal
	for i := range Group {
		v.Factor.Row(top + i)[top+i] = 1
		rows[i] = v.both.Row(top + i)[top:][:width]
		for j := i; j < Group; j++ {
			value := rows[i][j]
			for k := range i {
				value -= u[k][i] * u[k][j]
			}
			switch {
			case j > i:
				u[i][j] = value * u[i][i]
			case value > 0 && value <= math.MaxFloat32:
				u[i][i] = float32(1 / math.Sqrt(float64(value)))
			default:
				return false
			}
		}
	}
	a, b, c, d := rows[0][:width], rows[1][:width], rows[2][:width], rows[3][:width]
	for j := range width {
		p := a[j] * u[0][0]
		q := (b[j] - u[0][1]*p) * u[1][1]
		r := (c[j] - u[0][2]*p - u[1][2]*q) * u[2][2]
		a[j], b[j], c[j], d[j] = p, q, r, (d[j]-u[0][3]*p-u[1][3]*q-u[2][3]*r)*u[3][3]
	}
	return true
}

// Invert sets out, in the squares on and above its diagonal, to the inverse that Run factored.
func (v Inversion) Invert(out Dense) {
	out.Clear()
	for top := 0; top < out.Rows; top += 2 * Square {
		bottom := min(top+2*Square, out.Rows)
		out.View(0, bottom, 0, bottom).AddGram(1, v.Factor.View(top, bottom, 0, bottom))
	}
}

// AddDifferences adds Σ weights[j] × |x - row j of m| to sums, column by column.
// The width of m is a multiple of Lanes.
func AddDifferences(sums, x []float32, m Matrix, weights []float32) {
	if len(weights) > 0 {
		n := whole(sums[:m.Width])
		use.addDifferences(sums[:n], x[:n], m.Data[:len(weights)*n], weights)
	}
}
