// Package guard owns what stands between the network and a gRPC handler:
// tokens, limits on calls and memory, stall timeouts, panic recovery and call
// metrics.
//
// It wraps handlers as they are registered rather than intercepting them,
// because gRPC reads and decodes a unary request before any interceptor runs,
// which is too late to refuse it.
package guard

import (
	"context"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/svmtree/svmtree/internal/telemetry"
)

// Limits bounds the work that a server takes on. All must be positive.
type Limits struct {
	MessageBytes  int64 // of one request or reply, after decompression
	Calls         int   // unary calls in flight
	Streams       int   // streaming calls in flight
	InFlightBytes int64 // memory for large requests and replies, all together
	// Stall is how long a stream may wait for its client to send or to read.
	// A stream that answers each request may pause between them without limit.
	Stall time.Duration
}

// Config is what a guarded server needs.
type Config struct {
	Tokens Tokens
	Limits Limits
	// Role returns the least role that may call a method, given its full name.
	Role func(method string) Role
	// Status gives the status of a handler's error.
	Status  func(error) *status.Status
	Metrics *telemetry.Metrics
	Log     *zap.Logger
}

// Server is a gRPC server whose every method is guarded.
type Server struct {
	*grpc.Server
	config         Config
	methods        map[string]*method
	calls, streams *slots
	memory         *budget
	draining       context.Context
	drain          context.CancelFunc
}

// method is what is worked out once for each registered method.
type method struct {
	name    string
	role    Role
	desc    grpc.StreamDesc
	slots   *slots // nil for a method that is never shed
	metrics *telemetry.Method
}

// NewServer returns a server with no services.
func NewServer(config Config, options ...grpc.ServerOption) *Server {
	limits, metrics := config.Limits, config.Metrics
	s := &Server{
		config:  config,
		methods: map[string]*method{},
		calls:   newSlots("calls", limits.Calls, metrics),
		streams: newSlots("streams", limits.Streams, metrics),
		memory:  newBudget(limits.InFlightBytes, metrics),
	}
	s.draining, s.drain = context.WithCancel(context.Background())
	metrics.WatchLoad(s.calls.used.Load, s.streams.used.Load, s.memory.used.Load)
	options = append(transportOptions(limits), options...)
	s.Server = grpc.NewServer(append(options, grpc.InTapHandle(s.authorize))...)
	return s
}

// RegisterService registers a service with each of its methods guarded.
func (s *Server) RegisterService(service *grpc.ServiceDesc, implementation any) {
	guarded := *service
	guarded.Methods, guarded.Streams = nil, nil
	for _, unary := range service.Methods {
		guarded.Streams = append(guarded.Streams, s.guard(service.ServiceName, asStream(unary), s.calls))
	}
	for _, stream := range service.Streams {
		guarded.Streams = append(guarded.Streams, s.guard(service.ServiceName, stream, s.streams))
	}
	s.Server.RegisterService(&guarded, implementation)
}

// GracefulStop stops taking calls and waits for those in flight.
func (s *Server) GracefulStop() {
	s.drain()
	s.Server.GracefulStop()
}

// asStream turns a unary method into a stream of one message each way, which
// is what it is on the wire.
func asStream(unary grpc.MethodDesc) grpc.StreamDesc {
	return grpc.StreamDesc{StreamName: unary.MethodName, Handler: func(service any, stream grpc.ServerStream) error {
		reply, err := unary.Handler(service, stream.Context(), stream.RecvMsg, nil)
		if err != nil {
			return err
		}
		return stream.SendMsg(reply)
	}}
}

func (s *Server) guard(service string, desc grpc.StreamDesc, slots *slots) grpc.StreamDesc {
	name := "/" + service + "/" + desc.StreamName
	m := &method{name: name, role: s.config.Role(name), desc: desc, metrics: s.config.Metrics.Method(service, desc.StreamName)}
	if m.role != Anyone {
		m.slots = slots
	}
	s.methods[name] = m
	desc.Handler = func(service any, stream grpc.ServerStream) error { return s.handle(m, service, stream) }
	return desc
}

// authorize sees a call's headers before its body is read or a goroutine started.
func (s *Server) authorize(ctx context.Context, info *tap.Info) (context.Context, error) {
	m, known := s.methods[info.FullMethodName]
	if !known {
		return ctx, s.config.Tokens.check(info.Header, Classifier) // gRPC then answers UNIMPLEMENTED
	}
	err := s.config.Tokens.check(info.Header, m.role)
	if err != nil {
		m.metrics.Count(status.Code(err))
	}
	return ctx, err
}

func (s *Server) handle(m *method, service any, stream grpc.ServerStream) (err error) {
	if err := m.slots.take(); err != nil {
		m.metrics.Count(status.Code(err))
		return err
	}
	start := time.Now()
	c := &call{ServerStream: stream, server: s, method: m}
	defer func() {
		if cause := recover(); cause != nil {
			err = s.rescue(m, cause)
		} else if err != nil {
			err = s.explain(c, err)
		}
		c.end()
		m.slots.give()
		m.metrics.Handled(status.Code(err), time.Since(start))
	}()
	return c.run(service)
}

func (s *Server) rescue(m *method, cause any) error {
	s.config.Metrics.Panics.Inc()
	s.config.Log.Error("panic in a handler", zap.String("method", m.name), zap.Any("panic", cause), zap.Stack("stack"))
	return status.Error(codes.Internal, "the server hit a bug; its log has the details")
}

// explain turns a handler's error into a status, and logs those that are our fault.
func (s *Server) explain(c *call, err error) error {
	if why := c.cutOff.Load(); why != nil {
		return why.Err()
	}
	result := s.config.Status(err)
	if code := result.Code(); code == codes.Internal || code == codes.DataLoss {
		s.config.Log.Error("call failed", zap.String("method", c.method.name), zap.Error(err))
	}
	return result.Err()
}
