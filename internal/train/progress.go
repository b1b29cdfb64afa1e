package train

import (
	"math"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const (
	reportEvery = 50 * time.Millisecond
	// coldGap is the KKT violation when every α is 0.
	coldGap = 2
	// minShareForEstimate is how much of a phase it takes to guess at the rest.
	minShareForEstimate = 0.02
)

// tracker turns the steps of a phase into progress reports, one at a time. A
// nil tracker, and its nil steps, do nothing.
type tracker struct {
	report func(*modelv1.Progress)

	mu                 sync.Mutex
	phase              string
	done, total        int
	effortDone, effort float64
	running            []*step
	began, reported    time.Time
}

// step is a piece of a phase that is under way.
type step struct {
	tracker        *tracker
	effort         float64
	gap, tolerance float64
}

func newTracker(report func(*modelv1.Progress)) *tracker {
	if report == nil {
		return nil
	}
	return &tracker{report: report}
}

// begin starts a phase whose steps' efforts, in any unit, add up to effort.
func (t *tracker) begin(phase string, steps int, effort float64) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.phase, t.done, t.total, t.effortDone, t.effort, t.began = phase, 0, steps, 0, effort, time.Now()
	t.publish(true)
}

// advance counts steps as done that were never started on their own.
func (t *tracker) advance(steps int, effort float64) {
	if t == nil || steps == 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.count(steps, effort)
}

func (t *tracker) count(steps int, effort float64) {
	t.done, t.effortDone = t.done+steps, t.effortDone+effort
	t.publish(t.done == t.total)
}

func (t *tracker) start(effort, tolerance float64) *step {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &step{tracker: t, effort: effort, tolerance: tolerance}
	t.running = append(t.running, s)
	return s
}

// watcher returns the function that a solver tells its gap.
func (s *step) watcher() func(gap float64) {
	if s == nil {
		return nil
	}
	return func(gap float64) {
		s.tracker.mu.Lock()
		defer s.tracker.mu.Unlock()
		s.gap = gap
		s.tracker.publish(false)
	}
}

func (s *step) finish() {
	if s == nil {
		return
	}
	t := s.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running = slices.DeleteFunc(t.running, func(other *step) bool { return other == s })
	t.count(1, s.effort)
}

// share estimates how much of a step is done: SMO's gap falls about geometrically.
func (s *step) share() float64 {
	if s.gap <= 0 {
		return 0
	}
	return min(max(math.Log(coldGap/s.gap)/math.Log(coldGap/s.tolerance), 0), 1)
}

func (t *tracker) publish(always bool) {
	now := time.Now()
	if !always && now.Sub(t.reported) < reportEvery {
		return
	}
	t.reported = now
	p := &modelv1.Progress{Phase: t.phase, Done: int32(t.done), Total: int32(t.total)}
	effortDone := t.effortDone
	for _, s := range t.running {
		p.Gap = max(p.Gap, s.gap)
		effortDone += s.effort * s.share()
	}
	if effortDone > minShareForEstimate*t.effort {
		p.SecondsLeft = proto.Float64(now.Sub(t.began).Seconds() * max(t.effort/effortDone-1, 0))
	}
	t.report(p)
}
