package routing

import (
	"math"
	"slices"
	"testing"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
)

func TestABlendGivesThePushesOfEachTypicalRowInTurn(t *testing.T) {
	forEachSample(t, func(t *testing.T, s sample) {
		s.coarse = false
		m, x, typical := s.model(model.Tree, 0.5), s.matrix(1), s.matrix(4)
		for k, blended := range map[kernel.Params]bool{
			{Kind: kernel.RBF, Gamma: 0.1}:                                     true,
			{Kind: kernel.Laplace, Gamma: 0.3}:                                 true,
			{Kind: kernel.Laplace, Gamma: 0.3, Grid: &kernel.Grid{Step: 0.01}}: true,
			{Kind: kernel.Laplace, Gamma: 1e9}:                                 false,
			{Kind: kernel.Sigmoid, Gamma: 0.1}:                                 false,
		} {
			m.Kernel = k
			e, b := &Explainer{model: m, last: path{class: -1}}, new(lazyBlend)
			for columns := range slices.Chunk(kernel.Sequence(x.Width), 2) {
				e.features = append(e.features, encodedFeature{columns[0], columns})
			}
			got, want := e.typicalPushes(x, 0, typical, b, 1), e.Pushes(x, 0, typical, 1)
			near := func(a, b Push) bool { return a.Feature == b.Feature && math.Abs(a.Size-b.Size) < 1e-4 }
			if (b.blend != nil) != blended || !slices.EqualFunc(got, want, near) {
				t.Errorf("%+v gives %v (blended: %v), want %v", k, got, b.blend != nil, want)
			}
		}
	})
}
