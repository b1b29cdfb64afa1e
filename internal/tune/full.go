package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// fullSearch tries a recipe at every point of a grid, on all rows and folds. The
// highest score wins, and among equals the fewest support vectors.
func fullSearch(ctx context.Context, v *validation, r train.Recipe, o *modelv1.TrainOptions) (train.Recipe, error) {
	v.holdOut(math.Inf(1))
	folds, err := v.open(ctx, r.Space)
	if err != nil {
		return r, err
	}
	costs, gammas := gridSide(o.Cost, o.Tune.Costs, -2, 12), gridSide(o.Gamma, o.Tune.Gammas, -10, 4)
	if r.Kernel.Kind == kernel.Linear {
		gammas = []float64{0}
	}
	if gammas, err = withoutOverflow(gammas, r.Kernel, folds[0]); err != nil {
		return r, err
	}
	records, plans, plain := make([]*modelv1.Trial, len(gammas)*len(costs)), make([]train.Plan, len(folds)), r
	plain.Runoff = false
	v.base.Progress.Begin(train.PhaseTuning, len(records))
	if err := v.eachFold(ctx, func(i int) (err error) {
		plans[i], err = train.NewPlan(ctx, v.base.Compute, plain, folds[i])
		return err
	}); err != nil {
		return r, err
	}
	// Two more trials stand for the calibration and the final fit.
	v.base.Progress.Expect(float64(len(records)+2) * v.effort(plans[0], r.Budget, v.rows()))
	err = v.base.Compute.For(ctx, len(gammas), len(gammas), func(_, g int) error {
		var last *trial
		for c, cost := range costs {
			t := &trial{Recipe: plain, sample: v.rows(), plans: plans}
			t.Cost, t.Kernel.Gamma = cost, gammas[g]
			if err := v.scoreLabels(ctx, t, last); err != nil {
				return err
			}
			records[g*len(costs)+c], last = v.describe(t), t
			v.base.Progress.Advance(1)
		}
		return nil
	})
	if err != nil {
		return r, err
	}
	v.base.Progress.Complete()
	best := slices.MinFunc(records, func(a, b *modelv1.Trial) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.SupportVectors, b.SupportVectors))
	})
	r.Cost, r.Kernel.Gamma, v.trials = best.Cost, best.Gamma, append(v.trials, records...)
	return r, nil
}

// scoreLabels fits a trial and gives it its score. last, which may be nil, differs only in the cost.
func (v *validation) scoreLabels(ctx context.Context, t, last *trial) error {
	if err := v.fit(ctx, t, last); err != nil {
		return err
	}
	changes := func(m train.Machine) bool { return !m.StillSolves(t.Recipe) }
	if last != nil && !slices.ContainsFunc(slices.Concat(last.folds...), changes) {
		t.score = last.score
		return nil
	}
	right := make([]bool, v.rows())
	err := v.classify(ctx, t, func(*model.Model) {}, func(row, label int32, _ float64) { right[row] = label == v.base.Class[row] })
	t.score = v.share(right)
	return err
}

// gridSide returns, rising, the given value, else the user's own, else a range of powers of two.
func gridSide(given *float64, own []float64, lowPower, highPower int) []float64 {
	if given != nil {
		return []float64{*given}
	}
	if len(own) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(own)))
	}
	var side []float64
	for power := lowPower; power <= highPower; power++ {
		side = append(side, math.Ldexp(1, power))
	}
	return side
}

// withoutOverflow drops the gammas at which the kernel overflows, and fails if that is all of them.
func withoutOverflow(gammas []float64, k kernel.Params, e *train.Examples) (safe []float64, err error) {
	for _, gamma := range gammas {
		k.Gamma = gamma
		overflow := k.Check(e.X)
		if overflow == nil {
			safe = append(safe, gamma)
		}
		err = cmp.Or(err, overflow)
	}
	if len(safe) == 0 {
		return nil, e.Locate(err)
	}
	return safe, nil
}
