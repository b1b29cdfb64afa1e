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
	t.Run("by flags", func(t *testing.T) {
		t.Setenv("OTEL_TRACES_SAMPLER", "always_off")
		wantSpans(t, 1, `string_value:"svmtree"`)
	})
	t.Run("by the standard variables", func(t *testing.T) {
		t.Setenv("OTEL_TRACES_SAMPLER", "always_on")
		t.Setenv("OTEL_SERVICE_NAME", "churn-scoring")
		wantSpans(t, telemetry.DefaultTraceSample, "churn-scoring")
	})
}

func wantSpans(t *testing.T, share float64, service string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	recorder, receiver := recordingCollector{exports: make(chan string, 100)}, grpc.NewServer()
	collector.RegisterTraceServiceServer(receiver, recorder)
	go func() { _ = receiver.Serve(listener) }()
	defer receiver.Stop()

	config := servertest.Config(t)
	config.OTLPEndpoint, config.TraceSample, config.Token.Value = "http://"+listener.Addr().String(), share, "s3cret"
	s, ctx := servertest.Start(t, config), servertest.WithToken(t.Context(), "s3cret")
	_, err = grpc_health_v1.NewHealthClient(s.Conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	check(t, err)
	rows := servertest.Rows(s.TrainSet(ctx, data.Vehicle))
	_, err = s.Classify(ctx, &svmtreev1.ClassifyRequest{Model: "vehicle", Rows: rows})
	check(t, err)
	servertest.Request(t, "GET", "http://"+s.RESTAddr+"/v2", nil, "Authorization", "Bearer s3cret")
	s.Stop()

	var spans string
	for len(recorder.exports) > 0 { // Stop has sent them all
		spans += <-recorder.exports
	}
	for text, wanted := range map[string]bool{service: true, "SVMTreeService/Classify": true, "/ServerMetadata": true, "svmtree.rows": true, "vehicle": true, "Health": false, "s3cret": false} {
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
	t.Setenv("OTEL_SDK_DISABLED", "TRUE")
	if tracing, err := telemetry.NewTracing(t.Context(), "http://127.0.0.1:0", 1); tracing != nil || err != nil {
		t.Errorf("OTEL_SDK_DISABLED gave %v, %v", tracing, err)
	}
}
