package guard

import (
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
)

// SendMsg sends a reply. gRPC only queues it, so a call with a large one waits
// here until it has left: otherwise replies to slow readers would pile up
// outside every limit.
func (c *call) SendMsg(reply any) error {
	message := reply.(proto.Message)
	large := proto.Size(message) > streamWindow
	if large || c.method.ServerStreams { // a stream's send also waits for the one before
		c.awaitClient(c.server.config.Limits.Stall)
		defer c.stopAwaiting()
	}
	if !large {
		return c.ServerStream.SendMsg(reply)
	}
	tracked := &trackedReply{message: message, sent: make(chan struct{})}
	if err := c.ServerStream.SendMsg(tracked); err != nil {
		return err
	}
	select {
	case <-tracked.sent:
		return nil
	case <-c.ServerStream.Context().Done():
		return c.ServerStream.Context().Err()
	}
}

// trackedReply poses as the pool of its own buffer, to learn when gRPC is done with it.
type trackedReply struct {
	mem.NopBufferPool
	message proto.Message
	sent    chan struct{}
}

func (r *trackedReply) Put(*[]byte) { close(r.sent) }

// codec is the protobuf codec, which also knows a trackedReply.
type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(reply any) (mem.BufferSlice, error) {
	tracked, ok := reply.(*trackedReply)
	if !ok {
		return c.CodecV2.Marshal(reply)
	}
	wire, err := proto.Marshal(tracked.message)
	return mem.BufferSlice{mem.NewBuffer(&wire, tracked)}, err
}
