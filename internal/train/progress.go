package train

import (
	"math"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// The phases that progress reports name, in their order.
const (
	PhaseScaling     = "scaling"
	PhaseTuning      = "tuning"
	PhaseDesigning   = "designing"
	PhaseCalibrating = "calibrating"
	PhaseSolving     = "solving"
	PhaseRunoff      = "runoff"
)

const (
	reportEvery = 50 * time.Millisecond
	// coldGap is the KKT violation when every α is 0.
	coldGap = 2
	// So much of a job must be done to guess at the rest: in whole machines, or with those under way.
	leastFinished, leastUnderWay = 0.02, 0.2
)

// Tracker turns the steps of a job into progress reports, one at a time. A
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

// solving is a machine being fitted.
type solving struct {
	tracker                *Tracker
	effort, gap, tolerance float64
}

// NewTracker returns nil if there is no report to call.
func NewTracker(report func(*modelv1.Progress)) *Tracker {
	if report == nil {
		return nil
	}
	return &Tracker{report: report}
}

// Begin starts a phase of so many steps.
func (t *Tracker) Begin(phase string, steps int) {
	t.change(true, func() { t.phase, t.done, t.total = phase, 0, steps })
}

// Advance counts steps of the phase as done. The last is left to Complete.
func (t *Tracker) Advance(steps int) {
	t.change(false, func() { t.done = min(t.done+steps, t.total-1) })
}

// Complete ends a phase, which may have taken fewer steps than it announced.
func (t *Tracker) Complete() { t.change(true, func() { t.done = t.total }) }

// Expect says how much effort the rest of the job will take.
func (t *Tracker) Expect(effort float64) {
	t.change(false, func() {
		if t.effort == 0 {
			t.began = time.Now()
		}
		t.effort = t.effortDone + effort
	})
}

// Effort estimates the work of fitting a plan to so many of the examples' rows.
func (e *Examples) Effort(p Plan, budget Budget, rows int) (effort float64) {
	for _, sides := range p.Sides {
		effort += budget.effort((e.size(sides.Left) + e.size(sides.Right)) * rows / len(e.Class))
	}
	return effort
}

// effort says how the time to fit a machine grows with its rows.
func (b Budget) effort(rows int) float64 {
	if b.Exact() {
		return math.Pow(float64(rows), 1.5)
	}
	return float64(rows) * float64(b) / 16
}

func (t *Tracker) change(alwaysReport bool, change func()) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.done
	change()
	t.publish(alwaysReport || t.done > before && t.done == t.total)
}

// watch follows a machine that is about to be fitted.
func (t *Tracker) watch(effort, tolerance float64) *solving {
	s := &solving{tracker: t, effort: effort, tolerance: tolerance}
	t.change(false, func() { t.running = append(t.running, s) })
	return s
}

func (s *solving) report(gap float64) { s.tracker.change(false, func() { s.gap = gap }) }

// finish counts the machine's effort as done, and as a step of the phase if it is one.
func (s *solving) finish(isStep bool) {
	t := s.tracker
	t.change(false, func() {
		t.running = slices.DeleteFunc(t.running, func(other *solving) bool { return other == s })
		t.effortDone += s.effort
		if isStep {
			t.done++
		}
	})
}

// share estimates how much of a problem is done. SMO's gap falls about geometrically,
// but only once the slow first rounds have found most support vectors.
func (s *solving) share() float64 {
	if s.gap <= 0 {
		return 0
	}
	return math.Sqrt(min(max(math.Log(coldGap/s.gap)/math.Log(coldGap/s.tolerance), 0), 1))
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
	if t.effort > 0 && (t.effortDone > leastFinished*t.effort || effortDone > leastUnderWay*t.effort) {
		p.SecondsLeft = proto.Float64(now.Sub(t.began).Seconds() * max(t.effort/effortDone-1, 0))
	}
	t.report(p)
}
