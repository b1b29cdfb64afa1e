// Package telemetry owns what the server tells its operator: Prometheus
// metrics, OpenTelemetry traces and logs.
package telemetry

import (
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/svmtree/svmtree/internal/version"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// latencyBuckets runs from one row of a small model to a very large batch.
var latencyBuckets = []float64{
	1e-6, 2.5e-6, 5e-6, 1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4,
	.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10,
}

// Metrics is one server's metrics, in a registry of their own.
type Metrics struct {
	// Panics counts the panics that handlers were rescued from.
	Panics prometheus.Counter

	registry     *prometheus.Registry
	factory      promauto.Factory
	models       *modelSet
	handled      *prometheus.CounterVec
	handling     *prometheus.HistogramVec
	shed         *prometheus.CounterVec
	jobsFinished *prometheus.CounterVec
	jobDuration  prometheus.Histogram
}

// NewMetrics returns metrics that start from zero.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	factory := promauto.With(registry)
	m := &Metrics{
		registry: registry,
		factory:  factory,
		models:   &modelSet{models: map[modelKey]*Model{}},
		Panics: factory.NewCounter(prometheus.CounterOpts{
			Name: "svmtree_panics_total", Help: "Calls that ended in a panic.",
		}),
		handled: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "grpc_server_handled_total", Help: "Calls that ended, refused ones included.",
		}, []string{"grpc_service", "grpc_method", "grpc_code"}),
		handling: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "grpc_server_handling_seconds", Help: "Time from a call's admission to its last reply.", Buckets: latencyBuckets,
		}, []string{"grpc_service", "grpc_method"}),
		shed: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "svmtree_shed_total", Help: "Calls turned away under overload, by the limit that was full.",
		}, []string{"limit"}),
		jobsFinished: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "svmtree_jobs_finished_total", Help: "Jobs that this process saw to their end.",
		}, []string{"state"}),
		jobDuration: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "svmtree_job_duration_seconds", Help: "Time that jobs ran for in this process, without their wait.", Buckets: prometheus.ExponentialBuckets(.01, 4, 11),
		}),
	}
	registry.MustRegister(m.models, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.gauge("svmtree_build_info", "Always 1; the label is the server's release.",
		prometheus.Labels{"version": version.String()}, func() float64 { return 1 })
	for _, state := range []svmtreev1.JobState{
		svmtreev1.JobState_JOB_STATE_SUCCEEDED, svmtreev1.JobState_JOB_STATE_FAILED, svmtreev1.JobState_JOB_STATE_CANCELLED,
	} {
		m.jobsFinished.WithLabelValues(stateLabel(state))
	}
	return m
}

// Handler serves the metrics to Prometheus.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})
}

// JobFinished records the end of a job and, unless that is zero, how long it ran.
func (m *Metrics) JobFinished(state svmtreev1.JobState, ran time.Duration) {
	m.jobsFinished.WithLabelValues(stateLabel(state)).Inc()
	if ran > 0 {
		m.jobDuration.Observe(ran.Seconds())
	}
}

func (m *Metrics) gauge(name, help string, labels prometheus.Labels, read func() float64) {
	m.factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, read)
}

func stateLabel(state svmtreev1.JobState) string {
	return strings.ToLower(strings.TrimPrefix(state.String(), "JOB_STATE_"))
}
