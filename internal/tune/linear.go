package tune

import (
	"context"
	"fmt"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

var costSteps = []point{{cost: 2}, {cost: -2}}

// sparseSearch chooses the cost for sparse rows, and whether to scale wide ones.
// Linear machines are quick, so it needs no survey on a sample.
func (s *search) sparseSearch(ctx context.Context) (train.Recipe, error) {
	s.base.Progress.Begin(train.PhaseTuning, 3*len(s.scales))
	best, err := s.try(ctx, s.first, point{}, s.rows(), nil)
	if err == nil {
		best, err = s.climb(ctx, best, costSteps, longClimb/2)
	}
	if err == nil && len(s.scales) > 1 {
		r := best.Recipe
		r.Scale = s.scales[1]
		best, err = s.challenge(ctx, best, r, 0, shortClimb)
	}
	if err != nil {
		return train.Recipe{}, err
	}
	s.base.Progress.Complete()
	return best.Recipe, nil
}

// tryLinear returns a linear recipe for wide dense rows, if that does as well as the best.
func (s *search) tryLinear(ctx context.Context, best *candidate) (*candidate, error) {
	const leastWidth = 200
	r := best.Recipe
	if len(s.kernels) == 1 || s.spaces[r.Space][0].X.Width < leastWidth || s.losses[0] != modelv1.Loss_LOSS_SQUARED_HINGE || !s.first.Budget.Exact() {
		return best, nil
	}
	r.Kernel.Kind, r.Loss, r.Budget = kernel.Linear, s.losses[0], s.first.Budget
	from := &candidate{best.trial, point{}} // a kernel's best cost says little of a linear one
	c, err := s.challenge(ctx, from, r, 0, shortClimb)
	if c == from {
		return best, err
	}
	return c, err
}

// rowPair returns two rows of x, without the columns in which both are left out.
func rowPair(x kernel.Matrix, i, j int) [2][]float32 {
	if x.Sparse == nil {
		return [2][]float32{x.Row(i), x.Row(j)}
	}
	var pair [2][]float32
	places := map[int32]int{}
	for side, row := range []kernel.Vector{x.Sparse[i], x.Sparse[j]} {
		for k, column := range row.Columns {
			if _, known := places[column]; !known {
				places[column], pair[0], pair[1] = len(places), append(pair[0], 0), append(pair[1], 0)
			}
			pair[side][places[column]] = row.Values[k]
		}
	}
	return pair
}

// textFinding says why a model does not read its table's free text.
func textFinding(with, without *modelv1.Tuning) *modelv1.Finding {
	return &modelv1.Finding{Kind: "text_unread", Message: fmt.Sprintf(
		"a kernel on the other columns has a log loss of %.3g, and a linear model that reads the free text %.3g: the words are not used",
		without.GetLogLoss(), with.GetLogLoss())}
}
