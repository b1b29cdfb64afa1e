package train

import (
	"cmp"
	"context"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/structure"
)

// rivalsPerClass keeps runoff's cost linear in the classes. A class is seldom
// confused with a neighbour further off than these.
const rivalsPerClass = 12

// solveRunoff fits a machine for each class and its nearest rivals, except
// sibling leaves, whose parent is that machine already.
func (s Fitter) solveRunoff(ctx context.Context, tree model.Shape, nodes []Machine) ([]Machine, error) {
	links, err := structure.Neighbours(ctx, s.Budget, s.X, s.Class, len(s.Classes))
	if err != nil {
		return nil, err
	}
	rivals := make([][]int32, len(links))
	for class, near := range links {
		rivals[class] = nearestClasses(near)
	}
	sides := pairSides(kernel.Sequence(len(s.Classes)), func(a, b int32) bool {
		return (slices.Contains(rivals[a], b) || slices.Contains(rivals[b], a)) && !areSiblings(tree, a, b)
	})
	s.likely, _ = s.markRows(nodes, Machine.supportRows)
	return s.solveAll(ctx, PhaseRunoff, sides)
}

func nearestClasses(links []structure.Link) (classes []int32) {
	slices.SortStableFunc(links, func(a, b structure.Link) int {
		return cmp.Compare(b.Neighbours+b.Facing, a.Neighbours+a.Facing)
	})
	for _, link := range links[:min(len(links), rivalsPerClass)] {
		classes = append(classes, link.Class)
	}
	return classes
}

func areSiblings(tree model.Shape, a, b int32) bool {
	return slices.Contains(tree, model.Split{Left: model.Leaf(a), Right: model.Leaf(b)}) ||
		slices.Contains(tree, model.Split{Left: model.Leaf(b), Right: model.Leaf(a)})
}
