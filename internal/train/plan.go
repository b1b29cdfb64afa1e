package train

import (
	"context"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/structure"
)

// Sides is a two-class problem: some classes against others. Left is positive.
type Sides struct{ left, right []int32 }

// Plan is the machines that a structure needs.
type Plan struct {
	Scheme model.Scheme
	Tree   model.Shape
	Sides  []Sides // of each machine
}

// NewPlan lays out the named structure for the rows in use.
func NewPlan(ctx context.Context, budget *compute.Budget, name string, e *Examples) (Plan, error) {
	p := Plan{Scheme: Schemes[name]}
	all := kernel.Sequence(len(e.Classes))
	switch p.Scheme {
	case model.OneVsOne, model.OneVsOneDAG:
		p.Sides = pairSides(all, func(_, _ int32) bool { return true })
	case model.OneVsRest:
		for i := range all {
			p.Sides = append(p.Sides, Sides{all[i : i+1], slices.Concat(all[:i], all[i+1:])})
		}
	case model.Tree:
		x, class := e.inUse()
		var err error
		if p.Tree, err = structure.Design(ctx, budget, name, x, class, e.Classes); err != nil {
			return Plan{}, err
		}
		for _, split := range p.Tree {
			p.Sides = append(p.Sides, Sides{p.Tree.Classes(split.Left), p.Tree.Classes(split.Right)})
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
