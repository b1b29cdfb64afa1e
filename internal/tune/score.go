package tune

import (
	"context"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/train"
)

// worstLoss is the log loss of a probability of 0.0001. No one row may count for more.
const worstLoss = 4 * math.Ln10

// score calibrates a trial whose folds share one plan, and gives it its log loss.
func (v *validation) score(ctx context.Context, t *trial) error {
	outcomes, err := v.outcomes(ctx, t)
	if err != nil {
		return err
	}
	plan := t.plans[0]
	t.calibration, t.losses = calibrate(outcomes, len(plan.Tree), v.weights, false), make([]float64, v.rows())
	right := make([]bool, v.rows())
	if len(plan.Sides) == len(plan.Tree) {
		// A row's probability is the product along its path, so the other nodes need no evaluating.
		right = slices.Repeat([]bool{true}, v.rows())
		for node, decided := range outcomes {
			for _, o := range decided {
				t.losses[o.row] += softplus(-o.side * (t.calibration.Slopes[node]*o.decision + t.calibration.Offsets[node]))
				right[o.row] = right[o.row] && o.side*o.decision > 0
			}
		}
	} else {
		calibrated := func(m *model.Model) { m.Calibration = t.calibration }
		if err := v.classify(ctx, t, calibrated, func(row, class int32, probability float64) {
			t.losses[row], right[row] = -math.Log(probability), class == v.base.Class[row]
		}); err != nil {
			return err
		}
	}
	for row, loss := range t.losses {
		t.losses[row] = min(loss, worstLoss)
	}
	t.logLoss, t.score = v.mean(func(row int32) float64 { return t.losses[row] }), v.share(right)
	return nil
}

// outcome is what a machine made of a held-out row of one of its sides.
type outcome struct {
	row      int32
	side     float64 // 1 for the left, -1 for the right
	decision float64
}

// outcomes returns each machine's outcomes over all folds.
func (v *validation) outcomes(ctx context.Context, t *trial) ([][]outcome, error) {
	byClass := make([][][]int32, len(v.heldOut))
	for fold, rows := range v.heldOut {
		byClass[fold] = make([][]int32, len(v.base.Classes))
		for _, row := range rows {
			class := v.base.Class[row]
			byClass[fold][class] = append(byClass[fold][class], row)
		}
	}
	folds, machines := len(t.folds), len(t.plans[0].Sides)
	parts := make([][]outcome, machines*folds)
	err := v.base.Compute.For(ctx, len(parts), len(parts), func(_, part int) error {
		fold := part % folds
		m, x := &t.folds[fold][part/folds], v.spaces[t.Space][fold].X
		k := train.Fitter{Examples: v.spaces[t.Space][fold], Recipe: t.Recipe}.KernelInSpace()
		left := slices.Concat(table.Pick(byClass[fold], m.Left)...)
		rows := slices.Concat(left, slices.Concat(table.Pick(byClass[fold], m.Right)...))
		parts[part] = make([]outcome, len(rows))
		for i, f := range routing.Decisions(k, x, &m.Machine, rows) {
			if parts[part][i] = (outcome{rows[i], 1, f}); i >= len(left) {
				parts[part][i].side = -1
			}
		}
		return nil
	})
	outcomes := make([][]outcome, machines)
	for i := range outcomes {
		outcomes[i] = slices.Concat(parts[i*folds:][:folds]...)
	}
	return outcomes, err
}

// classify has each fold's model, once finished, answer its held-out rows. It passes
// on each row's label and, if the model is calibrated, the probability of its true class.
func (v *validation) classify(ctx context.Context, t *trial, finish func(*model.Model), answer func(row, label int32, probability float64)) error {
	return v.eachFold(ctx, func(fold int) error {
		s, rows := v.fitter(t, fold), v.heldOut[fold]
		m := s.Assemble(t.plans[fold], t.folds[fold])
		finish(m)
		result, err := routing.New(m).ClassifyScaled(ctx, s.X.Select(rows), routing.Options{Budget: s.Compute, Probabilities: m.Calibration != nil})
		if err != nil {
			return s.Locate(problem.MapRows(err, func(i int) int { return int(rows[i]) }))
		}
		for i, row := range rows {
			probability := 0.0
			if m.Calibration != nil {
				probability = result.Probabilities[i*len(s.Classes)+int(s.Class[row])]
			}
			answer(row, result.Class[i], probability)
		}
		return nil
	})
}

// mean averages a value over the held-out rows, by their weight.
func (v *validation) mean(value func(row int32) float64) float64 {
	var sum, total float64
	for _, rows := range v.heldOut {
		for _, row := range rows {
			weight := train.WeightOf(v.weights, row)
			sum, total = sum+weight*value(row), total+weight
		}
	}
	return sum / total
}

// share is the part of the held-out rows' weight that is marked.
func (v *validation) share(marked []bool) float64 {
	share := v.mean(func(row int32) float64 { return indicator(marked[row]) })
	// Rounding lets equal scores tie whatever order their terms were added in.
	return math.Round(share*1e12) / 1e12
}

func indicator(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// significance is the mean of a value over the held-out rows, divided by its
// standard error or by leastError, whichever is larger.
func (v *validation) significance(leastError float64, value func(row int32) float64) float64 {
	mean := v.mean(value)
	if mean == 0 {
		return 0
	}
	total := 0.0
	for _, rows := range v.heldOut {
		for _, row := range rows {
			total += train.WeightOf(v.weights, row)
		}
	}
	variance := v.mean(func(row int32) float64 {
		deviation := value(row) - mean
		return train.WeightOf(v.weights, row) / total * deviation * deviation
	})
	return mean / max(math.Sqrt(variance), leastError)
}

// lead is how much lower a's log loss is than b's, in standard errors of their difference.
// Two similar recipes can differ reliably but too little to matter, so the error has a floor.
func (v *validation) lead(a, b *trial) float64 {
	const leastError = 0.0025
	return v.significance(leastError*b.logLoss, func(row int32) float64 { return b.losses[row] - a.losses[row] })
}
