package deploy

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/svmtree/svmtree/internal/testenv"
)

// TestMonitoring has Prometheus watch two copies of the satimage model. One is
// sent its test rows, and the other the same rows shifted.
func TestMonitoring(t *testing.T) {
	t.Parallel()
	server := testenv.StartServer(t)
	prom := startPrometheus(t, server.HTTPAddr)
	address := "SVMTREE_SERVER=" + server.GRPCAddr
	steady, shifted := []string{address, "MODEL=steady"}, []string{address, "MODEL=shifted", "SHIFT=60"}

	example(t, steady, "train")
	example(t, shifted, "train")
	prom.await(t, `count(svmtree_rows_total) == 2`) // a rate needs a sample from before the traffic
	refused(t, client(t, steady, "models", "show", "missing"), "missing")
	prom.await(t, `grpc_server_handled_total{grpc_code="NotFound"} > 0`)
	refused(t, client(t, steady, "models", "show", "missing"), "missing")
	example(t, steady, "traffic")
	example(t, shifted, "traffic")
	prom.await(t, fmt.Sprintf(`count(svmtree_rows_total == %d) == 2`, exampleRows))

	t.Run("promtool accepts the metrics", func(t *testing.T) {
		lint := exec.Command(testenv.Program(t, "promtool"), "check", "metrics")
		lint.Stdin = strings.NewReader(server.Metrics())
		run(t, lint)
	})
	t.Run("the node graph is the tree", func(t *testing.T) { checkNodeGraph(t, prom) })
	t.Run("alerts read metrics that exist", func(t *testing.T) { checkAlertMetrics(t, prom) })
	t.Run("only shifted rows trip the drift alerts", func(t *testing.T) { checkDrift(t, prom) })

	file := filepath.Join(t.TempDir(), "steady.svmtree")
	run(t, client(t, steady, "models", "export", "steady", file))
	run(t, client(t, steady, "models", "import", "steady", file, "--alias", "canary"))
	run(t, client(t, steady, "models", "shadow", "steady", "default", "canary"))
	prom.await(t, `svmtree_compared_rows_total{outcome="agree"} == 0`)
	example(t, steady, "traffic")
	prom.await(t, fmt.Sprintf(`svmtree_compared_rows_total{outcome="agree"} == %d`, exampleRows))
	t.Run("every dashboard query has data", func(t *testing.T) { checkDashboards(t, prom) })
}

func checkDrift(t *testing.T, prom prometheus) {
	// Until the rules have seen all the traffic, silence would prove nothing.
	prom.await(t, fmt.Sprintf(`count(model:svmtree_root_rows:increase15m >= %d) == 2`, exampleRows))
	testenv.Eventually(t, func() error {
		samples, err := prom.query(`ALERTS{alertstate="firing", alertname=~"SvmtreeBandDrift|SvmtreeRowsOutOfRange"}`)
		if err != nil {
			return err
		}
		var firing []string
		for _, s := range samples {
			firing = append(firing, s.Labels["alertname"]+" "+s.Labels["model"])
		}
		slices.Sort(firing)
		if diff := cmp.Diff([]string{"SvmtreeBandDrift shifted", "SvmtreeRowsOutOfRange shifted"}, firing); diff != "" {
			return fmt.Errorf("firing alerts (-want +got):\n%s", diff)
		}
		return nil
	})
}

// checkAlertMetrics ties the rules to the server, since their unit tests make up
// their own series.
func checkAlertMetrics(t *testing.T, prom prometheus) {
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert, Expr string
				Annotations map[string]string
			}
		}
	}
	check(t, yaml.Unmarshal([]byte(read(t, deployed("prometheus/alerts.yml"))), &file))
	selector := regexp.MustCompile(`\b(model:)?(svmtree|grpc_server)_[\w:]+(\{[^}]*\})?`)
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			if rule.Alert != "" && rule.Annotations["action"] == "" {
				t.Errorf("%s does not say what to do", rule.Alert)
			}
			for _, series := range selector.FindAllString(rule.Expr, -1) {
				prom.await(t, series)
			}
		}
	}
}
