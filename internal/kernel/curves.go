package kernel

// MaxKnots is the most knots that a curve may have.
const MaxKnots = 16

// curveLanes is the number of curves that are applied together.
const curveLanes = 8

// Curves maps the first columns of a matrix, each through its own
// piecewise-linear curve, which is flat beyond its first and last knots.
type Curves struct {
	blocks []curveBlock
	count  int
}

// curveBlock holds the curves of adjacent columns. Each repeats its last knot,
// with a slope of 0.
type curveBlock struct {
	points curvePoints
	pieces int // of the longest curve, and at least 1
}

// curvePoints has a curve in each lane whose entry of inUse is negative. It has them twice, for two ways of reading.
type curvePoints = struct {
	byKnot [inUse + 1][curveLanes]float32
	byLane [curveLanes][inUse]float32
}

// Where the parts of curvePoints start.
const (
	knotsAt   = 0
	slopesAt  = MaxKnots
	heightsAt = 2 * MaxKnots
	inUse     = 3 * MaxKnots
)

// Add appends the curve through some rising knots, with its heights times weight.
func (c *Curves) Add(knots, heights []float32, weight float32) {
	lane := c.count % curveLanes
	if c.count++; lane == 0 {
		c.blocks = append(c.blocks, curveBlock{pieces: 1})
	}
	block, last := &c.blocks[len(c.blocks)-1], len(knots)-1
	block.pieces = max(block.pieces, last)
	p, height := &block.points.byKnot, heights[0]*weight
	p[inUse][lane] = -1
	for k := range MaxKnots {
		p[knotsAt+k][lane], p[heightsAt+k][lane] = knots[min(k, last)], height
		if k < last {
			run := knots[k+1] - knots[k]
			p[slopesAt+k][lane] = (heights[k+1] - heights[k]) * weight / run
			height += float32(p[slopesAt+k][lane] * run) // as the assembly sums it
		}
	}
	for entry := range inUse {
		block.points.byLane[lane][entry] = p[entry][lane]
	}
}

// Apply replaces the values, which must be finite.
func (c *Curves) Apply(m Matrix) {
	if c.count == 0 || m.Rows == 0 {
		return
	}
	end := m.Rows * m.Width
	for b := range c.blocks {
		block := &c.blocks[b]
		use.bend(m.Data[b*curveLanes:end], m.Width, &block.points, block.pieces)
	}
}

// bendGo maps the values that start each stride through the curves in use. It
// searches for the piece that a value is on, where AVX2 adds up how far
// the value has risen on each of half the pieces, to the same bits.
func bendGo(values []float32, stride int, points *curvePoints, _ int) {
	for lane := 0; lane < curveLanes && points.byKnot[inUse][lane] < 0; lane++ {
		p := &points.byLane[lane]
		for i := lane; i < len(values); i += stride {
			x := max(values[i], p[knotsAt])
			k := 8 * oneIf(x >= p[knotsAt+8])
			k += 4 * oneIf(x >= p[knotsAt+k+4])
			k += 2 * oneIf(x >= p[knotsAt+k+2])
			k += oneIf(x >= p[knotsAt+k+1])
			values[i] = p[heightsAt+k] + float32(p[slopesAt+k]*(x-p[knotsAt+k]))
		}
	}
}

// oneIf compiles to no branch.
func oneIf(condition bool) uint {
	if condition {
		return 1
	}
	return 0
}
