package cli

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestEnumsAreSpelledAsFlags(t *testing.T) {
	got := []string{word(modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY), word(modelv1.Scale_SCALE_MINMAX),
		word(svmtreev1.JobState_JOB_STATE_SUCCEEDED), word(svmtreev1.Routing(9))}
	if diff := cmp.Diff([]string{"balanced-accuracy", "minmax", "succeeded", "9"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestClassWeightLabelsMayHoldSeparators(t *testing.T) {
	options := &modelv1.TrainOptions{}
	if err := (classWeights{options}).Set("bus=2, <=50K = 0.5,red, dry=3,-1=4"); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(map[string]float64{"bus": 2, "<=50K": 0.5, "red, dry": 3, "-1": 4}, options.GetClassWeights()); diff != "" {
		t.Error(diff)
	}
}

func TestJSONHasRealNumbersZerosAndNulls(t *testing.T) {
	text, err := json.Marshal(objectOf(&svmtreev1.Dataset{Id: "d", Rows: 1 << 40}))
	want := `{"create_time":null,"expire_time":null,"id":"d","rows":1099511627776,"size_bytes":0}`
	if err != nil || string(text) != want {
		t.Errorf("got %s, %v; want %s", text, err, want)
	}
}
