package guard

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
)

const (
	// smallBytes is the memory that a call may take without reserving it, so
	// that one-row calls share no lock and never wait behind batches.
	smallBytes = 64 << 10

	// How long to wait for memory. A stream has more to lose by being shed.
	callPatience   = time.Second
	streamPatience = 30 * time.Second
)

// call is one call in flight: the stream that its handler sees, for one goroutine.
type call struct {
	grpc.ServerStream
	server    *Server
	method    *method
	ctx       context.Context
	transport transportStream

	held, kept int64 // memory reserved until the next request, and until the end
	stall      *time.Timer
	pauses     atomic.Int64                  // counts each start and end of a pause, so it is odd during one
	cutOff     atomic.Pointer[status.Status] // why the guard ended the call, if it did
	header     [5]byte
}

type callKey struct{}

// Context returns the call's context, through which Reserve finds it.
func (c *call) Context() context.Context { return c.ctx }

func (c *call) run(service any) error {
	ctx := c.ServerStream.Context()
	c.ctx = context.WithValue(ctx, callKey{}, c)
	var ok bool
	if c.transport, ok = grpc.ServerTransportStreamFromContext(ctx).(transportStream); !ok {
		return errors.New("this build's grpc-go cannot enforce the size limits; build with the version in go.mod")
	}
	switch desc := &c.method.desc; {
	case desc.ServerStreams && desc.ClientStreams:
		return c.runConversation(service)
	case desc.ServerStreams:
		return c.runUntilDrain(service)
	default:
		return desc.Handler(service, c)
	}
}

func (c *call) end() {
	c.server.memory.give(c.held + c.kept)
}

// reserve adds bytes to the call's held or kept memory.
func (c *call) reserve(account *int64, bytes int64) error {
	patience := callPatience
	if c.method.desc.ClientStreams || c.method.desc.ServerStreams {
		patience = streamPatience
	}
	if err := c.server.memory.take(c.ctx, c.held+c.kept, bytes, patience); err != nil {
		return err
	}
	*account += bytes
	return nil
}

// Reserve sets memory aside for a handler's answer to its current request.
func Reserve(ctx context.Context, bytes int64) error {
	if bytes <= smallBytes {
		return nil
	}
	c := ctx.Value(callKey{}).(*call)
	return c.reserve(&c.held, bytes)
}

// Release gives back the memory of the current request and its answer. A
// handler that goes on for long calls it once it has dropped the request.
func Release(ctx context.Context) { ctx.Value(callKey{}).(*call).release() }

func (c *call) release() {
	c.server.memory.give(c.held)
	c.held = 0
}

// Keep sets memory aside for a handler until its call ends.
func Keep(ctx context.Context, bytes int64) error {
	c := ctx.Value(callKey{}).(*call)
	return c.reserve(&c.kept, bytes)
}
