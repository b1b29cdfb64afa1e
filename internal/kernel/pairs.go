package kernel

import (
	"math"
	"unsafe"
)

const (
	// mostSteps keeps each value within 16 bits, and each product of rows within 32.
	mostSteps = 32000
	// leastSquaredStep keeps the product of two steps normal.
	leastSquaredStep = 1e-24
	// pairLanes is how many features are rounded at a time.
	pairLanes = 16
	// blockPairs of a panel stay in the nearest cache while a pairGroup of rows goes past.
	// The first must be a multiple of listLanes, and the second even, so as to split no couple.
	blockPairs, pairGroup = 96, 128
)

func pairsOf(width int) int { return (width + 1) / 2 }

// pair is the steps of two adjacent features, the first in the low half.
type pair = uint32

func half(p pair, feature int) int32 { return int32(int16(p >> (feature % 2 * 16))) }

// measure is the size of a row's steps, and its squared length once rounded.
type measure struct{ step, length float32 }

// pairRounder rounds one row at a time.
type pairRounder struct {
	last     [pairLanes]float32 // of the row, padded with zeros
	pairs    []pair
	exponent int // of the last step, which most often suits the next row too
}

func (r *pairRounder) round(o *Origin, x []float32) measure {
	n := len(o.point) - pairLanes
	r.pairs = sized(r.pairs, len(o.point)/2)
	for {
		var length float32
		var inSteps int32
		if n > 0 {
			length, inSteps = use.roundPairs(r.pairs, x[:n], o.point, powerOfTwo(-r.exponent))
		}
		clear(r.last[copy(r.last[:], x[n:]):])
		lastLength, lastSteps := use.roundPairs(r.pairs[n/2:], r.last[:], o.point[n:], powerOfTwo(-r.exponent))
		length, inSteps = length+lastLength, inSteps+lastSteps
		if !(length < Excluded) { // so far off that every kernel value is 0
			clear(r.pairs)
			return measure{0, Excluded}
		}
		_, squared := math.Frexp(max(float64(length)/(mostSteps*mostSteps), leastSquaredStep))
		if exponent := (squared + 1) >> 1; exponent != r.exponent {
			r.exponent = exponent
			continue
		}
		step := powerOfTwo(r.exponent)
		return measure{step, step * step * float32(inSteps)}
	}
}

// prefetchRow asks for a row that will be rounded soon, since rows come in no order that the processor can foresee.
func prefetchRow(x []float32) {
	half := len(x) / 2
	use.prefetch(unsafe.Slice((*int32)(unsafe.Pointer(&x[0])), half), x[half:])
}

func powerOfTwo(exponent int) float32 { return math.Float32frombits(uint32(127+exponent) << 23) }

// originDistance is the definition of the squared distance between rounded rows.
func originDistance[T float32 | float64](o *Origin, x, z []T) (distance float64) {
	rounded := func(row []T) ([]pair, float64) {
		values, r := make([]float32, len(row)), new(pairRounder)
		for f, value := range row {
			values[f] = float32(value)
		}
		step := r.round(o, values).step
		return r.pairs, float64(step)
	}
	a, stepA := rounded(x)
	b, stepB := rounded(z)
	for f := range x {
		difference := stepA*float64(half(a[f/2], f)) - stepB*float64(half(b[f/2], f))
		distance += difference * difference
	}
	return distance
}

// A panel of pairs has its rows' squared lengths, their steps, and then pair after pair.
const lengthsAt, stepsAt, pairsAt = 0, Lanes, 2 * Lanes

func asPairs(panels []float32) []pair {
	return unsafe.Slice((*pair)(unsafe.Pointer(unsafe.SliceData(panels))), len(panels))
}

func (p *Panels) repackPairs(o *Origin, m Matrix, rows []int32) {
	n := pairsOf(m.Width)
	clear(p.data[len(rows)/Lanes*(pairsAt+n*Lanes):])
	var four [4]pairRounder
	for first := 0; first < len(rows); first += len(four) {
		lanes := p.data[first/Lanes*(pairsAt+n*Lanes)+first%Lanes:]
		for j := range four {
			prefetchRow(m.Row(int(rows[min(first+j+2, len(rows)-1)])))
			size := four[j].round(o, m.Row(int(rows[min(first+j, len(rows)-1)])))
			lanes[lengthsAt+j], lanes[stepsAt+j] = size.length, size.step
		}
		interleave(asPairs(lanes[pairsAt:]), Lanes, four[0].pairs[:n], four[1].pairs, four[2].pairs, four[3].pairs)
	}
}

// roundPairsGo rounds (x - origin) × scale. It returns the squared length before
// scaling, and that of the steps. Neither those nor pairs mean anything if the scale is too large.
func roundPairsGo(pairs []pair, x, origin []float32, scale float32) (length float32, inSteps int32) {
	for f, value := range x {
		offset := value - origin[f]
		rounded := int32(math.RoundToEven(float64(offset * scale)))
		pairs[f/2] = pairs[f/2]>>16 | pair(rounded)<<16
		length += offset * offset
		inSteps += rounded * rounded
	}
	return length, inSteps
}
