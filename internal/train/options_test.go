package train

import (
	"math"
	"slices"
	"testing"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestValidateNamesTheOption(t *testing.T) {
	if err := Validate(nil); err != nil {
		t.Errorf("no options: %v", err)
	}
	for _, c := range []struct {
		options *options
		message string
	}{
		{&options{Cost: new(0.0)}, "cost"},
		{&options{Cost: new(math.NaN())}, "cost"},
		{&options{Cost: new(math.Inf(1))}, "cost"},
		{&options{Gamma: new(-1.0)}, "gamma"},
		{&options{Degree: new(int32(0))}, "degree"},
		{&options{Coef0: math.NaN()}, "coef0"},
		{&options{Tolerance: new(0.0)}, "tolerance"},
		{&options{MaxIterations: -1}, "max_iterations"},
		{&options{Kernel: 9}, "kernel"},
		{&options{Scale: 9}, "scale"},
		{&options{Impute: 9}, "impute"},
		{&options{Structure: "forest"}, "forest"},
		{&options{Structure: "one-vs-rest", Runoff: true}, "runoff needs a tree"},
		{&options{ClassWeights: map[string]float64{"van": -1}}, `class "van"`},
		{&options{ClassWeights: map[string]float64{"van": 0}}, `class "van"`},
		{&options{Tune: &tuneOptions{Folds: 1}}, "folds"},
		{&options{Tune: &tuneOptions{Metric: 9}}, "metric"},
		{&options{Tune: &tuneOptions{Search: 9}}, "search"},
		{&options{Tune: &tuneOptions{Costs: []float64{1, 0}}}, "cost of the tuning grid"},
		{&options{Tune: &tuneOptions{Gammas: []float64{math.NaN()}}}, "gamma of the tuning grid"},
		{&options{Tune: &tuneOptions{Costs: slices.Repeat([]float64{1}, 101)}}, "at most 100"},
		{&options{Tune: &tuneOptions{Costs: []float64{1}, Search: modelv1.TuneSearch_TUNE_SEARCH_QUICK}}, "full tuning"},
	} {
		wantRefusal(t, Validate(c.options), c.message)
	}
}
