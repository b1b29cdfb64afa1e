// Package relevance owns the learning of feature weights.
//
// It treats the one-hot labels Y as Gaussian processes with the covariance
//
//	A = K + σ²I,  K(x, z) = exp(-Σ w[f] |x[f] - z[f]|),
//
// times a scale that has a closed form, and climbs their marginal likelihood on
// small random batches. That is automatic relevance determination (Rasmussen and
// Williams, "Gaussian Processes for Machine Learning", 2006, section 5.4).
package relevance

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/kernel"
)

const (
	batchRows = 256
	steps     = 50
	// leastNoise keeps A invertible in float32 when rows repeat.
	leastNoise = 0.01
)

// Learn returns a factor for each column of x, from the listed rows. Row i of x
// is of class[i], and column f encodes the table's column sources[f]. A column
// that is better left out gets 0. The factors suit the Laplace and the RBF
// kernel, and leave the mean L1 distance between rows about as it was.
func Learn(ctx context.Context, x kernel.Matrix, rows, class, sources []int32) ([]float32, error) {
	b := newBatch(x, rows, class)
	shares, distance := b.shares()
	if distance == 0 {
		return slices.Repeat([]float32{1}, x.Width), nil
	}
	// A weight's logarithm is the sum of three: its column's, its source's, and one
	// for all. The first two have a unit normal prior, of which a batch bears its part.
	ofColumn, ofSource := make([]parameter, x.Width), make([]parameter, slices.Max(sources)+1)
	ofAll, noise := parameter{value: -math.Log(distance)}, parameter{value: -1}
	prior := float64(b.weighted.Rows) / float64(len(rows))
	weights := slices.Repeat([]float64{1}, x.Width)
	for step := range steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		b.draw(weights, math.Exp(ofAll.value))
		slopes, noiseSlope := b.slopes(leastNoise + math.Exp(noise.value))
		for f, source := range sources {
			for _, p := range []*parameter{&ofColumn[f], &ofSource[source], &ofAll} {
				p.slope += float64(slopes[f])
			}
		}
		noise.slope = noiseSlope * math.Exp(noise.value)
		noise.descend(step, 0)
		ofAll.descend(step, 0)
		for s := range ofSource {
			ofSource[s].descend(step, prior)
		}
		for f, source := range sources {
			ofColumn[f].descend(step, prior)
			weights[f] = math.Exp(ofColumn[f].value + ofSource[source].value)
		}
	}
	return factors(weights, shares, sources), nil
}

// factors turns weights, which started at 1, into what a machine on all rows does
// best with. shares says how much of the unweighted distance each column makes.
func factors(weights, shares []float64, sources []int32) []float32 {
	mean, bySource := floats.Dot(weights, shares), make([]float64, slices.Max(sources)+1)
	tempered := make([]float64, len(weights))
	for f, weight := range weights {
		bySource[sources[f]] += weight
		// A batch is too small to see weak columns, so it overrates strong ones. Those
		// grow only with their square root.
		const negligible, strong = 0.03, 4
		if weight >= negligible*mean {
			tempered[f] = weight / math.Sqrt(weight+strong*mean)
		}
	}
	// For the same reason, sources that fell far behind go only when they are so
	// many that together they blur the distance.
	const fallen, farBehind, blurring = 0.5, 0.2, 0.08
	pruned := slices.Clone(tempered)
	for f, source := range sources {
		if bySource[source] < min(fallen, farBehind*mean) {
			pruned[f] = 0
		}
	}
	if floats.Dot(pruned, shares) < (1-blurring)*floats.Dot(tempered, shares) {
		tempered = pruned
	}
	result, distance := make([]float32, len(weights)), floats.Dot(tempered, shares)
	for f := range result {
		result[f] = float32(tempered[f] / distance)
	}
	return result
}

// parameter is a number that Adam (Kingma and Ba, 2015) moves, at a falling rate.
type parameter struct{ value, slope, meanSlope, meanSquare float64 }

// descend uses up the slope, with a pull towards 0.
func (p *parameter) descend(step int, prior float64) {
	slope, rate := p.slope+prior*p.value, 0.3-0.24*float64(step)/steps
	p.meanSlope += (slope - p.meanSlope) / 5
	p.meanSquare += (slope*slope - p.meanSquare) / float64(min(step+1, 10))
	p.value -= rate * p.meanSlope / (math.Sqrt(p.meanSquare) + 1e-8)
	p.slope = 0
}
