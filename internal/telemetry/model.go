package telemetry

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/routing"
)

// Reading the clock at every node would cost as much as a small node itself,
// so only one call in timedEvery is timed, and batches big enough not to notice.
const (
	timedEvery = 64
	timedRows  = 256
)

// batchSizes names the size classes of svmtree_classify_duration_seconds.
var batchSizes = [...]string{"1", "2-32", "33-1024", "1025+"}

func batchSize(rows int) int {
	switch {
	case rows <= 1:
		return 0
	case rows <= 32:
		return 1
	case rows <= 1024:
		return 2
	default:
		return 3
	}
}

// Model counts the live traffic of one loaded version. Recording takes no
// lock: the counts are atomics, which become series only when scraped.
type Model struct {
	key     modelKey
	set     *modelSet
	classes []string
	facts   []prometheus.Metric // series that never change

	// The set's lock guards these. Scrapes keep them, so that calls need not.
	loadedAt, busyAt time.Time
	scrapedRows      int64

	calls, outOfRange, bandRows atomic.Int64
	rootInside, rootOutside     atomic.Int64
	predictions                 []atomic.Int64
	nodes                       []nodeCounts
	durations                   [len(batchSizes)]prometheus.Histogram
}

type nodeCounts struct {
	left, right, both   atomic.Int64
	timedRows, timedFor atomic.Int64
}

// LoadModel starts the series of a version, which last until its Unload.
func (m *Metrics) LoadModel(name string, version int32, trained *model.Model) *Model {
	series := &Model{
		key:         modelKey{name, strconv.Itoa(int(version))},
		set:         m.models,
		loadedAt:    time.Now(),
		classes:     trained.Classes,
		predictions: make([]atomic.Int64, len(trained.Classes)),
		nodes:       make([]nodeCounts, len(trained.Tree)),
	}
	series.facts = series.describe(trained)
	for i, batch := range batchSizes {
		series.durations[i] = prometheus.NewHistogram(prometheus.HistogramOpts{
			Name:        "svmtree_classify_duration_seconds",
			Help:        "Time to scale and route the rows of a call, by their number.",
			ConstLabels: prometheus.Labels{"model": name, "version": series.key.version, "batch": batch},
			Buckets:     latencyBuckets,
		})
	}
	m.models.add(series)
	return series
}

// Unload removes the version's series.
func (m *Model) Unload() { m.set.remove(m) }

// ShouldTime says whether the next call, of this many rows, should time its nodes.
func (m *Model) ShouldTime(rows int) bool {
	return rows >= timedRows || m.calls.Add(1)%timedEvery == 1
}

// Record counts a call's rows.
func (m *Model) Record(result *routing.Result, options routing.Options, took time.Duration) {
	m.durations[batchSize(len(result.Class))].Observe(took.Seconds())
	m.recordClasses(result.Class)
	var outOfRange int64
	for _, far := range result.OutOfRange {
		if far {
			outOfRange++
		}
	}
	add(&m.outOfRange, outOfRange)
	add(&m.bandRows, result.BandRows)
	// Only under the band that the model was trained with does the root's share say anything about drift.
	if len(result.Nodes) > 0 && options.Rule != routing.Hard && (options.Band == 0 || options.Band == 1) {
		root := result.Nodes[0]
		add(&m.rootInside, root.Both)
		add(&m.rootOutside, root.Left+root.Right)
	}
	for _, visits := range result.Nodes {
		node := &m.nodes[visits.Node]
		add(&node.left, visits.Left)
		add(&node.right, visits.Right)
		add(&node.both, visits.Both)
		if visits.Elapsed > 0 {
			node.timedRows.Add(visits.Left + visits.Right + visits.Both)
			node.timedFor.Add(int64(visits.Elapsed))
		}
	}
}

// recordClasses makes one atomic addition a row or one a class, whichever is fewer.
func (m *Model) recordClasses(classes []int32) {
	if len(classes) <= len(m.predictions) {
		for _, class := range classes {
			m.predictions[class].Add(1)
		}
		return
	}
	tally := make([]int64, len(m.predictions))
	for _, class := range classes {
		tally[class]++
	}
	for class, rows := range tally {
		add(&m.predictions[class], rows)
	}
}

// add leaves the count's cache line alone when there is nothing to add.
func add(count *atomic.Int64, n int64) {
	if n != 0 {
		count.Add(n)
	}
}
