package telemetry_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/server"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/wire"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

var check = servertest.Check

func wantSum(t *testing.T, s *servertest.Server, want int, metric string, labels ...string) {
	t.Helper()
	if got := s.Sum(metric, labels...); got != float64(want) {
		t.Errorf("%s%v is %v, want %d", metric, labels, got, want)
	}
}

func TestSeriesLastAsLongAsTheirModel(t *testing.T) {
	s := servertest.Start(t, servertest.Config(t))
	s.TrainSet(t.Context(), data.Vehicle)
	page := s.Metrics()
	for _, series := range []string{
		`svmtree_node_visits_total{branch="both",model="vehicle",node="2",version="1"} 0`,
		`svmtree_predictions_total{class="van",model="vehicle",version="1"} 0`,
		`svmtree_model_info{kernel="rbf",model="vehicle",structure="confusion",version="1"} 1`,
		`node="0",parent=""`, `node="1",parent="0"`, "svmtree_store_up 1", "svmtree_store_size_bytes", "svmtree_serving 1",
		"svmtree_models_loaded 1", "go_goroutines",
	} {
		if !strings.Contains(page, series) {
			t.Errorf("the metrics lack %s", series)
		}
	}
	problems, err := promlint.New(strings.NewReader(page)).Lint()
	if err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}

	_, err = s.DeleteModel(t.Context(), &svmtreev1.DeleteModelRequest{Name: "vehicle", All: true})
	check(t, err)
	if strings.Contains(s.Metrics(), "vehicle") {
		t.Error("a deleted model still has series")
	}
}

func TestAWorkerDoesNotCountAsServing(t *testing.T) {
	config := servertest.Config(t)
	config.Role = server.RoleTrain
	if page := servertest.Start(t, config).Metrics(); !strings.Contains(page, "svmtree_serving 0") {
		t.Error("the metrics lack svmtree_serving 0")
	}
}

func TestCountsMatchTheTraces(t *testing.T) {
	s := servertest.Start(t, servertest.Config(t))
	rows := servertest.Rows(s.TrainSet(t.Context(), data.Vehicle))
	visits, labels := map[[2]string]int{}, map[string]int{}
	for _, batch := range [][]*svmtreev1.Row{rows[:1], rows[1:2], rows[2:10], rows[10:]} {
		reply, err := s.Classify(t.Context(), &svmtreev1.ClassifyRequest{Model: "vehicle", Rows: batch, Trace: true})
		check(t, err)
		for _, p := range reply.GetPredictions() {
			labels[p.GetLabel()]++
			for _, step := range p.GetTrace() {
				branch := map[float64]string{0: "right", 1: "left"}[step.GetLeft()]
				if branch == "" {
					branch = "both"
				}
				visits[[2]string{fmt.Sprintf(`node="%d"`, step.GetNode()), branch}]++
			}
		}
	}
	for series, count := range visits {
		wantSum(t, s, count, "svmtree_node_visits_total", series[:]...)
	}
	for label, count := range labels {
		wantSum(t, s, count, "svmtree_predictions_total", `class="`+label)
	}
	wantSum(t, s, len(rows), "svmtree_rows_total")
	for batch, calls := range map[string]int{"1": 2, "2-32": 1, "33-1024": 1, "1025+": 0} {
		wantSum(t, s, calls, "svmtree_classify_duration_seconds_count", `batch="`+batch+`"`)
	}
	if s.Sum("svmtree_node_duration_seconds_sum", `node="0"`) <= 0 {
		t.Error("the root was never timed")
	}
}

func TestDriftShowsWithoutLabels(t *testing.T) {
	if testing.Short() {
		t.Skip("trains on satimage")
	}
	s := servertest.Start(t, servertest.Config(t))
	test := s.TrainSet(t.Context(), data.Satimage)
	classify := func(routing svmtreev1.Routing) {
		_, err := s.Classify(t.Context(), &svmtreev1.ClassifyRequest{Model: "satimage", Packed: wire.Packed(test), Routing: routing})
		check(t, err)
	}
	classify(svmtreev1.Routing_ROUTING_MEMBERSHIP)
	classify(svmtreev1.Routing_ROUTING_HARD) // has no band, so must not dilute the share
	expected, seen := s.Sum("svmtree_expected_band_ratio"), s.Sum("svmtree_root_rows_total", "inside")/s.Sum("svmtree_root_rows_total")
	if expected == 0 || math.Abs(seen-expected) > 0.03 {
		t.Errorf("%.3f of ordinary rows were inside the root's band; expected %.3f", seen, expected)
	}
	wantSum(t, s, 0, "svmtree_out_of_range_rows_total")

	for i := range test.Values {
		test.Values[i] *= 10
	}
	classify(svmtreev1.Routing_ROUTING_MEMBERSHIP)
	wantSum(t, s, test.Rows, "svmtree_out_of_range_rows_total")
}

func TestLongChainHasShortLabelsAndBaselineHasNoNodes(t *testing.T) {
	s := servertest.Start(t, servertest.Config(t))
	var rows []*svmtreev1.Row
	for class := range 200 {
		rows = append(rows, &svmtreev1.Row{Label: fmt.Sprint("class ", class), Features: []float64{float64(class * class)}})
	}
	for name, structure := range map[string]string{"chain": "distance", "baseline": "one-vs-rest"} {
		_, err := s.Train(t.Context(), &svmtreev1.TrainRequest{
			Model: name, Rows: rows, Wait: true, Options: &modelv1.TrainOptions{Cost: new(1.0), Gamma: new(1.0), Structure: structure},
		})
		check(t, err)
	}
	wantSum(t, s, 199, "svmtree_node_info", `model="chain"`)
	for line := range strings.Lines(s.Metrics()) {
		if strings.HasPrefix(line, "svmtree_node_") && (len(line) > 250 || strings.Contains(line, "baseline")) {
			t.Fatalf("unwanted series: %s", line)
		}
	}
}
