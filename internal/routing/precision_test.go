package routing_test

import (
	"math"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestDecisionValuesStayNearFloat64(t *testing.T) {
	sets := data.Sets
	if testing.Short() {
		sets = sets[:1]
	}
	for _, set := range sets {
		options := &modelv1.TrainOptions{Cost: &set.Cost, Gamma: &set.Gamma}
		m, err := tune.Train(t.Context(), set.Train(), options, tune.Env{Budget: compute.New(0, 1<<28)})
		if err != nil {
			t.Fatal(err)
		}
		x, err := m.Schema.Transform(set.Test())
		if err != nil {
			t.Fatal(err)
		}
		result, err := routing.New(m).ClassifyScaled(t.Context(), x, routing.Options{Trace: true})
		if err != nil {
			t.Fatal(err)
		}
		var worst float64
		// Float64 is slow, so the larger models are checked on fewer rows.
		for row := 0; row < x.Rows; row += 1 + m.Centres.Rows/1000 {
			for _, step := range result.Trace[row] {
				machine := m.Machines[step.Node]
				exact := machine.Bias
				for i, vector := range machine.Centres {
					exact += machine.Coefficients[i] * m.Kernel.Exact(x.Row(row), m.Centres.Row(int(vector)))
				}
				worst = max(worst, math.Abs(step.Decision-exact))
			}
		}
		t.Logf("%s: within %.2g", set.Name, worst)
		if worst > 0.005 {
			t.Errorf("%s: a decision value is off by %v", set.Name, worst)
		}
	}
}
