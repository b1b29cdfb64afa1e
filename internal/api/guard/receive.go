package guard

import (
	"encoding/binary"
	"errors"
	"io"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	_ "google.golang.org/grpc/encoding/gzip" // lets clients compress
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// transportStream is the part of grpc-go's own stream that lets a message's
// length be read before its body. RecvMsg takes in the whole body first, so
// through it memory is bounded only by calls times the largest message.
// grpc-go does not promise these methods; without them every call is refused.
type transportStream interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	RecvCompress() string
	WriteStatus(*status.Status) error
}

const (
	// copies is how often a message is in memory at once: as frames, joined,
	// decoded, and as a table.
	copies = 4
	// smallMessage is the longest message that needs no reservation.
	smallMessage = smallBytes / copies
	maxNesting   = 32
)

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
	c.release()
	frames, err := c.readMessage()
	if err != nil {
		return err
	}
	joined := frames.MaterializeToBuffer(joinPool)
	frames.Free()
	defer joined.Free()
	return c.decode(joined.ReadOnlyData(), request.(proto.Message))
}

// readHeader waits for the next message to begin.
func (c *call) readHeader() error {
	switch desc, stall := &c.method.desc, c.server.config.Limits.Stall; {
	case desc.ClientStreams && desc.ServerStreams:
		c.pauses.Add(1)
		defer c.pauses.Add(1)
	case desc.ClientStreams:
		c.awaitClient(stall)
	default:
		c.awaitClient(min(stall, messageTime))
	}
	return c.transport.ReadMessageHeader(c.header[:])
}

func (c *call) readMessage() (mem.BufferSlice, error) {
	many := c.method.desc.ClientStreams
	defer c.stopAwaiting()
	if err := c.readHeader(); err != nil {
		if many && errors.Is(err, io.EOF) {
			return nil, io.EOF
		}
		return nil, readError(err)
	}
	compressed, length := c.header[0] != 0, int64(binary.BigEndian.Uint32(c.header[1:]))
	if err := c.admit(length); err != nil {
		return nil, err
	}
	if many {
		c.awaitClient(min(c.server.config.Limits.Stall, messageTime))
	}
	frames, err := c.transport.Read(int(length))
	if err != nil {
		return nil, readError(err)
	}
	if !many && !errors.Is(c.transport.ReadMessageHeader(c.header[:]), io.EOF) {
		frames.Free()
		return nil, c.notOneMessage()
	}
	if compressed {
		return c.decompress(frames)
	}
	return frames, nil
}

func (c *call) notOneMessage() error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	return status.Error(codes.InvalidArgument, "this method takes exactly one request")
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

// admit checks a message's length and reserves memory for it.
func (c *call) admit(length int64) error {
	if err := c.checkLength(length); err != nil || length <= smallMessage {
		return err
	}
	return c.reserve(&c.held, copies*length)
}

func (c *call) checkLength(length int64) error {
	if c.method.role == Anyone && length > smallMessage { // strangers get no share of the memory
		return status.Errorf(codes.ResourceExhausted, "a health check may take at most %s", size(smallMessage))
	}
	if limit := c.server.config.Limits.MessageBytes; length > limit {
		return status.Errorf(codes.ResourceExhausted,
			"the message is over the limit of %s (--max-message-size); send it in parts", size(limit))
	}
	return nil
}

// decompress inflates a message twice: once to learn its length, which is
// admitted like any other, and once to keep it.
func (c *call) decompress(frames mem.BufferSlice) (mem.BufferSlice, error) {
	defer frames.Free()
	limit := c.server.config.Limits.MessageBytes
	if c.method.role == Anyone {
		limit = smallMessage
	}
	length, err := c.inflate(io.Discard, frames, limit+1)
	if err != nil {
		return nil, err
	}
	if err := c.admit(length); err != nil {
		return nil, err
	}
	var inflated mem.BufferSlice
	_, err = c.inflate(mem.NewWriter(&inflated, joinPool), frames, length)
	return inflated, err
}

func (c *call) inflate(to io.Writer, frames mem.BufferSlice, limit int64) (length int64, err error) {
	compressor := encoding.GetCompressor(c.transport.RecvCompress())
	if compressor == nil {
		return 0, status.Error(codes.InvalidArgument, "the message is compressed, but the call names no grpc-encoding")
	}
	source := frames.Reader()
	defer source.Close()
	reader, err := compressor.Decompress(source)
	if err == nil {
		length, err = io.Copy(to, io.LimitReader(reader, limit))
	}
	if err != nil {
		return 0, status.Errorf(codes.InvalidArgument, "the message cannot be decompressed: %v", err)
	}
	return length, nil
}

func (c *call) decode(wire []byte, request proto.Message) error {
	if len(wire) > smallMessage {
		if err := Reserve(c.ctx, overhead(wire, request.ProtoReflect().Descriptor(), maxNesting)); err != nil {
			return err
		}
	}
	if err := (proto.UnmarshalOptions{RecursionLimit: maxNesting, DiscardUnknown: true}).Unmarshal(wire, request); err != nil {
		return status.Errorf(codes.InvalidArgument, "the request is not a valid %s: %v", proto.MessageName(request), err)
	}
	return nil
}
