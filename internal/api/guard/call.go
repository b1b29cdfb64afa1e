package guard

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/admission"
)

const (
	// messageTime bounds the arrival of a message that is due or has begun,
	// when the stall timeout is longer.
	messageTime = time.Minute
	// drainPause is how long a two-way stream must be idle for shutdown to end it.
	drainPause = time.Second
)

var (
	errStalled      = status.Error(codes.DeadlineExceeded, "the client took too long to send or read a message (--stall-timeout)")
	errShuttingDown = status.Error(codes.Unavailable, "the server is shutting down; call again")
)

// call is one gRPC call in flight: the stream that its handler sees, for one goroutine.
type call struct {
	grpc.ServerStream
	server  *Server
	method  *method
	token   string // the authorization header
	caller  admission.Role
	ctx     context.Context
	cut     context.CancelCauseFunc // ends the call from any goroutine
	stall   *time.Timer
	pauses  atomic.Int64 // counts each start and end of a pause, so it is odd during one
	sending atomic.Bool  // it waits for its client to read
	plain   bool         // its replies are not compressed
	header  [5]byte
}

type callKey struct{}

// Context returns the context that holds the call's ticket.
func (c *call) Context() context.Context { return c.ctx }

func (c *call) run(ctx context.Context, service any) error {
	c.ctx = ctx
	switch {
	case c.method.ServerStreams && c.method.ClientStreams:
		// It holds nothing between requests, so it may pause until shutdown.
		defer context.AfterFunc(c.server.draining, c.cutWhenIdle)()
	case c.method.ServerStreams:
		// A watch has no end of its own, so shutdown cancels its handler's context.
		var cancel context.CancelCauseFunc
		c.ctx, cancel = context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(c.server.draining, func() { cancel(errShuttingDown) })()
	}
	err := c.method.Handler(service, c)
	if err != nil {
		// gRPC wakes the handler when ctx ends, which is before c.ctx hears of it.
		if cause := cmp.Or(context.Cause(ctx), context.Cause(c.ctx)); errors.Is(cause, errStalled) || errors.Is(cause, errShuttingDown) {
			return cause
		}
	}
	return err
}

// reauthorize runs for each message of a stream, so that none outlives its token.
func (c *call) reauthorize() error {
	_, err := c.server.config.Tokens.Load().Authorize(c.token, c.method.role)
	return refusal(err)
}

// cutWhenIdle lets a busy stream go on, and ends one that has paused.
func (c *call) cutWhenIdle() {
	for {
		before := c.pauses.Load()
		select {
		case <-c.ctx.Done():
			return
		case <-time.After(drainPause):
		}
		if before%2 == 1 && c.pauses.Load() == before {
			c.cut(errShuttingDown)
			return
		}
	}
}

// awaitClient ends the call unless stopAwaiting comes in time.
func (c *call) awaitClient(limit time.Duration) {
	if c.stall != nil {
		c.stall.Reset(limit)
		return
	}
	c.stall = time.AfterFunc(limit, func() {
		unread := c.sending.Load()
		c.cut(errStalled)
		if unread {
			c.hangUp()
		}
	})
}

func (c *call) stopAwaiting() {
	if c.stall != nil {
		c.stall.Stop()
	}
}
