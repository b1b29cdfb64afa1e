package admission

import (
	"context"

	"github.com/svmtree/svmtree/internal/problem"
)

const (
	// SmallBytes is the memory that a call may take without reserving it, so
	// that one-row calls share no lock and never wait behind batches.
	SmallBytes = 64 << 10
	// copies is how often a request is in memory at once: as it arrived, joined,
	// decoded, and as a table.
	copies = 4
	// SmallMessage is the longest request that needs no reservation.
	SmallMessage = SmallBytes / copies
)

// Ticket is one call's slot and memory. It is for one goroutine.
type Ticket struct {
	slots      *Slots
	caller     Role
	held, kept int64 // memory reserved until the next request, and until the end
}

type ticketKey struct{}

// Attach returns the context for the call's handler.
func (t *Ticket) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, ticketKey{}, t)
}

func ticketOf(ctx context.Context) *Ticket { return ctx.Value(ticketKey{}).(*Ticket) }

// Close gives back the call's slot and memory.
func (t *Ticket) Close() {
	t.release(&t.held)
	t.release(&t.kept)
	t.slots.used.Add(-1)
}

// RoleOf returns the role of a handler's caller.
func RoleOf(ctx context.Context) Role { return ticketOf(ctx).caller }

// MessageLimit returns the length of the longest request that the call may send.
func MessageLimit(ctx context.Context) int64 {
	t := ticketOf(ctx)
	if t.caller == Anyone { // strangers get no share of the memory
		return SmallMessage
	}
	return t.slots.gate.limits.MessageBytes
}

// Expect checks a request's length and sets memory aside for it, before it is read.
func Expect(ctx context.Context, length int64) error {
	switch limit := MessageLimit(ctx); {
	case length <= limit:
		return Reserve(ctx, copies*length)
	case RoleOf(ctx) == Anyone:
		return problem.Limit.Errorf("a health check may take at most %s", size(limit))
	default:
		return problem.Limit.Errorf("the message is over the limit of %s (--max-message-size); send it in parts", size(limit))
	}
}

// Reserve sets more memory aside for the current request and its answer.
func Reserve(ctx context.Context, bytes int64) error {
	if bytes <= SmallBytes {
		return nil
	}
	t := ticketOf(ctx)
	return t.reserve(ctx, &t.held, bytes)
}

// Cover reserves whatever the call lacks for a reply that is already made. One
// that is larger than all the memory is sent alone.
func Cover(ctx context.Context, reply int64) error {
	t := ticketOf(ctx)
	return Reserve(ctx, min(reply, t.slots.gate.limits.InFlightBytes)-t.held-t.kept)
}

// Release gives back the memory of the current request and its answer. A
// handler that goes on for long calls it once it has dropped the request.
func Release(ctx context.Context) {
	t := ticketOf(ctx)
	t.release(&t.held)
}

// Keep sets memory aside until the call ends.
func Keep(ctx context.Context, bytes int64) error {
	t := ticketOf(ctx)
	return t.reserve(ctx, &t.kept, bytes)
}

func (t *Ticket) reserve(ctx context.Context, account *int64, bytes int64) error {
	gate := t.slots.gate
	limit := gate.limits.InFlightBytes
	if total := t.held + t.kept + bytes; total > limit {
		return problem.Limit.Errorf("the call needs about %s of memory, over the limit of %s (--max-inflight-size); send less at a time", size(total), size(limit))
	}
	if !gate.memory.TryAcquire(bytes) {
		waiting, cancel := context.WithTimeout(ctx, t.slots.patience)
		defer cancel()
		if gate.memory.Acquire(waiting, bytes) != nil {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			gate.shedMemory()
			return problem.Unavailable.Errorf("the server is busy with %s of messages (--max-inflight-size); try again shortly", size(limit))
		}
	}
	gate.reserved.Add(bytes)
	*account += bytes
	return nil
}

func (t *Ticket) release(account *int64) {
	if *account > 0 {
		t.slots.gate.reserved.Add(-*account)
		t.slots.gate.memory.Release(*account)
		*account = 0
	}
}
