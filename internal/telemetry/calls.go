package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc/codes"
)

// Method is the series of one gRPC method, resolved once so that a successful
// call looks nothing up.
type Method struct {
	handled  *prometheus.CounterVec
	ok       prometheus.Counter
	handling prometheus.Observer
}

// Method makes the series of a registered method.
func (m *Metrics) Method(service, method string) *Method {
	handled := m.handled.MustCurryWith(prometheus.Labels{"grpc_service": service, "grpc_method": method})
	// A rate misses the first errors of a series that did not start from zero,
	// and these are the codes to alert on.
	handled.WithLabelValues(codes.Internal.String())
	handled.WithLabelValues(codes.Unavailable.String())
	return &Method{handled, handled.WithLabelValues(codes.OK.String()), m.handling.WithLabelValues(service, method)}
}

// Handled records a call that was admitted.
func (m *Method) Handled(code codes.Code, took time.Duration) {
	m.Count(code)
	m.handling.Observe(took.Seconds())
}

// Count records a call without its time: quick refusals would flatter the latency.
func (m *Method) Count(code codes.Code) {
	if code == codes.OK {
		m.ok.Inc()
		return
	}
	m.handled.WithLabelValues(code.String()).Inc()
}

// Shed returns the count of calls turned away because the named limit was full.
func (m *Metrics) Shed(limit string) prometheus.Counter {
	return m.shed.WithLabelValues(limit)
}

// WatchLoad exports how much work is in flight, read at each scrape.
func (m *Metrics) WatchLoad(calls, streams, bytes func() int64) {
	for kind, read := range map[string]func() int64{"call": calls, "stream": streams} {
		m.gauge("svmtree_calls_in_flight", "Calls and streams now being handled.",
			prometheus.Labels{"kind": kind}, func() float64 { return float64(read()) })
	}
	m.gauge("svmtree_in_flight_bytes", "Memory reserved for large requests and replies.",
		nil, func() float64 { return float64(bytes()) })
}
