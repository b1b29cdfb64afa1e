package telemetry

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/svmtree/svmtree/internal/rollout"
)

var (
	comparedRows = prometheus.NewDesc("svmtree_compared_rows_total",
		"Live rows given to both versions of a split or shadow, by whether their labels agree or the second refused the row.",
		[]string{"model", "version", "candidate", "outcome"}, nil)
	uncomparedRows = prometheus.NewDesc("svmtree_uncompared_rows_total",
		"Live rows of splits and shadows that were not compared, so as not to slow callers.", nil, nil)
)

type splitCollector struct{ models *rollout.Manager }

// WatchSplits exports how often the versions of each split and shadow disagree.
func (m *Metrics) WatchSplits(models *rollout.Manager) {
	m.registry.MustRegister(splitCollector{models})
}

func (splitCollector) Describe(out chan<- *prometheus.Desc) {
	out <- comparedRows
	out <- uncomparedRows
}

func (c splitCollector) Collect(out chan<- prometheus.Metric) {
	tallies, skipped := c.models.Tallies()
	out <- prometheus.MustNewConstMetric(uncomparedRows, prometheus.CounterValue, float64(skipped))
	for _, t := range tallies {
		for outcome, rows := range map[string]int64{"agree": t.Agreed, "disagree": t.Disagreed, "refused": t.Refused} {
			out <- prometheus.MustNewConstMetric(comparedRows, prometheus.CounterValue, float64(rows),
				t.Name, strconv.Itoa(int(t.Version)), strconv.Itoa(int(t.Candidate)), outcome)
		}
	}
}
