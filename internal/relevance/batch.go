package relevance

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/kernel"
)

// batch is a random few rows, and the matrices of one step on them. These are
// padded with rows that are like no other and have no label.
type batch struct {
	source  kernel.Matrix
	byClass [][]int32
	quotas  []float64 // how many rows of each class a batch has on average
	random  *rand.Rand

	rows   []int32 // of source, class by class
	counts []int   // of the classes that are in rows

	weighted, padded kernel.Matrix // the rows times the weights, and with a width of whole Lanes
	panels           kernel.Panels
	group            kernel.Batch
	k                kernel.Matrix // on and right of the diagonal
	inversion        kernel.Inversion
	slope            kernel.Dense // twice the loss's derivative by A
	half, alpha      kernel.Dense // FY and A⁻¹Y, with a row for each class
}

func newBatch(x kernel.Matrix, rows, class []int32) *batch {
	b := &batch{source: x, random: rand.New(rand.NewPCG(1, 1))}
	for _, row := range rows {
		for len(b.byClass) <= int(class[row]) {
			b.byClass = append(b.byClass, nil)
		}
		b.byClass[class[row]] = append(b.byClass[class[row]], row)
	}
	b.byClass = slices.DeleteFunc(b.byClass, func(rows []int32) bool { return rows == nil })
	slices.SortStableFunc(b.byClass, func(a, b []int32) int { return len(a) - len(b) })

	size := min(len(rows), batchRows)
	b.setQuotas(size)
	side, classes := kernel.Padded(size), kernel.Padded(min(size, len(b.byClass)))
	b.weighted, b.padded = kernel.NewMatrix(size, x.Width), kernel.NewMatrix(size, kernel.Padded(x.Width))
	b.k, b.inversion, b.slope = kernel.NewMatrix(size, side), kernel.NewInversion(side), kernel.NewDense(side, side)
	b.half, b.alpha = kernel.NewDense(classes, side), kernel.NewDense(classes, side)
	return b
}

// setQuotas shares out a batch by the square roots of the classes' sizes, so
// that rare classes have a say. What a small class cannot fill goes to the larger.
func (b *batch) setQuotas(size int) {
	shares := make([]float64, len(b.byClass))
	for c, rows := range b.byClass {
		shares[c] = math.Sqrt(float64(len(rows)))
	}
	room, sharesLeft := float64(size), floats.Sum(shares)
	for c, rows := range b.byClass {
		b.quotas = append(b.quotas, min(room*shares[c]/sharesLeft, float64(len(rows))))
		room, sharesLeft = room-b.quotas[c], sharesLeft-shares[c]
	}
}

// pick chooses the next rows.
func (b *batch) pick() {
	b.rows, b.counts = b.rows[:0], b.counts[:0]
	due := b.random.Float64()
	for c, rows := range b.byClass {
		due += b.quotas[c]
		count := min(int(due)-len(b.rows), len(rows), b.weighted.Rows-len(b.rows))
		for i := range count {
			j := i + b.random.IntN(len(rows)-i)
			rows[i], rows[j] = rows[j], rows[i]
		}
		if count > 0 {
			b.rows, b.counts = append(b.rows, rows[:count]...), append(b.counts, count)
		}
	}
}

// shares estimates the mean L1 distance between two rows, and each column's share of it.
func (b *batch) shares() (shares []float64, distance float64) {
	const batches = 8
	shares = make([]float64, b.source.Width)
	for range batches {
		b.pick()
		for _, row := range b.rows {
			other := b.source.Row(int(b.rows[b.random.IntN(len(b.rows))]))
			for f, value := range b.source.Row(int(row)) {
				shares[f] += math.Abs(float64(value-other[f])) / float64(batches*len(b.rows))
			}
		}
	}
	distance = floats.Sum(shares)
	floats.Scale(1/distance, shares)
	return shares, distance
}

// draw picks rows, and computes their kernel under gamma times the weights.
func (b *batch) draw(weights []float64, gamma float64) {
	scaled := make([]float32, len(weights))
	for f, weight := range weights {
		scaled[f] = float32(gamma * weight)
	}
	b.pick()
	for i, row := range b.rows {
		out := b.weighted.Row(i)
		for f, value := range b.source.Row(int(row)) {
			out[f] = scaled[f] * value
		}
		copy(b.padded.Row(i), out)
	}
	laplace := kernel.Params{Kind: kernel.Laplace, Gamma: 1}
	b.panels.Repack(laplace, b.weighted, kernel.Sequence(b.weighted.Rows))
	for from := 0; from < len(b.rows); from += kernel.Lanes {
		laplace.Fill(&b.group, &b.panels, from, min(from+kernel.Lanes, len(b.rows)),
			func(i int) (x, out []float32) { return b.weighted.Row(i), b.k.Row(i)[from : from+kernel.Lanes] })
	}
}

// slopes returns the derivatives of the negative log likelihood by the logarithm
// of each weight, and by σ².
func (b *batch) slopes(noise float64) (byWeight []float32, byNoise float64) {
	n, side := len(b.rows), b.slope.Rows
	byWeight = make([]float32, b.padded.Width)
	b.inversion.Matrix.Clear()
	for i := range side {
		if i < n {
			copy(b.inversion.Matrix.Row(i)[i:], b.k.Row(i)[i:n])
		}
		b.inversion.Matrix.Row(i)[i] = float32(1 + noise)
	}
	if len(b.counts) < 2 || !b.inversion.Run() {
		return byWeight, 0
	}

	// With α = A⁻¹Y and c free outputs, the derivative by A is c/2 (A⁻¹ - n ααᵀ/tr Yᵀα).
	alpha, fit := b.solve()
	b.inversion.Invert(b.slope)
	b.slope.AddGram(float32(-float64(n)/fit), alpha)
	outputs := float32(len(b.counts) - 1)
	for i := range n {
		slope, terms := b.slope.Row(i), b.k.Row(i)[i+1:n]
		byNoise += float64(outputs * slope[i] / 2)
		for j, value := range slope[i+1 : n] {
			terms[j] *= -outputs * value
		}
		kernel.AddDifferences(byWeight, b.padded.Row(i), b.padded.Slice(i+1, n), terms)
	}
	return byWeight, byNoise
}

// solve returns αᵀ and tr Yᵀα for the centred labels.
func (b *batch) solve() (alpha kernel.Dense, fit float64) {
	n, side := len(b.rows), b.slope.Rows
	classes := (len(b.counts) + kernel.Group - 1) / kernel.Group * kernel.Group
	alpha, half, factor := b.alpha.View(0, classes, 0, side), b.half.View(0, classes, 0, side), b.inversion.Factor
	half.Clear()
	// Row c of half is F times the labels of class c, whose rows lie together.
	for i := range n {
		row, first := factor.Row(i)[:i+1], 0
		var all float32
		for c, count := range b.counts {
			var own float32
			for _, value := range row[min(first, i+1):min(first+count, i+1)] {
				own += value
			}
			half.Row(c)[i], all, first = own, all+own, first+count
		}
		for c, count := range b.counts {
			value := half.Row(c)[i] - all*float32(count)/float32(n)
			half.Row(c)[i], fit = value, fit+float64(value*value)
		}
	}
	alpha.Clear()
	alpha.AddProduct(1, half, factor)
	return alpha, fit
}
