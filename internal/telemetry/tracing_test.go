package telemetry_test

import (
	"context"
	"net"
	"strings"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/telemetry"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

type recordingCollector struct {
	collector.UnimplementedTraceServiceServer
	exports chan string
}

func (c recordingCollector) Export(_ context.Context, request *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	c.exports <- request.String()
	return &collector.ExportTraceServiceResponse{}, nil
}

func TestSpansReachTheCollector(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	recorder, receiver := recordingCollector{exports: make(chan string, 100)}, grpc.NewServer()
	collector.RegisterTraceServiceServer(receiver, recorder)
	go func() { _ = receiver.Serve(listener) }()
	defer receiver.Stop()

	config := servertest.Config(t)
	config.OTLPEndpoint, config.TraceSample, config.Token.Value = "http://"+listener.Addr().String(), 1, "s3cret"
	s, ctx := servertest.Start(t, config), servertest.WithToken(t.Context(), "s3cret")
	_, err = grpc_health_v1.NewHealthClient(s.Conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	check(t, err)
	rows := servertest.Rows(s.TrainSet(ctx, data.Vehicle))
	_, err = s.Classify(ctx, &svmtreev1.ClassifyRequest{Model: "vehicle", Rows: rows})
	check(t, err)
	s.Stop()

	var spans string
	for !strings.Contains(spans, "svmtree.v1.SVMTreeService/Classify") {
		spans += <-recorder.exports
	}
	for text, wanted := range map[string]bool{"svmtree.rows": true, "vehicle": true, "Health": false, "s3cret": false} {
		if strings.Contains(spans, text) != wanted {
			t.Errorf("%q in the spans: want %v in %s", text, wanted, spans)
		}
	}
}

func TestTracingIsOffWithoutAUsableEndpoint(t *testing.T) {
	if tracing, err := telemetry.NewTracing(t.Context(), "", 1); tracing != nil || err != nil {
		t.Errorf("no endpoint gave %v, %v", tracing, err)
	}
	if _, err := telemetry.NewTracing(t.Context(), "not a URL", 1); err == nil {
		t.Error("a bad endpoint was accepted")
	}
}
