package evaluate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// rareFaults has 10 faults in 200 rows, all among the 40 with the highest reading.
func rareFaults() *table.Table {
	rows := &table.Table{Columns: make([]table.Column, 1), Rows: 200}
	for i := range rows.Rows {
		label := "ok"
		if i >= 160 && i%4 == 1 {
			label = "fault"
		}
		rows.Values, rows.Labels = append(rows.Values, float64(i/4)+0.5), append(rows.Labels, label)
	}
	return rows
}

func TestGateTellsAUsefulModelFromAConstant(t *testing.T) {
	env := tune.Env{Budget: compute.New(1, 16<<20), Progress: func(*modelv1.Progress) {}}
	for _, c := range []struct {
		findsFaults bool // otherwise it answers "ok" to every row
		metric      modelv1.TuneMetric
		gate        Gate
		want        string
	}{
		{true, balancedAccuracy, Gate{MinScore: 0.88}, "<nil>"},
		{false, balancedAccuracy, Gate{MinScore: 0.88}, "balanced accuracy on the 200 held-out rows is 0.5, below 0.88"},
		{true, plainAccuracy, Gate{MinScore: 0.88}, "its accuracy on the 200 held-out rows is 0.8"},
		{true, plainAccuracy, Gate{MinScore: 0.7}, "<nil>"},
		{false, plainAccuracy, Gate{MinScore: 0.88}, "is 0.95, no better than the 0.95 of a constant answer"},
		{false, balancedAccuracy, Gate{MinScore: 0.1}, "is 0.5, no better than the 0.5 of a constant answer"},
		{true, plainAccuracy, Gate{MinRecall: map[string]float64{"fault": 0.9}}, "<nil>"},
		{false, plainAccuracy, Gate{MinRecall: map[string]float64{"fault": 0.9}}, `recall of "fault" on the 200 held-out rows is 0, below 0.9`},
		{true, plainAccuracy, Gate{MinRecall: map[string]float64{"falt": 0.9}}, `names "falt", but the held-out rows have the labels "fault", "ok"`},
		{true, plainAccuracy, Gate{MinScore: 0.5, Rows: rareFaults().Select([]int32{0, 1})}, "have one label"},
	} {
		if c.gate.Rows == nil {
			c.gate.Rows = rareFaults()
		}
		options := &modelv1.TrainOptions{Cost: new(10.0), Gamma: new(5.0), Balanced: c.findsFaults, Tune: &modelv1.TuneOptions{Metric: c.metric}}
		if _, err := c.gate.Fit(t.Context(), rareFaults(), options, env); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestGatePassesADecisionThatTrainingMoved(t *testing.T) {
	env := tune.Env{Budget: compute.New(1, 16<<20), Progress: func(*modelv1.Progress) {}}
	trained, err := Gate{Rows: rareFaults(), MinScore: 0.5}.Fit(t.Context(), rareFaults(), &modelv1.TrainOptions{}, env)
	if err != nil || *trained.Accuracy > 0.95 {
		t.Errorf("got %v and %v, want a pass below the constant answer's accuracy", trained.Scores, err)
	}
}
