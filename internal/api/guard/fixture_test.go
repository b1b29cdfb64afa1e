package guard_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/api/guard"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/telemetry"
	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

var roomy = admission.Limits{MessageBytes: 8 << 20, Calls: 100, Streams: 100, InFlightBytes: 1 << 30, Stall: time.Hour}

// briefStall is long enough for an ordinary call on a busy machine.
const briefStall = 500 * time.Millisecond

// verboseReply is 1 MiB that does not compress.
var verboseReply = func() *svmtreev1.ClassifyResponse {
	random, memberships := rand.New(rand.NewPCG(1, 2)), make([]float64, 1<<17-1)
	for i := range memberships {
		memberships[i] = random.Float64()
	}
	return &svmtreev1.ClassifyResponse{Packed: &svmtreev1.PackedPredictions{Memberships: memberships}}
}()

// fixture is a guarded service whose Classify does what the model's name says.
type fixture struct {
	svmtreev1.UnimplementedSVMTreeServiceServer
	entered, release chan struct{}

	tokens  atomic.Pointer[admission.Tokens]
	server  *guard.Server
	client  svmtreev1.SVMTreeServiceClient
	conn    *grpc.ClientConn
	metrics *telemetry.Metrics
	logs    *observer.ObservedLogs
}

func (f *fixture) Classify(ctx context.Context, request *svmtreev1.ClassifyRequest) (*svmtreev1.ClassifyResponse, error) {
	switch request.GetModel() {
	case "panic":
		panic("a bug")
	case "verbose":
		return verboseReply, nil
	case "block":
		f.entered <- struct{}{}
		select {
		case <-f.release:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return &svmtreev1.ClassifyResponse{Version: int32(len(request.GetPacked().GetFloat64S()))}, nil
}

func (f *fixture) ClassifyStream(stream svmtreev1.SVMTreeService_ClassifyStreamServer) error {
	for {
		request, err := stream.Recv()
		if err != nil {
			return err
		}
		reply, _ := f.Classify(stream.Context(), request)
		if err := stream.Send(reply); err != nil {
			return err
		}
	}
}

func (*fixture) ImportModel(stream svmtreev1.SVMTreeService_ImportModelServer) error {
	_, err := stream.Recv()
	return err
}

func (*fixture) ExportModel(_ *svmtreev1.ExportModelRequest, stream svmtreev1.SVMTreeService_ExportModelServer) error {
	for {
		if err := stream.Send(&svmtreev1.ExportModelResponse{Data: make([]byte, 64<<10)}); err != nil {
			return err
		}
	}
}

func start(t *testing.T, limits admission.Limits, options ...grpc.ServerOption) *fixture {
	t.Helper()
	core, logs := observer.New(zap.InfoLevel)
	f := &fixture{entered: make(chan struct{}, 1000), release: make(chan struct{}), metrics: telemetry.NewMetrics(), logs: logs}
	f.tokens.Store(&admission.Tokens{})
	f.server = guard.NewServer(guard.Config{
		Tokens: &f.tokens,
		Limits: limits, Metrics: f.metrics, Log: zap.New(core),
		Roles: map[string]admission.Role{
			grpc_health_v1.Health_Check_FullMethodName: admission.Anyone,
			grpc_health_v1.Health_Watch_FullMethodName: admission.Anyone,
		},
	}, options...)
	svmtreev1.RegisterSVMTreeServiceServer(f.server, f)
	grpc_health_v1.RegisterHealthServer(f.server, health.NewServer())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	servertest.Check(t, err)
	go func() { _ = f.server.Serve(listener) }()
	t.Cleanup(f.server.Stop)
	f.conn, err = grpc.NewClient(listener.Addr().String(),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(64<<10))
	servertest.Check(t, err)
	t.Cleanup(func() { f.conn.Close() })
	f.client = svmtreev1.NewSVMTreeServiceClient(f.conn)
	return f
}

// block returns once a call is inside its handler; its outcome comes after release.
func (f *fixture) block(ctx context.Context, bytes int) <-chan error {
	outcome := make(chan error, 1)
	go func() {
		_, err := f.client.Classify(ctx, sized("block", bytes))
		outcome <- err
	}()
	<-f.entered
	return outcome
}

func (f *fixture) awaitMetric(t *testing.T, line string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		page := httptest.NewRecorder()
		f.metrics.Handler().ServeHTTP(page, httptest.NewRequest("", "/", nil))
		if !strings.Contains(page.Body.String(), "\n"+line+"\n") {
			return fmt.Errorf("the metrics lack %s", line)
		}
		return nil
	})
}

func sized(model string, bytes int) *svmtreev1.ClassifyRequest {
	return &svmtreev1.ClassifyRequest{Model: model, Packed: &svmtreev1.PackedRows{Cells: &svmtreev1.PackedRows_Float64S{Float64S: make([]byte, bytes)}}}
}
