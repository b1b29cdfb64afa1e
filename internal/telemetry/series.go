package telemetry

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/svmtree/svmtree/internal/model"
)

func modelDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"model", "version"}, labels...), nil)
}

var (
	nodeVisits = modelDesc("svmtree_node_visits_total",
		"Rows that reached a node, by the branch taken; both means inside the band.", "node", "branch")
	nodeDuration = modelDesc("svmtree_node_duration_seconds", "Time spent at a node and the rows it was spent on, sampled.", "node")
	nodeInfo     = modelDesc("svmtree_node_info",
		"Always 1; the labels give a node's parent and the classes on each side.", "node", "parent", "left", "right")
	predictions  = modelDesc("svmtree_predictions_total", "Rows given each label.", "class")
	rowsTotal    = modelDesc("svmtree_rows_total", "Rows classified.")
	outOfRange   = modelDesc("svmtree_out_of_range_rows_total", "Rows far outside the training range.")
	bandRows     = modelDesc("svmtree_band_rows_total", "Rows that entered the band of any node.")
	rootRows     = modelDesc("svmtree_root_rows_total", "Rows inside and outside the root's band, of calls that kept the usual band.", "band")
	expectedBand = modelDesc("svmtree_expected_band_ratio", "The share of rows expected inside the root's band: its share of support vectors.")
	trainingRows = modelDesc("svmtree_training_rows", "Rows that the version was trained on.")
	modelInfo    = modelDesc("svmtree_model_info", "Always 1; the labels say how the version was built.", "structure", "kernel")
	modelMemory  = modelDesc("svmtree_model_memory_bytes", "Memory that the loaded version takes.")
)

// rows returns the number of rows classified so far.
func (m *Model) rows() (total int64) {
	for class := range m.predictions {
		total += m.predictions[class].Load()
	}
	return total
}

func (m *Model) collectTotals(out chan<- prometheus.Metric) {
	out <- m.counter(rowsTotal, m.rows())
	out <- m.counter(outOfRange, m.outOfRange.Load())
}

// seriesCount is about how many series the version has in full.
func (m *Model) seriesCount() int {
	const totals, perHistogram, perNode = 5, 3, 5
	return len(m.facts) + totals + len(m.durations)*(len(latencyBuckets)+perHistogram) + len(m.classes) + perNode*len(m.nodes)
}

func (m *Model) collectDetails(out chan<- prometheus.Metric) {
	for _, fact := range m.facts {
		out <- fact
	}
	for _, duration := range m.durations {
		out <- duration
	}
	for class, label := range m.classes {
		out <- m.counter(predictions, m.predictions[class].Load(), label)
	}
	if len(m.nodes) > 0 {
		out <- m.counter(bandRows, m.bandRows.Load())
		out <- m.counter(rootRows, m.rootInside.Load(), "inside")
		out <- m.counter(rootRows, m.rootOutside.Load(), "outside")
	}
	for i := range m.nodes {
		counts, node := &m.nodes[i], strconv.Itoa(i)
		out <- m.counter(nodeVisits, counts.left.Load(), node, "left")
		out <- m.counter(nodeVisits, counts.right.Load(), node, "right")
		out <- m.counter(nodeVisits, counts.both.Load(), node, "both")
		out <- prometheus.MustNewConstSummary(nodeDuration, uint64(counts.timedRows.Load()),
			time.Duration(counts.timedFor.Load()).Seconds(), nil, m.labels(node)...)
	}
}

// describe returns the series that are known from the model alone.
func (m *Model) describe(trained *model.Model) []prometheus.Metric {
	options := trained.Training.GetOptions()
	structure := options.GetStructure()
	if strings.Contains(structure, "(") {
		structure = "custom" // a written-out tree is too long for a label
	}
	kernel := strings.ToLower(strings.TrimPrefix(options.GetKernel().String(), "KERNEL_"))
	facts := []prometheus.Metric{
		m.gauge(modelInfo, 1, structure, kernel),
		m.gauge(modelMemory, float64(trained.MemoryBytes())),
		m.gauge(trainingRows, float64(trained.Training.GetRows())),
	}
	if len(trained.Tree) > 0 {
		root := trained.Machines[0]
		facts = append(facts, m.gauge(expectedBand, float64(root.SupportVectors)/float64(max(root.Rows, 1))))
	}
	parents := make([]string, len(trained.Tree))
	for i, split := range trained.Tree {
		node := strconv.Itoa(i)
		for _, child := range []model.Child{split.Left, split.Right} {
			if !child.IsLeaf() {
				parents[child] = node
			}
		}
		facts = append(facts, m.gauge(nodeInfo, 1, node, parents[i], sideLabel(trained, split.Left), sideLabel(trained, split.Right)))
	}
	return facts
}

// sideLabel lists the classes under a child. It is cut short, or the labels of
// a long chain would grow with the square of its classes.
func sideLabel(trained *model.Model, child model.Child) string {
	const enough = 80 // bytes
	classes := trained.Tree.Classes(child)
	label := trained.Classes[classes[0]]
	for i, class := range classes[1:] {
		if len(label)+len(trained.Classes[class]) > enough {
			return fmt.Sprintf("%s +%d more", label, len(classes)-1-i)
		}
		label += ", " + trained.Classes[class]
	}
	return label
}

func (m *Model) counter(desc *prometheus.Desc, count int64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(count), m.labels(labels...)...)
}

func (m *Model) gauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, m.labels(labels...)...)
}

func (m *Model) labels(more ...string) []string {
	return append([]string{m.key.name, m.key.version}, more...)
}
