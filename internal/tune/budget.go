package tune

import (
	"context"
	"math"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const (
	// firstBudget is the smallest that is tried. The solver's time grows with the
	// cube of the centres, and past lastBudget that outweighs the rows.
	firstBudget, lastBudget train.Budget = 128, 1024
	// mostKernelValues is the most that an exact fit may leave a row to compute, for
	// each class. It keeps the time to train linear in the rows.
	mostKernelValues = 4096
)

func (s *search) mayBudget() bool {
	return s.anyBudget && s.first.Loss == modelv1.Loss_LOSS_SQUARED_HINGE && s.first.Kernel.Kind != kernel.Linear
}

// needsFewCentres reports whether the smallest budget comes near an exact
// fit. It does where classes overlap, since most support vectors only average out noise.
func (s *search) needsFewCentres(ctx context.Context, exact *candidate) (bool, error) {
	// Classes that hardly overlap have few support vectors anyway, and are the budget solver's slowest case.
	const leastOverlap = 0.05
	if exact.logLoss < leastOverlap {
		return false, nil
	}
	r := exact.Recipe
	r.Budget, r.Loss = firstBudget, modelv1.Loss_LOSS_SQUARED_HINGE
	c, err := s.try(ctx, r, exact.at, exact.sample, nil)
	if err != nil {
		return false, err
	}
	const near = 1.02
	return c.logLoss <= exact.logLoss*near, nil
}

// growBudget refines the leaders at the first budget, and doubles it for as long as that gains more than a standard error.
func (s *search) growBudget(ctx context.Context, leaders []*candidate, all *train.Examples) (*candidate, error) {
	best, err := s.grow(ctx, leaders, firstBudget, shortClimb, all)
	for err == nil && 2*best.Budget <= min(lastBudget, train.Budget(s.rows()/2)) {
		r, smaller := best.Recipe, best
		r.Budget *= 2
		s.expect(all, best.plans[0], r.Budget, float64(shortClimb)*s.effort(best.plans[0], r.Budget, best.sample))
		if best, err = s.challenge(ctx, smaller, r, noise/2, 1); best == smaller {
			break
		}
	}
	return best, err
}

// affordsExact reports whether an exact fit of all rows stays within mostKernelValues,
// if those go on growing as they did from the smaller sample to the larger.
func affordsExact(small, large *candidate, all *train.Examples) bool {
	power := 1.0
	if large.sample > small.sample {
		power = math.Log(large.kernelValues()/small.kernelValues()) / math.Log(float64(large.sample)/float64(small.sample))
	}
	growth := math.Pow(float64(len(all.Class))/float64(large.sample), min(max(power, 0.75), 1))
	return large.sample == len(all.Class) || large.kernelValues()*growth <= mostKernelValues*float64(len(all.Classes))
}

// kernelValues is about the number that the machines of its class compute for a row.
func (t *trial) kernelValues() float64 {
	total := 0.0
	for _, m := range t.folds[0] {
		total += float64(m.Rows) * float64(len(m.Centres))
	}
	return total / float64(t.sample)
}
