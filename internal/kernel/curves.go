package kernel

import "math"

// MaxKnots is the most knots that a curve may have.
const MaxKnots = 16

// Curves maps the first columns of a matrix, each through its own
// piecewise-linear curve, which is flat beyond its first and last knots.
type Curves struct{ columns []curve }

// curve is padded with flat pieces that start at +Inf.
type curve struct {
	knots, heights, slopes [MaxKnots]float32
	last                   float32
}

// Len returns the number of curves.
func (c *Curves) Len() int { return len(c.columns) }

// Add appends the curve through some rising knots, with its heights times weight.
func (c *Curves) Add(knots, heights []float32, weight float32) {
	added := curve{last: knots[len(knots)-1]}
	for k := copy(added.knots[:], knots); k < MaxKnots; k++ {
		added.knots[k] = float32(math.Inf(1))
	}
	added.heights[0] = heights[0] * weight
	for k := range len(knots) - 1 {
		run := knots[k+1] - knots[k]
		added.slopes[k] = (heights[k+1] - heights[k]) * weight / run
		added.heights[k+1] = added.heights[k] + float32(added.slopes[k]*run)
	}
	c.columns = append(c.columns, added)
}

// Apply replaces the values, none of which may be NaN.
func (c *Curves) Apply(m Matrix) {
	for j := range c.columns {
		column := &c.columns[j]
		for i := j; i < m.Rows*m.Width; i += m.Width {
			m.Data[i] = column.at(m.Data[i])
		}
	}
}

func (c *curve) at(x float32) float32 {
	x = min(max(x, c.knots[0]), c.last)
	k := 8 * oneIf(x >= c.knots[8])
	k += 4 * oneIf(x >= c.knots[(k+4)%MaxKnots])
	k += 2 * oneIf(x >= c.knots[(k+2)%MaxKnots])
	k += oneIf(x >= c.knots[(k+1)%MaxKnots])
	k %= MaxKnots
	return c.heights[k] + float32(c.slopes[k]*(x-c.knots[k]))
}

// oneIf compiles to no branch.
func oneIf(condition bool) uint {
	if condition {
		return 1
	}
	return 0
}
