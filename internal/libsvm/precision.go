package libsvm

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/routing"
)

// mostError is how far float32 may move a decision value, in margins. About
// half that share of rows lies near enough to a boundary to cross it.
const mostError = 1e-4

// float32WillDo classifies rows among the support vectors, and compares each
// decision value with its float64. The model's own centres may be gone, if it is linear.
func float32WillDo(m *model.Model, vectors []float64) bool {
	const mostProbes, leastProbes, mostWork = 128, 4, 1 << 26
	width := m.Centres.Width
	if len(vectors) == 0 {
		return true
	}
	probes := min(max(mostWork/(len(vectors)+32*len(m.Pairs)), leastProbes), mostProbes)
	classifier, random := routing.New(m), rand.New(rand.NewPCG(1, 1))
	rounded, values := kernel.NewMatrix(1, width), make([]float64, m.Centres.Rows)
	worst, size := make([]float64, len(m.Pairs)), make([]float64, len(m.Pairs))
	for range probes {
		x := probe(m.Kernel, vectors, width, random)
		for f, value := range x {
			rounded.Data[f] = float32(value)
		}
		result, err := classifier.ClassifyScaled(context.Background(), rounded, routing.Options{Trace: true})
		if err != nil {
			return false // float32 overflows
		}
		model.KernelValues(m.Kernel, x, vectors, values)
		for i, step := range result.Trace[0] {
			exact := m.Pairs[i].Decision(x, values)
			worst[i], size[i] = max(worst[i], math.Abs(step.Decision-exact)), max(size[i], math.Abs(exact))
		}
	}
	for i := range worst {
		// Under a small C, no row reaches the margin.
		if worst[i] > mostError*min(size[i], 1) {
			return false
		}
	}
	return true
}

// probe returns a row on the way from one support vector to another, within the kernel's reach.
func probe(k kernel.Params, vectors []float64, width int, random *rand.Rand) []float64 {
	pick := func() []float64 { return vectors[width*random.IntN(len(vectors)/width):][:width] }
	from, to, share := pick(), pick(), 0.5
	if k.Kind == kernel.RBF {
		share = min(share, 1/(math.Sqrt(k.Gamma)*floats.Distance(from, to, 2)))
	}
	x := floats.SubTo(make([]float64, width), to, from)
	return floats.AddScaledTo(x, from, share*random.Float64(), x)
}
