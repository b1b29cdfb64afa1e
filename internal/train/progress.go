package train

import (
	"math"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/smo"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// The phases that progress reports name, in their order.
const (
	PhaseScaling   = "scaling"
	PhaseDesigning = "designing"
	PhaseTuning    = "tuning"
	PhaseSolving   = "solving"
	PhaseRunoff    = "runoff"
)

const (
	reportEvery = 50 * time.Millisecond
	// coldGap is the KKT violation when every α is 0.
	coldGap = 2
	// minShareForEstimate is how much of a phase it takes to guess at the rest.
	minShareForEstimate = 0.02
)

// Tracker turns the steps of a phase into progress reports, one at a time. A
// nil Tracker does nothing.
type Tracker struct {
	report func(*modelv1.Progress)

	mu                 sync.Mutex
	phase              string
	done, total        int
	effortDone, effort float64
	running            []*solving
	began, reported    time.Time
}

// solving is a problem under way.
type solving struct{ effort, gap, tolerance float64 }

// NewTracker returns nil if there is no report to call.
func NewTracker(report func(*modelv1.Progress)) *Tracker {
	if report == nil {
		return nil
	}
	return &Tracker{report: report}
}

// Begin starts a phase whose steps' efforts, in any unit, add up to effort.
func (t *Tracker) Begin(phase string, steps int, effort float64) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.phase, t.done, t.total, t.effortDone, t.effort, t.began = phase, 0, steps, 0, effort, time.Now()
	t.publish(true)
}

// Advance counts steps as done.
func (t *Tracker) Advance(steps int, effort float64) {
	if t == nil || steps == 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.count(steps, effort)
}

func (t *Tracker) count(steps int, effort float64) {
	t.done, t.effortDone = t.done+steps, t.effortDone+effort
	t.publish(t.done == t.total)
}

// watch follows the gap of a problem that is about to be solved.
func (t *Tracker) watch(p *smo.Problem, effort float64) *solving {
	if t == nil {
		return nil
	}
	s := &solving{effort: effort, tolerance: p.Tolerance}
	p.Progress = func(gap float64) {
		t.mu.Lock()
		defer t.mu.Unlock()
		s.gap = gap
		t.publish(false)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running = append(t.running, s)
	return s
}

// finish counts a watched problem as so many steps done.
func (t *Tracker) finish(s *solving, steps int) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running = slices.DeleteFunc(t.running, func(other *solving) bool { return other == s })
	t.count(steps, s.effort)
}

// share estimates how much of a problem is done: SMO's gap falls about geometrically.
func (s *solving) share() float64 {
	if s.gap <= 0 {
		return 0
	}
	return min(max(math.Log(coldGap/s.gap)/math.Log(coldGap/s.tolerance), 0), 1)
}

func (t *Tracker) publish(always bool) {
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
