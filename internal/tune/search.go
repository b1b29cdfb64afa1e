package tune

import (
	"context"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/train"
)

// search scores candidates, and moves from one to a better.
type search struct {
	*validation
	choices
	lattices map[latticeKey]lattice
	plans    map[planKey][]train.Plan
	tried    map[triedKey]bool
}

type (
	latticeKey struct {
		train.Space
		kernel.Kind
	}
	planKey struct {
		train.Space
		structure string
		runoff    bool
	}
	triedKey struct {
		train.Recipe
		sample int
	}
)

// candidate is a scored trial and its place on the lattice.
type candidate struct {
	*trial
	at point
}

// try scores a recipe at a point of its lattice, on a sample. A near trial, which
// may be nil, speeds up the fit. The result is nil if the same was tried before,
// or if the kernel overflows here and did not at near.
func (s *search) try(ctx context.Context, r train.Recipe, at point, sample int, near *trial) (*candidate, error) {
	l, plans, err := s.ready(ctx, r)
	if err != nil {
		return nil, err
	}
	c := &candidate{&trial{Recipe: l.recipe(r, at), sample: sample, plans: plans}, at}
	key := triedKey{c.Recipe, sample}
	if s.tried[key] {
		return nil, nil
	}
	s.tried[key] = true
	if c.Kernel.Kind == kernel.Poly || len(s.trials) == 0 {
		if err := c.Kernel.Check(s.spaces[r.Space][0].X); err != nil && near == nil {
			return nil, s.base.Locate(err)
		} else if err != nil {
			return nil, nil //nolint:nilerr // a climb stops where the kernel overflows
		}
	}
	if err := s.fit(ctx, c.trial, near); err != nil {
		return nil, err
	}
	if err := s.score(ctx, c.trial); err != nil {
		return nil, err
	}
	s.trials = append(s.trials, s.describe(c.trial))
	s.base.Progress.Advance(1)
	return c, nil
}

// ready returns a recipe's lattice and each fold's plan. The folds share one tree,
// so that a node's held-out rows can be pooled to calibrate it.
func (s *search) ready(ctx context.Context, r train.Recipe) (lattice, []train.Plan, error) {
	folds, err := s.open(ctx, r.Space)
	if err != nil {
		return lattice{}, nil, err
	}
	forLattice, forPlan := latticeKey{r.Space, r.Kernel.Kind}, planKey{r.Space, r.Structure, r.Runoff}
	if _, known := s.lattices[forLattice]; !known {
		s.lattices[forLattice] = newLattice(folds[0], r.Kernel, s.choices)
	}
	if s.plans[forPlan] == nil {
		plan, err := train.NewPlan(ctx, s.base.Compute, r, folds[0])
		if err != nil {
			return lattice{}, nil, err
		}
		s.plans[forPlan] = slices.Repeat([]train.Plan{plan}, len(folds))
	}
	return s.lattices[forLattice], s.plans[forPlan], nil
}

// The fine steps begin with the ways that the best point tends to move as rows are added.
var (
	coarseSteps = []point{{gamma: -2}, {gamma: 2}, {cost: -2}, {cost: 2}}
	fineSteps   = []point{{cost: 2}, {gamma: 1}, {gamma: -1}, {cost: -2}}
)

// climb follows each step for as long as it helps, until none does or the trials run out.
func (s *search) climb(ctx context.Context, best *candidate, steps []point, trials int) (*candidate, error) {
	for step, failed := 0, 0; failed < len(steps) && trials > 0; {
		c, err := s.try(ctx, best.Recipe, best.at.plus(steps[step]), best.sample, best.trial)
		if err != nil {
			return nil, err
		}
		if c != nil {
			trials--
		}
		// A trial that was cut short would be slow in the final fit too.
		if c != nil && c.logLoss < best.logLoss && (!c.cutShort() || best.cutShort()) {
			// worthFollowing is the share of the log loss that a step must gain to be repeated.
			const worthFollowing = 0.003
			gain := 1 - c.logLoss/best.logLoss
			if best = c; gain > worthFollowing {
				failed = 0
				continue
			}
		}
		step, failed = (step+1)%len(steps), failed+1
	}
	return best, nil
}

// challenge returns a variant of the best recipe if that leads by a margin, in
// standard errors, and otherwise the best. A variant that comes near may first climb for some trials.
func (s *search) challenge(ctx context.Context, best *candidate, variant train.Recipe, margin float64, trials int) (*candidate, error) {
	c, err := s.try(ctx, variant, best.at, best.sample, best.trial)
	if c == nil {
		return best, err
	}
	if s.lead(c.trial, best.trial) > margin-noise {
		if c, err = s.climb(ctx, c, fineSteps, trials); err != nil {
			return nil, err
		}
	}
	if s.lead(c.trial, best.trial) > margin {
		return c, nil
	}
	return best, nil
}
