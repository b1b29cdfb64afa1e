package guard

import (
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/admission"
)

// SendMsg sends a reply. gRPC only queues it, so a call with a large one waits
// here until it has left: otherwise replies to slow readers would pile up
// outside every limit.
func (c *call) SendMsg(reply any) error {
	if c.method.ServerStreams {
		if err := c.reauthorize(); err != nil {
			return err
		}
	}
	message := reply.(proto.Message)
	size := int64(proto.Size(message))
	large := size > admission.SmallBytes
	if large || c.method.ServerStreams { // a stream's send also waits for the one before
		c.replyPlainly()
		c.sending.Store(true)
		defer c.sending.Store(false)
		c.awaitClient(c.server.config.Limits.Stall)
		defer c.stopAwaiting()
	}
	if !large {
		return c.ServerStream.SendMsg(reply)
	}
	if err := admission.Cover(c.ctx, size); err != nil {
		return err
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

// replyPlainly stops gRPC from compressing replies as the request was: it would
// queue a compressed copy, whose leaving cannot be seen.
func (c *call) replyPlainly() {
	if !c.plain {
		c.plain = true
		_ = grpc.SetSendCompressor(c.ctx, encoding.Identity) // fails only once the call has ended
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

// hangUp closes the call's connection. Nothing less makes gRPC drop an unread
// reply: a status would only queue behind it.
func (c *call) hangUp() {
	if caller, ok := peer.FromContext(c.ServerStream.Context()); ok {
		caller.AuthInfo.(connection).conn.Close()
	}
}

// connectionKeeper is credentials that let each call find its connection.
type connectionKeeper struct {
	credentials.TransportCredentials
}

type connection struct {
	credentials.AuthInfo
	conn net.Conn
}

func (k connectionKeeper) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	conn, info, err := k.TransportCredentials.ServerHandshake(raw)
	return conn, connection{info, raw}, err
}
