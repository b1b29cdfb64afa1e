// Package admission decides which calls a server takes on: who may call, how
// many calls run at once, and how much memory they hold. It knows no transport.
package admission

import (
	"math"
	"sync"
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
	Streams       int   // streaming calls in flight, for each method
	InFlightBytes int64 // memory for large requests and replies, all together
	// Stall is how long a call may wait for its client to send or to read.
	// A stream that answers each request may pause between them without limit.
	Stall time.Duration
}

// CallPatience is how long a unary call waits for memory before it is shed.
const CallPatience = time.Second

// Gate holds a server's slots and its memory for messages.
type Gate struct {
	CallSlots  *Slots // shared by the unary methods
	ProbeSlots *Slots // for health checks, which are never shed

	limits                 Limits
	memory                 *semaphore.Weighted
	reserved               atomic.Int64
	shedMemory, shedStream func()

	mu          sync.Mutex
	streamSlots []*Slots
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
	g := &Gate{limits: limits, memory: semaphore.NewWeighted(limits.InFlightBytes), shedMemory: shedCounter("bytes"), shedStream: shedCounter("streams")}
	g.CallSlots = &Slots{gate: g, kind: "calls", limit: int64(limits.Calls), patience: CallPatience, shed: shedCounter("calls")}
	g.ProbeSlots = &Slots{gate: g, limit: math.MaxInt64}
	return g
}

// NewStreamSlots returns the slots of one streaming method. Each has its own, so
// that streams which idle or watch cannot keep out an upload.
func (g *Gate) NewStreamSlots() *Slots {
	// A stream waits longer for memory than a call, as it has more to lose.
	slots := &Slots{gate: g, kind: "streams", limit: int64(g.limits.Streams), patience: 30 * time.Second, shed: g.shedStream}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.streamSlots = append(g.streamSlots, slots)
	return slots
}

// Reserved returns the memory that calls hold now.
func (g *Gate) Reserved() int64 { return g.reserved.Load() }

// Calls returns the number of unary calls in flight.
func (g *Gate) Calls() int64 { return g.CallSlots.used.Load() }

// Streams returns the number of streams in flight.
func (g *Gate) Streams() (streams int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, slots := range g.streamSlots {
		streams += slots.used.Load()
	}
	return streams
}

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
