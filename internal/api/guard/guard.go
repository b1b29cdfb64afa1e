// Package guard owns what stands between the network and a handler: it applies
// package admission, ends stalled calls, recovers from panics and counts calls.
//
// It wraps handlers as they are registered rather than intercepting them,
// because gRPC reads and decodes a unary request before any interceptor runs,
// which is too late to refuse it.
package guard

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/telemetry"
	"github.com/svmtree/svmtree/internal/wire"
)

// Config is what a guarded server needs.
type Config struct {
	Tokens *atomic.Pointer[admission.Tokens]
	TLS    *tls.Config // nil for clear text
	Limits admission.Limits
	// Roles has the methods that need less than an admin, by their full names.
	Roles   map[string]admission.Role
	Metrics *telemetry.Metrics
	Log     *zap.Logger
}

// Server is a gRPC and HTTP server whose every method is guarded.
type Server struct {
	*grpc.Server
	http     *http.Server
	leaving  atomic.Bool
	config   Config
	gate     *admission.Gate
	methods  map[string]*method
	draining context.Context
	drain    context.CancelFunc
}

// method is what is worked out once for each registered method.
type method struct {
	grpc.StreamDesc
	name    string
	role    admission.Role
	slots   *admission.Slots
	metrics *telemetry.Method
}

// NewServer returns a server with no services.
func NewServer(config Config, options ...grpc.ServerOption) *Server {
	gate := admission.NewGate(config.Limits, func(limit string) func() { return config.Metrics.Shed(limit).Inc })
	config.Metrics.WatchLoad(gate.Calls, gate.Streams, gate.Reserved)
	s := &Server{http: newHTTPServer(config), config: config, gate: gate, methods: map[string]*method{}}
	s.draining, s.drain = context.WithCancel(context.Background())
	options = append(transportOptions(config.Limits, config.TLS), options...)
	s.Server = grpc.NewServer(append(options, grpc.InTapHandle(s.open))...)
	return s
}

// RegisterService registers a service with each of its methods guarded.
func (s *Server) RegisterService(service *grpc.ServiceDesc, implementation any) {
	guarded := *service
	guarded.Methods, guarded.Streams = nil, nil
	for _, unary := range service.Methods {
		guarded.Streams = append(guarded.Streams, s.guard(service.ServiceName, asStream(unary), s.gate.CallSlots))
	}
	for _, stream := range service.Streams {
		guarded.Streams = append(guarded.Streams, s.guard(service.ServiceName, stream, s.gate.NewStreamSlots()))
	}
	s.Server.RegisterService(&guarded, implementation)
}

// Leave asks each HTTP client, with its next reply, to connect again. HTTP/1.1
// has no other way to give up a connection without losing a request.
func (s *Server) Leave() { s.leaving.Store(true) }

// GracefulStop stops taking calls and waits for those in flight.
func (s *Server) GracefulStop() {
	s.drain()
	var stopping sync.WaitGroup
	stopping.Go(s.Server.GracefulStop)
	_ = s.http.Shutdown(context.Background()) // fails only if the listener does not close
	stopping.Wait()
}

// Stop closes every connection.
func (s *Server) Stop() {
	s.http.Close()
	s.Server.Stop()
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

func (s *Server) guard(service string, desc grpc.StreamDesc, slots *admission.Slots) grpc.StreamDesc {
	name := "/" + service + "/" + desc.StreamName
	m := &method{desc, name, s.config.Roles[name], slots, s.config.Metrics.Method(service, desc.StreamName)}
	if m.role == admission.Anyone {
		m.slots = s.gate.ProbeSlots
	}
	s.methods[name] = m
	desc.Handler = func(service any, stream grpc.ServerStream) error {
		c := stream.Context().Value(callKey{}).(*call)
		c.ServerStream = stream
		return s.serve(stream.Context(), m, c.caller, func(ctx context.Context) error { return c.run(ctx, service) })
	}
	return desc
}

// open sees a call's headers before its body is read or a goroutine started.
// gRPC reads and writes under the context that it returns, so cancelling that
// wakes a handler that waits for its client.
func (s *Server) open(ctx context.Context, info *tap.Info) (context.Context, error) {
	var header string
	if values := info.Header["authorization"]; len(values) > 0 {
		header = values[0]
	}
	m, known := s.methods[info.FullMethodName]
	if !known {
		_, err := s.config.Tokens.Load().Authorize(header, admission.Classifier)
		return ctx, refusal(err) // without one, gRPC answers UNIMPLEMENTED
	}
	caller, err := s.authorize(m, header)
	if err != nil {
		return ctx, err
	}
	c := &call{server: s, method: m, token: header, caller: caller}
	ctx, c.cut = context.WithCancelCause(ctx)
	return context.WithValue(ctx, callKey{}, c), nil
}

func (s *Server) authorize(m *method, header string) (admission.Role, error) {
	caller, err := s.config.Tokens.Load().Authorize(header, m.role)
	if err = refusal(err); err != nil {
		m.metrics.Count(status.Code(err))
	}
	return caller, err
}

func refusal(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, admission.ErrNotAdmin):
		return status.Error(codes.PermissionDenied, err.Error())
	default:
		return status.Error(codes.Unauthenticated, err.Error())
	}
}

// serve runs an authorized call if there is room for it, and returns its status.
func (s *Server) serve(ctx context.Context, m *method, caller admission.Role, run func(context.Context) error) (err error) {
	ticket, err := m.slots.Admit(caller)
	if err != nil {
		m.metrics.Count(codes.Unavailable)
		return s.explain(m, err)
	}
	start := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			s.config.Metrics.Panics.Inc()
			s.config.Log.Error("panic in a handler", zap.String("method", m.name), zap.Any("panic", cause), zap.Stack("stack"))
			err = status.Error(codes.Internal, "the server hit a bug; its log has the details")
		} else if err != nil {
			err = s.explain(m, err)
		}
		ticket.Close()
		m.metrics.Handled(status.Code(err), time.Since(start))
	}()
	return run(ticket.Attach(ctx))
}

// explain turns an error into a status, and logs those that are our fault.
func (s *Server) explain(m *method, err error) error {
	result := wire.Status(err)
	if code := result.Code(); code == codes.Internal || code == codes.DataLoss {
		s.config.Log.Error("call failed", zap.String("method", m.name), zap.Error(err))
	}
	return result.Err()
}
