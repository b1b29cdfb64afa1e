package telemetry

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc/filters"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"

	"github.com/svmtree/svmtree/internal/version"
)

// DefaultTraceSample is the share of calls to trace, unless OTEL_TRACES_SAMPLER says how.
const DefaultTraceSample = 0.01

// Tracing sends a span for each sampled call to an OTLP collector. A nil
// Tracing is valid and costs nothing.
type Tracing struct{ provider *sdktrace.TracerProvider }

// NewTracing traces the given share of calls, and those whose caller traces
// them. It returns nil when endpoint is empty or OTEL_SDK_DISABLED is true.
func NewTracing(ctx context.Context, endpoint string, share float64) (*Tracing, error) {
	if endpoint == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") { // the SDK does not read it
		return nil, nil
	}
	// The exporter would fall back to its default address on a bad URL.
	if u, err := url.Parse(endpoint); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("--otlp-endpoint must be the URL of an OTLP/gRPC collector, such as http://127.0.0.1:4317")
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "svmtree"), attribute.String("service.version", version.String())),
		resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(endpoint))
	if err != nil {
		return nil, fmt.Errorf("--otlp-endpoint: %w", err)
	}
	options := []sdktrace.TracerProviderOption{sdktrace.WithBatcher(exporter), sdktrace.WithResource(service)}
	if share != DefaultTraceSample || os.Getenv("OTEL_TRACES_SAMPLER") == "" {
		options = append(options, sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(share))))
	}
	return &Tracing{sdktrace.NewTracerProvider(options...)}, nil
}

// ServerOption makes a gRPC server trace all but its health checks.
func (t *Tracing) ServerOption() grpc.ServerOption {
	if t == nil {
		return grpc.EmptyServerOption{}
	}
	return grpc.StatsHandler(otelgrpc.NewServerHandler(
		otelgrpc.WithTracerProvider(t.provider),
		otelgrpc.WithPropagators(propagation.TraceContext{}),
		otelgrpc.WithFilter(filters.Not(filters.HealthCheck())),
	))
}

// Classified notes on the call's span which version answered, and for how many rows.
func (t *Tracing) Classified(ctx context.Context, model string, version int32, rows int) {
	if t == nil {
		return
	}
	if span := trace.SpanFromContext(ctx); span.IsRecording() {
		span.SetAttributes(attribute.String("svmtree.model", model),
			attribute.Int("svmtree.version", int(version)), attribute.Int("svmtree.rows", rows))
	}
}

// Close sends the spans that are still waiting.
func (t *Tracing) Close(ctx context.Context) error {
	if t == nil {
		return nil
	}
	return t.provider.Shutdown(ctx)
}
