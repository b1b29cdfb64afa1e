package train

import (
	"context"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/structure"
	"github.com/svmtree/svmtree/internal/table"
)

// Sides is a two-class problem: some classes against others. Left is positive.
type Sides struct{ Left, Right []int32 }

// Plan is the machines that a structure needs.
type Plan struct {
	Scheme model.Scheme
	Tree   model.Shape
	Sides  []Sides // of each machine; a tree's runoff machines follow its nodes
}

// NewPlan lays out a recipe's structure for the rows in use.
func NewPlan(ctx context.Context, budget *compute.Budget, r Recipe, e *Examples) (p Plan, err error) {
	p.Scheme = Schemes[r.Structure]
	all := kernel.Sequence(len(e.Classes))
	switch p.Scheme {
	case model.OneVsOne, model.OneVsOneDAG:
		p.Sides = pairSides(all, func(_, _ int32) bool { return true })
	case model.OneVsRest:
		for i := range all {
			p.Sides = append(p.Sides, Sides{all[i : i+1], slices.Concat(all[:i], all[i+1:])})
		}
	case model.Tree:
		x, class := e.X, e.Class
		if e.size(all) < x.Rows {
			rows := e.rowsInUse()
			x, class = x.Select(rows), table.Pick(class, rows)
		}
		if p.Tree, err = structure.Design(ctx, budget, r.Structure, x, class, e.Classes); err != nil {
			return Plan{}, err
		}
		for _, split := range p.Tree {
			p.Sides = append(p.Sides, Sides{p.Tree.Classes(split.Left), p.Tree.Classes(split.Right)})
		}
		if r.Runoff {
			links, err := structure.Neighbours(ctx, budget, x, class, len(all))
			if err != nil {
				return Plan{}, err
			}
			p.Sides = append(p.Sides, runoffSides(p.Tree, links)...)
		}
	}
	return p, nil
}

// pairSides lists the wanted pairs in LIBSVM's order, the earlier class on the left.
func pairSides(classes []int32, wanted func(a, b int32) bool) []Sides {
	var sides []Sides
	for i, a := range classes {
		for j := i + 1; j < len(classes); j++ {
			if wanted(a, classes[j]) {
				sides = append(sides, Sides{classes[i : i+1], classes[j : j+1]})
			}
		}
	}
	return sides
}
