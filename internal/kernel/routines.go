package kernel

//go:generate go run -C ../../tools ./asmgen -pkg kernel -out ../internal/kernel/simd_amd64.s -stubs ../internal/kernel/simd_amd64.go
//go:generate go run -C ../../tools ./neongen ../internal/kernel/simd_arm64

// Lanes is the number of rows in a panel. The routines loop over slices of
// kernel values whose length is a positive multiple of it.
const Lanes = 64

// Group is the number of rows that are computed together at full speed.
const Group = 4

// Padded rounds n up to a multiple of Lanes.
func Padded(n int) int { return (n + Lanes - 1) / Lanes * Lanes }

// products fills out[r] from x[r], for one row or for a Group.
type products func(x *[Group][]float32, panels []float32, out *[Group][]float32)

// routines is one implementation of the hot loops; twin.go documents them. The
// assembly checks no lengths, so its callers slice each argument first.
type routines struct {
	name string
	// halfPanels is set if the routines behind an Expansion, for a Group of rows, also take half of Lanes.
	halfPanels bool
	// couples is set if addTerms is quicker on tallies with a partner.
	couples                bool
	distances1, distances4 products
	manhattan1, manhattan4 products
	dots1, dots4           products
	steps1, steps4         func(x, panels []uint64, words int, out *[Group][]float32)
	round                  func(words []uint64, x []float32, scale float32)
	roundPairs             func(pairs []pair, x, origin []float32, scale float32) (length float32, inSteps int32)
	listTerms              func(pairs []pair, places []uint32, row, partner []pair, at uint32) int
	addTerms               termAdder
	listLines              func(lines []uint32, x, common, rare []float32) (count int, strays bool)
	addLines               lineAdder
	exp2                   func(values []float32, scale float32)
	power                  func(values []float32, scale, shift float32, degree int)
	tanh                   func(values []float32, scale, shift float32)
	weightedSum            func(values []float32, weights []float64) float64
	addWeightedSums        func(sums []float64, rows []float32, weights []float64)
	addScaled              func(sums []float64, rows *[Group][]float32, scales *[Group]float64)
	step                   func(scores, excluded, rowI, rowJ []float32, size float32) int
	partner                func(scores, excluded, rowI, diagonal []float32, scoreI, diagonalI, leastCurvature float32) (int, float32)
	firstBelow             func(values []float32, limit float32) int
	scale                  func(out []float32, row []float64, columns *[4][]float64, from int) int
	addProduct             func(c, a, b []float32, cRow, aRow, aColumn, bRow, depth, columns int, scale float32)
	addDifferences         func(sums, x, rows, weights []float32)
	bend                   func(values []float32, stride int, points *curvePoints, pieces int)
	prefetch               func(columns []int32, values []float32)
}

// available lists what this processor can run, fastest first.
var available = append(vectorised(), twin)

var use = available[0]

// Implementation names the routines in use: "avx512", "avx2", "neon" or "go".
func Implementation() string { return use.name }
