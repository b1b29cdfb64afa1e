package tune

import (
	"cmp"
	"context"
	"slices"

	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const (
	// noise is the standard errors by which a difference must stand out to count.
	noise = 2.0
	// The survey is made on so many rows, or so many of each class if that is more.
	surveyRows, leastRowsPerClass = 1000, 20
	// exactRows is the sample on which the exact solver's cost and gamma are refined.
	exactRows = 4000
	// A long climb starts from nothing, and a short one from a similar recipe's best.
	longClimb, shortClimb = 12, 4
)

// start is near the best point of most tables.
var start = point{cost: 1, gamma: -1}

// quickSearch surveys the kinds of recipe on a small sample, refines the best on
// more rows, and last asks whether the tree needs help. all is the whole table.
func quickSearch(ctx context.Context, v *validation, open choices, all *train.Examples) (train.Recipe, error) {
	s := &search{v, open, map[latticeKey]lattice{}, map[planKey][]train.Plan{}, map[triedKey]bool{}}
	v.holdOut(searchHeldOut)
	if all.Sparse() {
		return s.sparseSearch(ctx)
	}
	sample := s.sampleOf(surveyRows)
	if err := s.announce(ctx, all, sample); err != nil {
		return train.Recipe{}, err
	}
	leaders, err := s.survey(ctx, sample)
	if err != nil {
		return train.Recipe{}, err
	}
	best := leaders[0]
	if sample < v.rows() {
		if best, err = s.refine(ctx, leaders, all); err != nil {
			return train.Recipe{}, err
		}
	}
	if best, err = s.tryLinear(ctx, best); err != nil {
		return train.Recipe{}, err
	}
	s.expect(all, best.plans[0], best.Budget, float64(len(s.runoffs)-1)*s.effort(best.plans[0], best.Budget, best.sample))
	if len(all.Classes) > 2 {
		if best, err = s.restructure(ctx, best); err != nil {
			return train.Recipe{}, err
		}
	}
	s.base.Progress.Complete()
	return best.Recipe, nil
}

// announce gives the progress reports a first guess at the trials and effort to come.
func (s *search) announce(ctx context.Context, all *train.Examples, sample int) error {
	surveying := len(s.kernels)*(longClimb/2+len(s.featureWeights)) + len(s.scales)*len(s.losses)
	s.base.Progress.Begin(train.PhaseTuning, surveying+2*shortClimb+len(s.runoffs))
	_, plans, err := s.ready(ctx, s.first)
	if err != nil {
		return err
	}
	budget, refining := s.first.Budget, 0.0
	if s.anyBudget && s.rows() > exactRows {
		budget = lastBudget
	}
	if sample < s.rows() {
		refining = float64(2*shortClimb) * s.effort(plans[0], budget, s.sampleFor(budget))
	}
	s.expect(all, plans[0], budget, float64(surveying)*s.effort(plans[0], s.first.Budget, sample)+refining)
	return nil
}

// expect reports the effort that is left: that of the search, the verdict and the final fit.
func (s *search) expect(all *train.Examples, plan train.Plan, budget train.Budget, searching float64) {
	s.base.Progress.Expect(searching + s.effort(plan, budget, s.rows()) + all.Effort(plan, budget, len(all.Class)))
}

func (s *search) sampleFor(budget train.Budget) int {
	if budget.Exact() {
		return s.sampleOf(exactRows)
	}
	return s.rows()
}

// sampleOf returns the size of a sample of at least so many rows, which is all
// of them if few would be left out.
func (s *search) sampleOf(rows int) int {
	if rows = max(rows, leastRowsPerClass*len(s.base.Classes)); 3*rows <= 2*s.rows() {
		return rows
	}
	return s.rows()
}

// survey returns each kernel's best candidate on a sample, the best first.
func (s *search) survey(ctx context.Context, sample int) ([]*candidate, error) {
	var leaders []*candidate
	for _, kind := range s.kernels {
		r := s.first
		r.Kernel.Kind = kind
		c, err := s.try(ctx, r, start, sample, nil)
		if err == nil {
			c, err = s.climb(ctx, c, coarseSteps, longClimb)
		}
		if err == nil && len(s.featureWeights) > 1 {
			r.FeatureWeights = s.featureWeights[1]
			c, err = s.challenge(ctx, c, r, 0, shortClimb)
		}
		if err != nil {
			return nil, err
		}
		leaders = append(leaders, c)
	}
	var err error
	// Rank scaling bends straight lines. Where that hurts, the textbook's space tends to do best.
	if last := &leaders[len(leaders)-1]; len(s.scales) > 1 {
		r := (*last).Recipe
		r.Space = train.Space{Scale: s.scales[1], FeatureWeights: s.featureWeights[len(s.featureWeights)-1]}
		if *last, err = s.challenge(ctx, *last, r, 0, shortClimb); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(leaders, byLogLoss)
	if r := leaders[0].Recipe; len(s.losses) > 1 {
		r.Loss = s.losses[1]
		leaders[0], err = s.challenge(ctx, leaders[0], r, noise, shortClimb)
	}
	return leaders, err
}

func byLogLoss(a, b *candidate) int { return cmp.Compare(a.logLoss, b.logLoss) }

// refine chooses the budget, and among the leaders on more rows.
func (s *search) refine(ctx context.Context, leaders []*candidate, all *train.Examples) (*candidate, error) {
	if s.mayBudget() {
		if few, err := s.needsFewCentres(ctx, leaders[0]); err != nil {
			return nil, err
		} else if few {
			return s.growBudget(ctx, leaders, all)
		}
	}
	best, err := s.grow(ctx, leaders, s.first.Budget, shortClimb, all)
	if err != nil || !s.mayBudget() || affordsExact(leaders[0], best, all) {
		return best, err
	}
	return s.grow(ctx, []*candidate{best}, lastBudget, 1, all)
}

// grow scores the leaders that are still in the running at a budget, on as many rows
// as that allows, and climbs from the best.
func (s *search) grow(ctx context.Context, leaders []*candidate, budget train.Budget, trials int, all *train.Examples) (*candidate, error) {
	plan, sample := leaders[0].plans[0], s.sampleFor(budget)
	s.expect(all, plan, budget, float64(len(leaders)+trials+1)*s.effort(plan, budget, sample))
	var grown []*candidate
	for _, leader := range leaders {
		if s.lead(leaders[0].trial, leader.trial) > 2*noise {
			continue
		}
		r := leader.Recipe
		if r.Budget = budget; !budget.Exact() {
			r.Loss = modelv1.Loss_LOSS_SQUARED_HINGE
		}
		c, err := s.try(ctx, r, leader.at, sample, nil)
		if err != nil {
			return nil, err
		}
		grown = append(grown, cmp.Or(c, leader)) // nil if the survey had as many rows
	}
	return s.climb(ctx, slices.MinFunc(grown, byLogLoss), fineSteps, trials)
}

// mostVotingClasses is where counting the votes of one-vs-one comes to cost more than training.
const mostVotingClasses = 64

// restructure keeps the plain tree unless another structure clearly beats it. Where
// runoff between neighbouring classes gains nothing, a machine for every pair is not tried.
func (s *search) restructure(ctx context.Context, tree *candidate) (best *candidate, err error) {
	best = tree
	if r := tree.Recipe; len(s.runoffs) > 1 {
		r.Runoff = true
		if best, err = s.challenge(ctx, tree, r, noise, 0); err != nil || best == tree {
			return best, err
		}
	}
	if r := tree.Recipe; len(s.structures) > 1 && len(s.base.Classes) <= mostVotingClasses {
		r.Structure = s.structures[1]
		return s.challenge(ctx, best, r, noise, 0)
	}
	return best, nil
}
