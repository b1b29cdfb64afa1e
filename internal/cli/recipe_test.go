package cli

import (
	"slices"
	"strings"
	"testing"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestFlagsKeepAFullSearchOnlyForItsCalibration(t *testing.T) {
	for calibrate, want := range map[modelv1.Choice]bool{modelv1.Choice_CHOICE_ON: true, modelv1.Choice_CHOICE_OFF: false} {
		tune := &modelv1.TuneOptions{Search: modelv1.TuneSearch_TUNE_SEARCH_FULL}
		flags := recipeFlags(&modelv1.TrainOptions{Cost: new(1.0), Gamma: new(1.0), Calibrate: calibrate, Tune: tune})
		if slices.Contains(flags, "--tune=full") != want {
			t.Errorf("%v: flags %v", calibrate, flags)
		}
	}
}

func TestFlagsStateALinearRecipesTolerance(t *testing.T) {
	flags := recipeFlags(&modelv1.TrainOptions{Kernel: modelv1.Kernel_KERNEL_LINEAR, Cost: new(1.0), Tolerance: new(0.001)})
	if !slices.Contains(flags, "--tolerance=0.001") {
		t.Errorf("flags %v", flags)
	}
}

func TestARefusedRecipeNamesItsFlags(t *testing.T) {
	got := runAt("", "train", "./m.svmtree", "rows.csv", "--budget=8", "--loss=hinge")
	if got.status != exitUsage || !strings.Contains(got.stderr, "a --budget of 8 centres needs --loss squared-hinge") {
		t.Errorf("got %+v", got)
	}
}
