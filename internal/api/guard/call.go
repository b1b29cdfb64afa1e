package guard

import (
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// smallBytes is the memory that a call may take without reserving it, so
	// that one-row calls share no lock and never wait behind batches.
	smallBytes = 64 << 10

	// How long to wait for memory. A stream has more to lose by being shed.
	callPatience   = time.Second
	streamPatience = 30 * time.Second

	// messageTime bounds the arrival of a message that is due or has begun,
	// when the stall timeout is longer.
	messageTime = time.Minute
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
	stalled    atomic.Bool
	header     [5]byte
}

type callKey struct{}

// Context returns the call's context, through which Reserve finds it.
func (c *call) Context() context.Context { return c.ctx }

func (c *call) run(service any) error {
	ctx := c.ServerStream.Context()
	c.ctx = context.WithValue(ctx, callKey{}, c)
	c.transport = grpc.ServerTransportStreamFromContext(ctx).(transportStream)
	if desc := &c.method.desc; desc.ServerStreams && !desc.ClientStreams {
		return c.runUntilDrain(service)
	}
	return c.method.desc.Handler(service, c)
}

// runUntilDrain runs a stream that only sends. A watch has no end of its own,
// so shutdown cancels its context instead of waiting for it.
func (c *call) runUntilDrain(service any) error {
	var cancel context.CancelFunc
	c.ctx, cancel = context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(c.server.draining, cancel)()
	err := c.method.desc.Handler(service, c)
	if err != nil && c.server.draining.Err() != nil {
		return status.Error(codes.Unavailable, "the server is shutting down; call again")
	}
	return err
}

// awaitClient ends the call unless c.stall is stopped in time.
func (c *call) awaitClient(limit time.Duration) {
	if c.stall != nil {
		c.stall.Reset(limit)
		return
	}
	c.stall = time.AfterFunc(limit, func() {
		c.stalled.Store(true)
		_ = c.transport.WriteStatus(c.stallStatus()) // fails only if the call has already ended
	})
}

func (c *call) stallStatus() *status.Status {
	return status.New(codes.DeadlineExceeded, "the client took too long to send or read a message (--stall-timeout)")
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

// Keep sets memory aside for a handler until its call ends.
func Keep(ctx context.Context, bytes int64) error {
	c := ctx.Value(callKey{}).(*call)
	return c.reserve(&c.kept, bytes)
}
