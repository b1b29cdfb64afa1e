// Package server owns the life of a server process: it assembles the parts,
// listens, reports readiness and shuts down without losing a call.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/api"
	"github.com/svmtree/svmtree/internal/api/guard"
	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/telemetry"
	"github.com/svmtree/svmtree/internal/version"
)

// flushTime bounds the wait for a trace collector at shutdown.
const flushTime = 3 * time.Second

// Server is a server whose ports are bound.
type Server struct {
	config  Config
	log     *zap.Logger
	tokens  atomic.Pointer[admission.Tokens]
	tls     *tls.Config // nil for clear text
	metrics *telemetry.Metrics
	health  *health.Server

	grpcListener, httpListener net.Listener
	restListener               net.Listener // nil unless asked for
}

// Listen checks the settings and binds the ports, so that a mistake in either
// shows before the store is touched. The caller must then call Run.
func Listen(config Config, log *zap.Logger) (s *Server, err error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	s = &Server{config: config, log: log, metrics: telemetry.NewMetrics(), health: health.NewServer()}
	s.health.SetServingStatus("", grpc_health_v1.HealthCheckResponse_NOT_SERVING)
	tokens, err := config.tokens()
	if err != nil {
		return nil, err
	}
	s.tokens.Store(&tokens)
	if s.tls, err = config.TLS.follow(log); err != nil {
		return nil, err
	}
	if s.grpcListener, err = listen("--grpc-addr", config.GRPCAddr); err != nil {
		return nil, err
	}
	if s.httpListener, err = listen("--http-addr", config.HTTPAddr); err != nil {
		s.grpcListener.Close()
		return nil, err
	}
	if config.RESTAddr != "" && config.Role != RoleTrain {
		if s.restListener, err = listen("--rest-addr", config.RESTAddr); err != nil {
			s.grpcListener.Close()
			s.httpListener.Close()
			return nil, err
		}
	}
	return s, nil
}

func listen(flag, addr string) (net.Listener, error) {
	listener, err := net.Listen("tcp", addr)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use, perhaps by another svmtree-server; stop that, or choose another port with %s", addr, flag)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}

// GRPCAddr is the bound gRPC address, which tells the port when 0 was asked for.
func (s *Server) GRPCAddr() string { return s.grpcListener.Addr().String() }

// HTTPAddr is the bound address of the metrics and probes.
func (s *Server) HTTPAddr() string { return s.httpListener.Addr().String() }

// RESTAddr is the bound address of HTTP inference, or "" if there is none.
func (s *Server) RESTAddr() string {
	if s.restListener == nil {
		return ""
	}
	return s.restListener.Addr().String()
}

// Run loads the models, serves until ctx ends, and shuts down gracefully.
func (s *Server) Run(ctx context.Context) error {
	defer s.grpcListener.Close()
	if s.restListener != nil {
		defer s.restListener.Close()
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	// Probes are answered while the models load, and until the very end.
	probes := s.httpServer()
	defer probes.Close()
	go func() {
		if err := probes.Serve(s.httpListener); !errors.Is(err, http.ErrServerClosed) {
			fail(fmt.Errorf("serving HTTP: %w", err))
		}
	}()

	tracing, err := telemetry.NewTracing(ctx, s.config.OTLPEndpoint, s.config.TraceSample)
	if err != nil {
		return err
	}
	defer s.flush(tracing)

	parts, err := s.openParts(ctx)
	if err == nil {
		s.serve(ctx, fail, parts, tracing)
		err = parts.store.Close()
	}
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	if errors.Is(err, context.Canceled) { // asked to stop
		return nil
	}
	return err
}

// serve runs until ctx ends, which fail can bring about.
func (s *Server) serve(ctx context.Context, fail context.CancelCauseFunc, p parts, tracing *telemetry.Tracing) {
	rpc := api.NewServer(api.Config{
		Store: p.store, Registry: p.models.Registry, Rollout: p.models, Jobs: p.queue, Health: s.health, HealthOnly: s.config.Role == RoleTrain,
		Tokens: &s.tokens, TLS: s.tls, Limits: s.config.Limits, Metrics: s.metrics, Tracing: tracing, Log: s.log,
		Budget: compute.New(s.config.Cores, 0), // its own, so that training cannot keep cores from it
	})
	ready := func() {
		for service := range rpc.GetServiceInfo() {
			s.health.SetServingStatus(service, grpc_health_v1.HealthCheckResponse_SERVING)
		}
		s.health.SetServingStatus("", grpc_health_v1.HealthCheckResponse_SERVING)
	}
	mended := p.models.Registry.Complete()
	select {
	case <-mended:
		ready()
		mended = nil
	default:
		s.log.Error("an aliased version failed to load; calls are answered, but probes fail until its alias is moved or removed")
	}

	// The calls being drained still need jobs to run and models to follow the store.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { p.models.Run(background) })
	running.Go(func() { s.config.followTokens(background, &s.tokens, s.log) })
	running.Go(func() { fail(p.queue.Run(background)) })
	running.Go(func() { fail(rpc.Serve(s.grpcListener)) })
	if s.restListener != nil {
		running.Go(func() { fail(rpc.ServeREST(s.restListener)) })
	}
	s.log.Info("ready", zap.String("grpc_addr", s.GRPCAddr()), zap.String("http_addr", s.HTTPAddr()), zap.String("rest_addr", s.RESTAddr()),
		zap.String("role", string(s.config.Role)), zap.Stringer("store", p.store), zap.String("version", version.String()))

	select {
	case <-mended:
		ready()
		s.log.Info("every aliased version loads again; probes now pass")
		<-ctx.Done()
	case <-ctx.Done():
	}
	s.drain(rpc)
	stopBackground()
	running.Wait()
	s.log.Info("stopped")
}

// drain reports unready, gives load balancers time to notice, and then waits,
// within bounds, for the calls in flight.
func (s *Server) drain(rpc *guard.Server) {
	s.log.Info("shutting down")
	s.health.Shutdown()
	rpc.Leave()
	time.Sleep(s.config.DrainDelay)
	deadline := time.AfterFunc(s.config.ShutdownTimeout, func() {
		s.log.Warn("cutting off the calls still in flight after --shutdown-timeout")
		rpc.Stop()
	})
	defer deadline.Stop()
	rpc.GracefulStop()
}

func (s *Server) flush(tracing *telemetry.Tracing) {
	ctx, cancel := context.WithTimeout(context.Background(), flushTime)
	defer cancel()
	if err := tracing.Close(ctx); err != nil {
		s.log.Warn("the last traces were not sent", zap.Error(err))
	}
}
