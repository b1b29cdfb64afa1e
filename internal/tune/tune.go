package tune

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const noRowToHoldOut = "no class has two rows, so cost and gamma could not be cross-validated and are a guess from the spread of the rows"

// tuner chooses whichever of cost and gamma the options leave out.
type tuner struct {
	validation
	options *modelv1.TrainOptions
}

func needsTuning(o *modelv1.TrainOptions) bool {
	return o.Cost == nil || o.Gamma == nil && o.Kernel != modelv1.Kernel_KERNEL_LINEAR
}

// tune fills in the cost and gamma of the record's options, and says how they were found.
func tune(ctx context.Context, s train.Fitter, record *modelv1.Training) error {
	began, o := time.Now(), record.Options
	t := &tuner{newValidation(s, o.Tune), o}
	if t.deck.folds == 0 {
		// Each row is all that is known of its class, so none may be given up for a wider margin.
		choose(o, newLattice(s, o).setting(latticePoint{cost: 12, gamma: 2}))
		record.Warnings = append(record.Warnings, noRowToHoldOut)
		return nil
	}
	search := t.quickSearch
	if o.Tune.Search == modelv1.TuneSearch_TUNE_SEARCH_FULL {
		search = t.fullSearch
	}
	best, trials, err := search(ctx)
	if err != nil {
		return err
	}
	choose(o, setting{best.Cost, best.Gamma})
	record.Tuning = &modelv1.Tuning{Trials: trials, Score: best.Score, Seconds: time.Since(began).Seconds()}
	for _, f := range t.folds {
		record.Tuning.HeldOutRows += int64(len(f.heldOut))
	}
	return nil
}

func choose(o *modelv1.TrainOptions, best setting) {
	o.Cost = &best.cost
	if o.Kernel != modelv1.Kernel_KERNEL_LINEAR {
		o.Gamma = &best.gamma
	}
}

// fullSearch tries every point of a grid on all rows and folds.
func (t *tuner) fullSearch(ctx context.Context) (best *modelv1.Trial, trials []*modelv1.Trial, err error) {
	costs := gridSide(t.options.Cost, t.options.Tune.Costs, -2, 12)
	gammas := gridSide(t.options.Gamma, t.options.Tune.Gammas, -10, 4)
	if t.base.Kernel.Kind == kernel.Linear {
		gammas = []float64{0}
	}
	if gammas, err = t.withoutOverflow(gammas); err != nil {
		return nil, nil, err
	}
	trials = make([]*modelv1.Trial, len(gammas)*len(costs))
	t.base.Progress.Begin(train.PhaseTuning, len(trials), float64(len(trials)))
	if err := t.open(ctx, t.options.Structure, t.deck.folds, t.base.X.Rows); err != nil {
		return nil, nil, err
	}
	err = t.base.Budget.For(ctx, t.base.Budget.Cores(), len(gammas), func(_, g int) (err error) {
		var last *trial
		for c, cost := range costs {
			if last, err = t.try(ctx, setting{cost, gammas[g]}, last); err != nil {
				return err
			}
			trials[g*len(costs)+c] = last.Trial
			t.base.Progress.Advance(1, 1)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return slices.MinFunc(trials, compareTrials), trials, nil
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
func (t *tuner) withoutOverflow(gammas []float64) (safe []float64, err error) {
	for _, gamma := range gammas {
		overflow := t.overflow(gamma)
		if overflow == nil {
			safe = append(safe, gamma)
		}
		err = cmp.Or(err, overflow)
	}
	if len(safe) == 0 {
		return nil, err
	}
	return safe, nil
}

func (t *tuner) overflow(gamma float64) error {
	k := t.base.Kernel
	k.Gamma = gamma
	return k.Check(t.base.X)
}
