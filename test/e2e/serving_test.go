package e2e

import (
	"encoding/csv"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/testenv"
)

var rootVisitsLine = regexp.MustCompile(`(?m)^svmtree_node_visits_total\{.*\bnode="0".*\} (\d+)$`)

func (c client) expectRootVisits(want int) {
	c.t.Helper()
	visits := 0
	for _, match := range rootVisitsLine.FindAllStringSubmatch(c.server.Metrics(), -1) {
		branch, _ := strconv.Atoi(match[1])
		visits += branch
	}
	if visits != want {
		c.t.Errorf("the root has %d visits, want %d", visits, want)
	}
}

// accuracyOf scores classify's CSV against the true labels.
func accuracyOf(t *testing.T, answers string, truth []string) float64 {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(answers)).ReadAll()
	if err != nil || len(records) != 1+len(truth) {
		t.Fatalf("got %d lines for %d rows: %v", len(records), len(truth), err)
	}
	right := 0
	for row, label := range truth {
		if records[1+row][0] == label {
			right++
		}
	}
	return float64(right) / float64(len(truth))
}

func TestTrainClassifyRestart(t *testing.T) {
	c, truth := newClient(t), data.Vehicle.Test().Labels
	trained := runJSON[struct {
		Version     int
		Cost, Gamma float64
		Seconds     float64 `json:"train_seconds"`
		CV          float64 `json:"cv_accuracy"`
	}](c, "train", "vehicle", vehicleTrain)
	if trained.Version != 1 || min(trained.Cost, trained.Gamma, trained.Seconds) <= 0 || trained.CV < 0.75 {
		t.Errorf("train printed %+v", trained)
	}

	answers := c.run("classify", "vehicle", vehicleTest)
	accuracy := accuracyOf(t, answers, truth)
	if accuracy < 0.82 {
		t.Errorf("accuracy is %v", accuracy)
	}
	c.expectRootVisits(len(truth))

	scored := runJSON[struct {
		Rows     int
		Accuracy float64
		Nodes    float64 `json:"mean_nodes_visited"`
	}](c, "evaluate", "vehicle", vehicleTest)
	if scored.Rows != len(truth) || scored.Accuracy != accuracy || scored.Nodes < 1 || scored.Nodes > 3 {
		t.Errorf("evaluate printed %+v; classify's accuracy is %v", scored, accuracy)
	}
	c.expectRootVisits(len(truth)) // scoring is not live traffic

	c.server.Restart()
	if c.run("classify", "vehicle", vehicleTest, "--batch-rows", "13") != answers {
		t.Error("the answers differ after a restart")
	}
	detailed := c.run("classify", "vehicle", vehicleTest, "--top-k", "9", "--trace", "--min-membership", "0.7", "--keep", "class")
	if got := accuracyOf(t, detailed, truth); got != accuracy {
		t.Errorf("with every extra column accuracy is %v, not %v", got, accuracy)
	}
	c.expectRootVisits(2 * len(truth))
}

func TestDemoShowsEveryPartAndLeavesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the built binaries")
	}
	_, binary := testenv.Binaries(t)
	scratch := t.TempDir()
	cmd := exec.Command(filepath.Join(testenv.Root(), "examples", "demo.sh"))
	cmd.Env = append(testenv.Environ(), "BIN="+filepath.Dir(binary), "TMPDIR="+scratch, "SVMTREE_ROLE=train")
	// The server inherits this output, so one left running would hang the test.
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, part := range []string{
		`Trained vehicle@1`, `support vectors`, `(?m)^label,membership`, `with the band.*\d%`, `without it.*\d%`,
		`node \d: f=-?0\.\d+ left=0\.\d+`, `svmtree_node_visits_total.*branch="both".* [1-9]`,
	} {
		if !regexp.MustCompile(part).Match(output) {
			t.Errorf("nothing matches %s in:\n%s", part, output)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(scratch, "*")); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
}
