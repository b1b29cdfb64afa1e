package guard

import (
	"encoding/binary"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/admission"
)

// lengthFirst is the only thing used here that grpc-go does not promise: two
// methods of its stream that give a message's length before its body. The
// public RecvMsg takes in the whole body first, so through it memory is bounded
// only by --max-calls times --max-message-size, and the server does not survive
// TestManyLargeRequestsAtOnce. Should they go, that test fails but calls work.
type lengthFirst interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
}

const maxNesting = 32

// joinPool has a tier for each power of two from 1 KiB to 16 MiB. gRPC's own
// pool would hand out, and clear, 1 MiB for a message of 33 KiB.
var joinPool = func() mem.BufferPool {
	var sizes []int
	for bytes := 1 << 10; bytes <= 16<<20; bytes *= 2 {
		sizes = append(sizes, bytes)
	}
	return mem.NewTieredBufferPool(sizes...)
}()

// RecvMsg admits, reads and decodes the next request.
func (c *call) RecvMsg(request any) error {
	admission.Release(c.ctx)
	stream, ok := grpc.ServerTransportStreamFromContext(c.ctx).(lengthFirst)
	if !ok {
		return c.ServerStream.RecvMsg(request)
	}
	frames, compressed, err := c.readMessage(stream)
	if err != nil {
		return err
	}
	joined := frames.MaterializeToBuffer(joinPool)
	frames.Free()
	defer joined.Free()
	wire := joined.ReadOnlyData()
	if compressed {
		c.replyPlainly()
		if wire, err = decompress(c.ctx, wire); err != nil {
			return err
		}
	}
	return c.decode(wire, request.(proto.Message))
}

// readHeader waits for the next message to begin.
func (c *call) readHeader(stream lengthFirst) error {
	switch stall := c.server.config.Limits.Stall; {
	case c.method.ClientStreams && c.method.ServerStreams:
		c.pauses.Add(1)
		defer c.pauses.Add(1)
	case c.method.ClientStreams:
		c.awaitClient(stall)
	default:
		c.awaitClient(min(stall, messageTime))
	}
	return stream.ReadMessageHeader(c.header[:])
}

func (c *call) readMessage(stream lengthFirst) (frames mem.BufferSlice, compressed bool, err error) {
	many := c.method.ClientStreams
	defer c.stopAwaiting()
	if err := c.readHeader(stream); many && errors.Is(err, io.EOF) {
		return nil, false, io.EOF
	} else if err != nil {
		return nil, false, readError(err)
	}
	compressed, length := c.header[0] != 0, int64(binary.BigEndian.Uint32(c.header[1:]))
	if err := admission.Expect(c.ctx, length); err != nil {
		return nil, false, err
	}
	if many {
		if err := c.reauthorize(); err != nil {
			return nil, false, err
		}
		c.awaitClient(min(c.server.config.Limits.Stall, messageTime))
	}
	if frames, err = stream.Read(int(length)); err != nil {
		return nil, false, readError(err)
	}
	if !many {
		if err := stream.ReadMessageHeader(c.header[:]); err == nil {
			return nil, false, status.Error(codes.InvalidArgument, "this method takes exactly one request")
		} else if !errors.Is(err, io.EOF) {
			return nil, false, readError(err)
		}
	}
	return frames, compressed, nil
}

func readError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return status.Error(codes.InvalidArgument, "the request is cut short")
	}
	if _, ok := status.FromError(err); ok {
		return err
	}
	return status.Error(codes.Canceled, "the connection was lost")
}

func (c *call) decode(wire []byte, request proto.Message) error {
	if len(wire) > admission.SmallMessage {
		if err := admission.Reserve(c.ctx, overhead(wire, request.ProtoReflect().Descriptor(), maxNesting)); err != nil {
			return err
		}
	}
	if err := (proto.UnmarshalOptions{RecursionLimit: maxNesting, DiscardUnknown: true}).Unmarshal(wire, request); err != nil {
		return status.Errorf(codes.InvalidArgument, "the request is not a valid %s: %v", proto.MessageName(request), err)
	}
	return nil
}
