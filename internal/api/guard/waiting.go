package guard

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// messageTime bounds the arrival of a message that is due or has begun,
	// when the stall timeout is longer.
	messageTime = time.Minute
	// drainPause is the pause after which shutdown takes a conversation for idle.
	drainPause = time.Second
)

var (
	stalled      = status.New(codes.DeadlineExceeded, "the client took too long to send or read a message (--stall-timeout)")
	shuttingDown = status.New(codes.Unavailable, "the server is shutting down; call again")
)

// runUntilDrain runs a stream that only sends. A watch has no end of its own,
// so shutdown cancels its context instead of waiting for it.
func (c *call) runUntilDrain(service any) error {
	var cancel context.CancelFunc
	c.ctx, cancel = context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(c.server.draining, cancel)()
	err := c.method.desc.Handler(service, c)
	if err != nil && c.server.draining.Err() != nil {
		return shuttingDown.Err()
	}
	return err
}

// runConversation runs a stream that answers each request. It holds nothing
// between requests, so it may pause for as long as it likes, until shutdown.
func (c *call) runConversation(service any) error {
	defer context.AfterFunc(c.server.draining, c.cutWhenIdle)()
	return c.method.desc.Handler(service, c)
}

// cutWhenIdle lets a busy conversation go on, and ends one that has paused.
func (c *call) cutWhenIdle() {
	for {
		before := c.pauses.Load()
		select {
		case <-c.ctx.Done():
			return
		case <-time.After(drainPause):
		}
		if before%2 == 1 && c.pauses.Load() == before {
			c.cut(shuttingDown)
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
	c.stall = time.AfterFunc(limit, func() { c.cut(stalled) })
}

func (c *call) stopAwaiting() {
	if c.stall != nil {
		c.stall.Stop()
	}
}

// cut ends the call from another goroutine, which wakes a blocked handler.
func (c *call) cut(why *status.Status) {
	if c.cutOff.CompareAndSwap(nil, why) {
		_ = c.transport.WriteStatus(why) // fails only if the connection is gone
	}
}
