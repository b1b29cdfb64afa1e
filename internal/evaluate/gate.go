package evaluate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const (
	plainAccuracy    = modelv1.TuneMetric_TUNE_METRIC_ACCURACY
	balancedAccuracy = modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY
)

// Gate is held-out rows and what a new model must reach on them. Without rows it
// passes every model.
type Gate struct {
	Rows *table.Table
	// MinScore is in the metric that the options tune for; accuracy if they name none.
	MinScore  float64
	MinRecall map[string]float64 // by label
}

// Trained is a new model and, if it was scored on a gate's rows, how it did.
type Trained struct {
	Model    *model.Model
	Accuracy *float64
	Scores   *modelv1.GateScores
}

// Fit trains a model and scores it on the gate's rows. A model that misses the
// gate is returned with an error.
func (g Gate) Fit(ctx context.Context, rows *table.Table, options *modelv1.TrainOptions, env tune.Env) (t Trained, err error) {
	if g.Rows != nil {
		if err := CheckTestRows(ctx, rows, g.Rows, options, env.Limits); err != nil {
			return t, gateError(err)
		}
		if err := g.checkLabels(env.Limits); err != nil {
			return t, gateError(err)
		}
	}
	if t.Model, err = tune.Train(ctx, rows, options, env); err != nil || g.Rows == nil {
		return t, err
	}
	env.Progress(&modelv1.Progress{Phase: "checking the gate"})
	evaluation, err := g.evaluate(ctx, t.Model, env.Budget)
	if err != nil {
		return t, gateError(err)
	}
	metric := plainAccuracy
	if options.GetTune().GetMetric() == balancedAccuracy {
		metric = balancedAccuracy
	}
	t.Accuracy, t.Scores = new(evaluation.GetAccuracy()), &modelv1.GateScores{Metric: metric, Score: scoreOf(evaluation, metric)}
	return t, g.judge(t, evaluation)
}

// checkLabels finds, before training, a gate that no model could pass.
func (g Gate) checkLabels(limits table.Limits) error {
	if !slices.ContainsFunc(g.Rows.Labels, func(label string) bool { return label != g.Rows.Labels[0] }) {
		return problem.Invalid.Errorf("the held-out rows have one label, so a constant answer is always right; add rows of another")
	}
	classes, _, err := table.Classes(g.Rows.Labels, limits)
	if err != nil {
		return nil //nolint:nilerr // scoring has its own limits
	}
	match := table.ClassMatcher(classes)
	for _, label := range slices.Sorted(maps.Keys(g.MinRecall)) {
		if _, ok := match(label); !ok {
			return problem.Invalid.Errorf("%v names %.80q, but the held-out rows have the labels %s", problem.Option("min_recall"), label, table.QuoteList(classes))
		}
	}
	return nil
}

func (g Gate) evaluate(ctx context.Context, m *model.Model, budget *compute.Budget) (*modelv1.Evaluation, error) {
	scorer := New(m, routing.New(m), routing.Options{Budget: budget})
	if err := scorer.Add(ctx, g.Rows); err != nil {
		return nil, err
	}
	return scorer.Result()
}

func (g Gate) judge(t Trained, evaluation *modelv1.Evaluation) error {
	metric, score := t.Scores.GetMetric(), t.Scores.GetScore()
	if score < g.MinScore {
		return g.missed(MetricName(metric), score, fmt.Sprint("below ", g.MinScore))
	}
	match := table.ClassMatcher(t.Model.Classes)
	for _, label := range slices.Sorted(maps.Keys(g.MinRecall)) {
		var recall float64
		if class, known := match(label); known {
			recall = evaluation.GetClasses()[class].GetRecall()
		}
		if least := g.MinRecall[label]; recall < least {
			return g.missed(fmt.Sprintf("recall of %.80q", label), recall, fmt.Sprint("below ", least))
		}
	}
	if len(g.MinRecall) > 0 || favoursRareClasses(t.Model.Training) {
		metric = balancedAccuracy
	}
	const rounding = 1e-12
	if score, constant := scoreOf(evaluation, metric), constantScore(evaluation, metric); score <= constant+rounding {
		return g.missed(MetricName(metric), score, fmt.Sprintf("no better than the %.6g of a constant answer", constant))
	}
	return nil
}

// favoursRareClasses reports whether a model gives up accuracy to find them.
func favoursRareClasses(t *modelv1.Training) bool {
	o := t.GetOptions()
	return o.GetBalanced() || len(o.GetClassWeights()) > 0 || o.GetTune().GetMetric() == balancedAccuracy ||
		slices.ContainsFunc(t.GetFindings(), func(f *modelv1.Finding) bool { return f.GetKind() == "decision_moved" })
}

// CheckAgainst scores the live model on the gate's rows, notes that in scores,
// and reports a new model that did worse.
func (g Gate) CheckAgainst(ctx context.Context, live *model.Model, scores *modelv1.GateScores, budget *compute.Budget) error {
	evaluation, err := g.evaluate(ctx, live, budget)
	if err != nil {
		return gateError(fmt.Errorf("the live version cannot be scored: %w", err))
	}
	if scores.LiveScore = new(scoreOf(evaluation, scores.GetMetric())); scores.GetScore() < scores.GetLiveScore() {
		return g.missed(MetricName(scores.GetMetric()), scores.GetScore(), fmt.Sprintf("below the live version's %.6g", scores.GetLiveScore()))
	}
	return nil
}

func (g Gate) missed(measure string, value float64, fault string) error {
	return problem.Conflict.Errorf("the model missed the gate: its %s on the %d held-out rows is %.6g, %s, so it was not stored and no alias moved",
		measure, g.Rows.Rows, value, fault)
}

func gateError(err error) error { return fmt.Errorf("gate: %w", problem.HeldOut(err)) }

// MetricName names a metric in a sentence.
func MetricName(metric modelv1.TuneMetric) string {
	if metric == balancedAccuracy {
		return "balanced accuracy"
	}
	return "accuracy"
}

func scoreOf(e *modelv1.Evaluation, metric modelv1.TuneMetric) float64 {
	if metric == balancedAccuracy {
		return e.GetBalancedAccuracy()
	}
	return e.GetAccuracy()
}

// constantScore is the score of always answering the commonest label.
func constantScore(e *modelv1.Evaluation, metric modelv1.TuneMetric) float64 {
	if metric != balancedAccuracy {
		return e.GetBaselineAccuracy()
	}
	var labels int64
	for _, class := range e.GetClasses() {
		labels += min(class.GetRows(), 1)
	}
	return ratio(1, labels)
}
