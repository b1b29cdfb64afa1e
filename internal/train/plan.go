package train

import (
	"context"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/structure"
)

// contest is a two-class problem: some classes against others. Left is positive.
type contest struct{ left, right []int32 }

// plan is the machines that a structure needs.
type plan struct {
	scheme   model.Scheme
	tree     model.Shape
	contests []contest
}

// newPlan lays out the named structure for the rows in use.
func newPlan(ctx context.Context, budget *compute.Budget, name string, e *examples) (plan, error) {
	p := plan{scheme: schemes[name]}
	all := kernel.Sequence(len(e.classes))
	switch p.scheme {
	case model.OneVsOne, model.OneVsOneDAG:
		p.contests = pairContests(all, func(_, _ int32) bool { return true })
	case model.OneVsRest:
		for i := range all {
			p.contests = append(p.contests, contest{all[i : i+1], slices.Concat(all[:i], all[i+1:])})
		}
	case model.Tree:
		x, class := e.inUse()
		var err error
		if p.tree, err = structure.Design(ctx, budget, name, x, class, e.classes); err != nil {
			return plan{}, err
		}
		for _, split := range p.tree {
			p.contests = append(p.contests, contest{p.tree.Classes(split.Left), p.tree.Classes(split.Right)})
		}
	}
	return p, nil
}

// pairContests lists the wanted pairs in LIBSVM's order, the earlier class on the left.
func pairContests(classes []int32, wanted func(a, b int32) bool) []contest {
	var contests []contest
	for i, a := range classes {
		for j := i + 1; j < len(classes); j++ {
			if wanted(a, classes[j]) {
				contests = append(contests, contest{classes[i : i+1], classes[j : j+1]})
			}
		}
	}
	return contests
}
