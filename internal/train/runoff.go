package train

import (
	"cmp"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/structure"
)

// rivalsPerClass keeps runoff's cost linear in the classes. A class is seldom
// confused with a neighbour further off than these.
const rivalsPerClass = 12

// runoffSides pairs each class with its nearest rivals, except sibling leaves,
// whose parent is that machine already.
func runoffSides(tree model.Shape, links [][]structure.Link) []Sides {
	rivals := make([][]int32, len(links))
	for class, near := range links {
		rivals[class] = nearestClasses(near)
	}
	return pairSides(kernel.Sequence(len(links)), func(a, b int32) bool {
		return (slices.Contains(rivals[a], b) || slices.Contains(rivals[b], a)) && !areSiblings(tree, a, b)
	})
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
