package evaluate

import (
	"context"
	"math"
	"time"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// A short test is timed several times, or the first routing would pay for
// warming the classifier up.
const (
	mostTimings  = 5
	timingBudget = 50 * time.Millisecond
)

type namedRule struct {
	name string
	rule routing.Rule
}

var routings = []namedRule{{"hard", routing.Hard}, {"membership", routing.Membership}, {"piecewise", routing.Piecewise}}

// testSet is the rows on which every contender is measured.
type testSet struct {
	rows          *table.Table
	truth         []int32
	unknownLabels []string
}

func newTestSet(rows *table.Table, schema *features.Schema, classes []string, limits table.Limits) (*testSet, error) {
	if rows.Rows == 0 {
		return nil, problem.Invalid.Errorf("there are no rows")
	}
	if err := limits.CheckSize(rows.Rows, len(schema.Sources())); err != nil {
		return nil, err
	}
	if _, err := schema.Transform(rows); err != nil {
		return nil, err
	}
	labels := newLabels(classes)
	truth, err := labels.identify(rows)
	if err != nil {
		return nil, err
	}
	return &testSet{rows, truth, labels.sortedUnknown()}, labels.checkAnyKnown()
}

// contenders measures a tree under each routing, or a baseline once.
func (t *testSet) contenders(ctx context.Context, budget *compute.Budget, m *model.Model) ([]*modelv1.Contender, error) {
	rules := routings
	if m.Scheme != model.Tree {
		rules = []namedRule{{}}
	}
	classifier, summary := routing.New(m), m.Summary()
	var contenders []*modelv1.Contender
	for _, r := range rules {
		result, seconds, err := t.classify(ctx, classifier, routing.Options{Rule: r.rule, Budget: budget})
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, &modelv1.Contender{
			Options:              m.Training.GetOptions(),
			Routing:              r.name,
			Accuracy:             t.accuracy(result.Class),
			TrainSeconds:         m.Training.GetSeconds() - m.Training.GetTuning().GetSeconds(),
			TestSeconds:          seconds,
			MeanNodesVisited:     ratio(result.Machines, int64(t.rows.Rows)),
			TotalSupportVectors:  summary.GetTotalSupportVectors(),
			UniqueSupportVectors: summary.GetUniqueSupportVectors(),
			Warnings:             m.Training.GetWarnings(),
		})
	}
	return contenders, nil
}

// classify returns the answers, and the seconds that the fastest run took.
func (t *testSet) classify(ctx context.Context, c *routing.Classifier, o routing.Options) (*routing.Result, float64, error) {
	fastest, first := math.Inf(1), time.Now()
	for run := 1; ; run++ {
		began := time.Now()
		result, err := c.Classify(ctx, t.rows, o)
		fastest = min(fastest, time.Since(began).Seconds())
		if err != nil || run == mostTimings || time.Since(first) > timingBudget {
			return result, fastest, err
		}
	}
}

func (t *testSet) accuracy(answers []int32) float64 {
	var right int64
	for row, answer := range answers {
		if answer == t.truth[row] {
			right++
		}
	}
	return ratio(right, int64(len(answers)))
}
