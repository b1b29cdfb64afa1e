package telemetry

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// A version has a hundred series or more, and a server may hold thousands of
// versions. Idle ones get series only while the total stays under idleSeries.
const (
	idleSeries = 10_000
	maxSeries  = 100_000
	// idleAfter is longer than any alert looks back.
	idleAfter = time.Hour
)

var modelsAbridged = prometheus.NewDesc("svmtree_models_abridged",
	"Loaded versions whose series were left out to bound the scrape.", []string{"state"}, nil)

type modelKey struct{ name, version string }

// modelSet collects the series of the loaded versions.
type modelSet struct {
	mu     sync.Mutex
	models map[modelKey]*Model
}

func (s *modelSet) add(m *Model) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.models[m.key] = m
}

func (s *modelSet) remove(m *Model) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.models[m.key] == m { // the version may have been loaded again since
		delete(s.models, m.key)
	}
}

// Describe sends nothing, which tells Prometheus that the series come and go.
func (*modelSet) Describe(chan<- *prometheus.Desc) {}

// Collect sends the series of as many versions as fit. A busy version that does
// not fit still has its totals.
func (s *modelSet) Collect(out chan<- prometheus.Metric) {
	busy, idle := s.ranked(time.Now())
	var series, busyLeft, idleLeft int
	for _, m := range busy {
		m.collectTotals(out)
		if series += m.seriesCount(); series <= maxSeries {
			m.collectDetails(out)
		} else {
			busyLeft++
		}
	}
	for _, m := range idle {
		if series += m.seriesCount(); series <= idleSeries {
			m.collectTotals(out)
			m.collectDetails(out)
		} else {
			idleLeft++
		}
	}
	out <- prometheus.MustNewConstMetric(modelsAbridged, prometheus.GaugeValue, float64(busyLeft), "busy")
	out <- prometheus.MustNewConstMetric(modelsAbridged, prometheus.GaugeValue, float64(idleLeft), "idle")
}

// ranked returns the busy versions, those with most rows first, and the idle
// ones, newest first so that a new version's series start from zero.
func (s *modelSet) ranked(now time.Time) (busy, idle []*Model) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.models {
		if rows := m.rows(); rows != m.scrapedRows {
			m.scrapedRows, m.busyAt = rows, now
		}
		if now.Sub(m.busyAt) < idleAfter {
			busy = append(busy, m)
		} else {
			idle = append(idle, m)
		}
	}
	newest := func(a, b *Model) int {
		return cmp.Or(b.loadedAt.Compare(a.loadedAt), cmp.Compare(a.key.name, b.key.name))
	}
	slices.SortFunc(busy, func(a, b *Model) int { return cmp.Or(cmp.Compare(b.scrapedRows, a.scrapedRows), newest(a, b)) })
	slices.SortFunc(idle, newest)
	return busy, idle
}
