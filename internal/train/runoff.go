package train

import (
	"context"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/structure"
)

// solveRunoff fits a machine for each pair of classes that are neighbours,
// except sibling leaves, whose parent is that machine already.
func (s solver) solveRunoff(ctx context.Context, tree model.Shape, nodes []fitted) ([]fitted, error) {
	links, err := structure.Neighbours(ctx, s.x, s.class, len(s.classes))
	if err != nil {
		return nil, err
	}
	contests := pairContests(kernel.Sequence(len(s.classes)), func(a, b int32) bool {
		near := slices.ContainsFunc(links[a], func(link structure.Link) bool { return link.Class == b })
		return near && !areSiblings(tree, a, b)
	})
	s.likely = s.supportRows(nodes)
	return s.solveAll(ctx, phaseRunoff, contests)
}

func areSiblings(tree model.Shape, a, b int32) bool {
	return slices.Contains(tree, model.Split{Left: model.Leaf(a), Right: model.Leaf(b)}) ||
		slices.Contains(tree, model.Split{Left: model.Leaf(b), Right: model.Leaf(a)})
}
