// Package admission decides which calls a server takes on: who may call, how
// many calls run at once, and how much memory they hold. It knows no transport.
package admission

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/semaphore"

	"github.com/svmtree/svmtree/internal/problem"
)

// Limits bounds the work that a server takes on. All must be positive.
type Limits struct {
	MessageBytes  int64 // of one request or reply, after decompression
	Calls         int   // unary calls in flight
	Streams       int   // streaming calls in flight
	InFlightBytes int64 // memory for large requests and replies, all together
	// Stall is how long a call may wait for its client to send or to read.
	// A stream that answers each request may pause between them without limit.
	Stall time.Duration
}

// Gate holds a server's slots and its memory for messages.
type Gate struct {
	Calls, Streams *Slots
	Probes         *Slots // for health checks, which are never shed

	limits     Limits
	memory     *semaphore.Weighted
	reserved   atomic.Int64
	shedMemory func()
}

// Slots bounds the calls of one kind that are in flight.
type Slots struct {
	gate     *Gate
	kind     string
	limit    int64
	patience time.Duration // for memory: a burst queues, and only lasting overload is shed
	used     atomic.Int64
	shed     func()
}

// NewGate returns an idle gate. For each of its limits, shedCounter gives the
// function that counts a call turned away.
func NewGate(limits Limits, shedCounter func(limit string) func()) *Gate {
	g := &Gate{limits: limits, memory: semaphore.NewWeighted(limits.InFlightBytes), shedMemory: shedCounter("bytes")}
	g.Calls = &Slots{gate: g, kind: "calls", limit: int64(limits.Calls), patience: time.Second, shed: shedCounter("calls")}
	// A stream waits longer, as it has more to lose.
	g.Streams = &Slots{gate: g, kind: "streams", limit: int64(limits.Streams), patience: 30 * time.Second, shed: shedCounter("streams")}
	g.Probes = &Slots{gate: g, limit: math.MaxInt64}
	return g
}

// Reserved returns the memory that calls hold now.
func (g *Gate) Reserved() int64 { return g.reserved.Load() }

// Used returns the number of calls in flight.
func (s *Slots) Used() int64 { return s.used.Load() }

// Admit takes a slot, or fails at once. The ticket must be closed.
func (s *Slots) Admit(caller Role) (*Ticket, error) {
	if s.used.Add(1) > s.limit {
		s.used.Add(-1)
		s.shed()
		return nil, problem.Unavailable.Errorf("the server is busy with %d %s (--max-%[2]s); try again shortly", s.limit, s.kind)
	}
	return &Ticket{slots: s, caller: caller}, nil
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
