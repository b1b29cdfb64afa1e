package deploy

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/svmtree/svmtree/internal/testenv"
)

// A prometheus is a real Prometheus with the deployed configuration, sped up.
type prometheus struct{ url string }

func startPrometheus(t *testing.T, target string) prometheus {
	t.Helper()
	program, dir := testenv.Program(t, "prometheus"), t.TempDir()

	config := read(t, deployed("prometheus/prometheus.yml"))
	config = regexp.MustCompile(`_interval: \d+s\n`).ReplaceAllString(config, "_interval: 250ms\n")
	config = regexp.MustCompile(`dns_sd_configs:\n.*`).ReplaceAllString(config, fmt.Sprintf("static_configs: [{targets: [%q]}]", target))
	rules := regexp.MustCompile(`for: \w+`).ReplaceAllString(read(t, deployed("prometheus/alerts.yml")), "for: 0s")
	write(t, filepath.Join(dir, "alerts.yml"), rules)

	process := testenv.Start(t, exec.Command(program, "--config.file", write(t, filepath.Join(dir, "prometheus.yml"), config),
		"--storage.tsdb.path", filepath.Join(dir, "data"), "--web.listen-address", "127.0.0.1:0"))
	return prometheus{"http://" + process.WaitForLog(`msg="Listening on".* address=(\S+)`)[1]}
}

// A sample is one series of an instant query's result.
type sample struct {
	Labels map[string]string `json:"metric"`
	Value  [2]json.RawMessage
}

func (p prometheus) query(expr string) ([]sample, error) {
	body, err := testenv.Get(p.url + "/api/v1/query?query=" + url.QueryEscape(expr))
	if err != nil {
		return nil, err
	}
	var reply struct{ Data struct{ Result []sample } }
	err = json.Unmarshal([]byte(body), &reply)
	return reply.Data.Result, err
}

// await returns a query's result once it holds a real number.
func (p prometheus) await(t *testing.T, expr string) (result []sample) {
	t.Helper()
	testenv.Eventually(t, func() (err error) {
		if result, err = p.query(expr); err != nil {
			return err
		}
		for _, s := range result {
			if string(s.Value[1]) != `"NaN"` {
				return nil
			}
		}
		return fmt.Errorf("no data for %s", expr)
	})
	return result
}

func TestAlertRulesPassTheirUnitTests(t *testing.T) {
	t.Parallel()
	promtool := testenv.Program(t, "promtool")
	run(t, exec.Command(promtool, "check", "config", deployed("prometheus/prometheus.yml")))
	run(t, exec.Command(promtool, "test", "rules", deployed("prometheus/alerts_test.yml")))
}
