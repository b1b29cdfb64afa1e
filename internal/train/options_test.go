package train

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/problem"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestValidateNamesTheOption(t *testing.T) {
	if err := Validate(nil); err != nil {
		t.Errorf("no options: %v", err)
	}
	for _, c := range []struct {
		options *modelv1.TrainOptions
		message string
	}{
		{&modelv1.TrainOptions{Cost: new(0.0)}, "cost"},
		{&modelv1.TrainOptions{Cost: new(math.NaN())}, "cost"},
		{&modelv1.TrainOptions{Cost: new(math.Inf(1))}, "cost"},
		{&modelv1.TrainOptions{Gamma: new(-1.0)}, "gamma"},
		{&modelv1.TrainOptions{Degree: new(int32(0))}, "degree"},
		{&modelv1.TrainOptions{Coef0: math.NaN()}, "coef0"},
		{&modelv1.TrainOptions{Tolerance: new(0.0)}, "tolerance"},
		{&modelv1.TrainOptions{MaxIterations: -1}, "max_iterations"},
		{&modelv1.TrainOptions{Kernel: 9}, "kernel"},
		{&modelv1.TrainOptions{Scale: 9}, "scale"},
		{&modelv1.TrainOptions{Budget: "0"}, "budget"},
		{&modelv1.TrainOptions{Budget: "some"}, "budget"},
		{&modelv1.TrainOptions{Budget: "64", Loss: modelv1.Loss_LOSS_HINGE}, "squared-hinge"},
		{&modelv1.TrainOptions{Budget: "64", Kernel: modelv1.Kernel_KERNEL_SIGMOID}, "sigmoid"},
		{&modelv1.TrainOptions{Impute: 9}, "impute"},
		{&modelv1.TrainOptions{Structure: "forest"}, "forest"},
		{&modelv1.TrainOptions{Structure: "one-vs-rest", Runoff: true}, "runoff needs a tree"},
		{&modelv1.TrainOptions{ClassWeights: map[string]float64{"van": -1}}, `class "van"`},
		{&modelv1.TrainOptions{ClassWeights: map[string]float64{"van": 0}}, `class "van"`},
		{&modelv1.TrainOptions{Tune: &modelv1.TuneOptions{Folds: 1}}, "folds"},
		{&modelv1.TrainOptions{Tune: &modelv1.TuneOptions{Metric: 9}}, "metric"},
		{&modelv1.TrainOptions{Tune: &modelv1.TuneOptions{Search: 9}}, "tune"},
		{&modelv1.TrainOptions{Tune: &modelv1.TuneOptions{Costs: []float64{1, 0}}}, "costs"},
		{&modelv1.TrainOptions{Tune: &modelv1.TuneOptions{Gammas: []float64{math.NaN()}}}, "gammas"},
		{&modelv1.TrainOptions{Tune: &modelv1.TuneOptions{Costs: slices.Repeat([]float64{1}, 101)}}, "at most 100"},
		{&modelv1.TrainOptions{Tune: &modelv1.TuneOptions{Costs: []float64{1}, Search: modelv1.TuneSearch_TUNE_SEARCH_QUICK}}, "full tuning"},
	} {
		if err := Validate(c.options); problem.KindOf(err) != problem.Invalid || !strings.Contains(err.Error(), c.message) {
			t.Errorf("got error %v, want a refusal that says %q", err, c.message)
		}
	}
}
