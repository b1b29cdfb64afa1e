package telemetry

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/svmtree/svmtree/internal/jobs"
	"github.com/svmtree/svmtree/internal/rollout"
	"github.com/svmtree/svmtree/internal/store"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// countTimeout keeps a slow store from failing the whole scrape.
const countTimeout = 2 * time.Second

var (
	storeUp      = prometheus.NewDesc("svmtree_store_up", "1 while the store answers.", nil, nil)
	storeSize    = prometheus.NewDesc("svmtree_store_size_bytes", "The size of the database.", nil, nil)
	modelsLoaded = prometheus.NewDesc("svmtree_models_loaded", "Versions in memory.", nil, nil)
	modelsFailed = prometheus.NewDesc("svmtree_models_failed", "Stored versions that this process could not load, and files of --import-dir that it refused.", nil, nil)
	jobsInState  = prometheus.NewDesc("svmtree_jobs", "Unfinished jobs of all processes on the store.", []string{"state"}, nil)
)

// stateCollector reads the state of the server's parts at each scrape.
type stateCollector struct {
	store  *store.Store
	models *rollout.Manager
	queue  *jobs.Queue
}

// WatchState exports the state of the store, the loaded models and the queue.
func (m *Metrics) WatchState(s *store.Store, models *rollout.Manager, queue *jobs.Queue) {
	m.registry.MustRegister(stateCollector{s, models, queue})
}

// WatchServing exports whether the process is one that callers can classify on.
func (m *Metrics) WatchServing(serving func() bool) {
	m.gauge("svmtree_serving", "1 while the process is ready and its role answers calls.", nil, func() float64 {
		if serving() {
			return 1
		}
		return 0
	})
}

func (stateCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{storeUp, storeSize, modelsLoaded, modelsFailed, jobsInState} {
		out <- desc
	}
}

func (c stateCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	stats := c.models.Stats()
	gauge(modelsLoaded, stats.Loaded)
	gauge(modelsFailed, stats.Failed)
	if !c.store.Reachable() {
		gauge(storeUp, 0)
		return
	}
	gauge(storeUp, 1)
	ctx, cancel := context.WithTimeout(context.Background(), countTimeout)
	defer cancel()
	if size, err := c.store.Size(ctx); err == nil {
		out <- prometheus.MustNewConstMetric(storeSize, prometheus.GaugeValue, float64(size))
	}
	if counts, err := c.queue.Counts(ctx); err == nil {
		for _, state := range []svmtreev1.JobState{svmtreev1.JobState_JOB_STATE_QUEUED, svmtreev1.JobState_JOB_STATE_RUNNING} {
			gauge(jobsInState, counts[state], stateLabel(state))
		}
	}
}
