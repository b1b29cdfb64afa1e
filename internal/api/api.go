// Package api owns the handlers of svmtree's own service and of the Open
// Inference Protocol, over gRPC and HTTP. They validate, convert and call;
// package guard stands in front of them.
package api

import (
	"crypto/tls"
	"errors"
	"io"
	"sync/atomic"

	"go.uber.org/zap"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/api/guard"
	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/jobs"
	"github.com/svmtree/svmtree/internal/registry"
	"github.com/svmtree/svmtree/internal/rollout"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/telemetry"
	"github.com/svmtree/svmtree/proto/inference"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// Limits bounds what callers may send. All must be positive.
type Limits struct {
	admission.Limits
	Rows         int   // in one message
	DatasetBytes int64 // of one upload
	ModelBytes   int64 // of one imported file
}

// Config is what the handlers work with.
type Config struct {
	Store *store.Store
	// Registry must observe each model it loads with a *telemetry.Model.
	Registry *registry.Registry
	Rollout  *rollout.Manager
	Jobs     *jobs.Queue
	Health   *health.Server
	// Budget has the cores that large batches are spread over.
	Budget *compute.Budget
	// HealthOnly leaves out every other service, for a process that only trains.
	HealthOnly bool

	Tokens  *atomic.Pointer[admission.Tokens]
	TLS     *tls.Config // nil for clear text
	Limits  Limits
	Metrics *telemetry.Metrics
	Tracing *telemetry.Tracing // may be nil
	Log     *zap.Logger
}

// service implements SVMTreeService.
type service struct {
	svmtreev1.UnsafeSVMTreeServiceServer // a method without a handler does not compile
	Config
}

// NewServer returns a guarded server with all services and routes registered.
func NewServer(config Config) *guard.Server {
	server := guard.NewServer(guard.Config{
		Tokens:  config.Tokens,
		TLS:     config.TLS,
		Limits:  config.Limits.Limits,
		Roles:   roles,
		Metrics: config.Metrics,
		Log:     config.Log,
	}, config.Tracing.ServerOption())
	grpc_health_v1.RegisterHealthServer(server, config.Health)
	if !config.HealthOnly {
		s := &service{Config: config}
		svmtreev1.RegisterSVMTreeServiceServer(server, s)
		protocol := &inferenceService{service: s}
		inference.RegisterGRPCInferenceServiceServer(server, protocol)
		server.SetRoutes(protocol.httpRoutes(server))
		reflection.Register(server)
	}
	return server
}

// eachRequest hands a stream's requests to use, until the client has sent its last.
func eachRequest[Request any](receive func() (*Request, error), use func(*Request) error) error {
	for {
		request, err := receive()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := use(request); err != nil {
			return err
		}
	}
}
