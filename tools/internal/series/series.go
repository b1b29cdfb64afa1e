// Package series holds the polynomials that the assembly generators share.
package series

// Exp2 is 2^r on [-½, ½], highest power first: 1 + r·q(r), with q interpolating
// at Chebyshev points. Its error is below float32's rounding.
var Exp2 = []float32{0.000154531629, 0.00133908634, 0.00961808256, 0.0555035711, 0.240226508, 0.693147188, 1}
