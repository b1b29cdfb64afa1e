package guard_test

import (
	"context"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/server/servertest"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestMessagesArriveWhole(t *testing.T) {
	f := start(t, roomy)
	for _, compressor := range []string{"identity", "gzip", "deflate"} {
		for _, bytes := range []int{0, 100, 16 << 10, 300 << 10, 5 << 20} {
			reply, err := f.client.Classify(t.Context(), sized("", bytes), grpc.UseCompressor(compressor))
			servertest.Check(t, err)
			if int(reply.GetVersion()) != bytes {
				t.Errorf("%s: sent %d bytes, the handler saw %d", compressor, bytes, reply.GetVersion())
			}
		}
	}
	_, err := f.client.Classify(t.Context(), &svmtreev1.ClassifyRequest{})
	servertest.Check(t, err)
	f.awaitMetric(t, "svmtree_in_flight_bytes 0")
}

func TestMessageLimitHoldsAfterDecompression(t *testing.T) {
	limits := roomy
	limits.MessageBytes = 1 << 20
	f := start(t, limits)
	for _, compressor := range []string{"identity", "gzip", "deflate"} {
		_, err := f.client.Classify(t.Context(), sized("", 1<<20), grpc.UseCompressor(compressor))
		servertest.WantStatus(t, err, codes.ResourceExhausted, "1.0 MiB (--max-message-size)")

		stream, err := f.client.ClassifyStream(t.Context(), grpc.UseCompressor(compressor))
		servertest.Check(t, err)
		_ = stream.Send(sized("", 1<<20)) // Recv gives the cause
		_, err = stream.Recv()
		servertest.WantStatus(t, err, codes.ResourceExhausted, "--max-message-size")

		_, err = grpc_health_v1.NewHealthClient(f.conn).Check(t.Context(),
			&grpc_health_v1.HealthCheckRequest{Service: strings.Repeat("x", 100<<10)}, grpc.UseCompressor(compressor))
		servertest.WantStatus(t, err, codes.ResourceExhausted, "health check")
	}
}

func TestShortMessageThatDecodesLargeIsRefused(t *testing.T) {
	limits := roomy
	limits.InFlightBytes = 4 << 20
	f := start(t, limits)
	_, err := f.client.Classify(t.Context(), sized("", 200_000))
	servertest.Check(t, err)
	emptyRows := &svmtreev1.ClassifyRequest{Rows: make([]*svmtreev1.Row, 100_000)} // also 200,000 bytes
	_, err = f.client.Classify(t.Context(), emptyRows)
	servertest.WantStatus(t, err, codes.ResourceExhausted, "--max-inflight-size")
}

func TestUndecodableRequestIsTheCallersFault(t *testing.T) {
	f := start(t, roomy)
	notText := wrapperspb.Bytes([]byte{0xff}) // lands in the string field "model"
	err := f.conn.Invoke(t.Context(), svmtreev1.SVMTreeService_Classify_FullMethodName, notText, &svmtreev1.ClassifyResponse{})
	servertest.WantStatus(t, err, codes.InvalidArgument, "UTF-8")

	nested := structpb.NewNumberValue(1)
	for range 100 {
		nested = structpb.NewListValue(&structpb.ListValue{Values: []*structpb.Value{nested}})
	}
	_, err = f.client.Classify(t.Context(), &svmtreev1.ClassifyRequest{Rows: []*svmtreev1.Row{{Values: []*structpb.Value{nested}}}})
	servertest.WantStatus(t, err, codes.InvalidArgument, "depth")
}

func TestUnaryMethodTakesExactlyOneRequest(t *testing.T) {
	f := start(t, roomy)
	for requests, mention := range map[int]string{0: "cut short", 2: "exactly one"} {
		stream, err := f.conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true}, svmtreev1.SVMTreeService_Classify_FullMethodName)
		servertest.Check(t, err)
		for range requests {
			servertest.Check(t, stream.SendMsg(sized("", 8)))
		}
		servertest.Check(t, stream.CloseSend())
		servertest.WantStatus(t, stream.RecvMsg(&svmtreev1.ClassifyResponse{}), codes.InvalidArgument, mention)
	}
}

func TestExcessCallsAreShedButHealthIsNot(t *testing.T) {
	limits := roomy
	limits.Calls = 2
	f := start(t, limits)
	first, second := f.block(t.Context(), 0), f.block(t.Context(), 0)
	for range 20 {
		_, err := f.client.Classify(t.Context(), sized("", 0))
		servertest.WantStatus(t, err, codes.Unavailable, "2 calls (--max-calls)")
	}
	_, err := grpc_health_v1.NewHealthClient(f.conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	servertest.Check(t, err)
	f.awaitMetric(t, `svmtree_shed_total{limit="calls"} 20`)
	f.awaitMetric(t, `svmtree_calls_in_flight{kind="call"} 2`)

	close(f.release)
	servertest.Check(t, <-first)
	servertest.Check(t, <-second)
	_, err = f.client.Classify(t.Context(), sized("", 0))
	servertest.Check(t, err)
}

func TestExcessStreamsAreShedButOtherMethodsAreNot(t *testing.T) {
	limits := roomy
	limits.Streams = 1
	f := start(t, limits)
	_, err := f.client.ClassifyStream(t.Context())
	servertest.Check(t, err)
	f.awaitMetric(t, `svmtree_calls_in_flight{kind="stream"} 1`)
	second, err := f.client.ClassifyStream(t.Context())
	servertest.Check(t, err)
	_, err = second.Recv()
	servertest.WantStatus(t, err, codes.Unavailable, "--max-streams")
	_, err = f.client.Classify(t.Context(), sized("", 0))
	servertest.Check(t, err)
	export, err := f.client.ExportModel(t.Context(), &svmtreev1.ExportModelRequest{})
	servertest.Check(t, err)
	_, err = export.Recv()
	servertest.Check(t, err)
}

func TestFullMemoryShedsLargeCallsOnly(t *testing.T) {
	limits := roomy
	limits.InFlightBytes = 5 << 20
	f := start(t, limits)
	holder := f.block(t.Context(), 1<<20)
	_, err := f.client.Classify(t.Context(), sized("", 1<<20))
	servertest.WantStatus(t, err, codes.Unavailable, "--max-inflight-size")
	_, err = f.client.Classify(t.Context(), sized("", 1000))
	servertest.Check(t, err)

	// A stream waits its turn, and gives each message's memory back.
	stream, err := f.client.ClassifyStream(t.Context())
	servertest.Check(t, err)
	servertest.Check(t, stream.Send(sized("", 1<<20)))
	close(f.release)
	servertest.Check(t, <-holder)
	for range 5 {
		_, err = stream.Recv()
		servertest.Check(t, err)
		servertest.Check(t, stream.Send(sized("", 1<<20)))
	}
	f.awaitMetric(t, "svmtree_in_flight_bytes 0")
}

func TestStalledClientsLoseTheirPlace(t *testing.T) {
	limits := roomy
	limits.Stall = briefStall
	f := start(t, limits)
	conversation, err := f.client.ClassifyStream(t.Context())
	servertest.Check(t, err)
	f.awaitMetric(t, `svmtree_calls_in_flight{kind="stream"} 1`)
	silent, err := f.client.ImportModel(t.Context())
	servertest.Check(t, err)
	servertest.WantStatus(t, silent.RecvMsg(&svmtreev1.Model{}), codes.DeadlineExceeded, "--stall-timeout")

	headersOnly, err := f.conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true}, svmtreev1.SVMTreeService_Classify_FullMethodName)
	servertest.Check(t, err)
	servertest.WantStatus(t, headersOnly.RecvMsg(&svmtreev1.ClassifyResponse{}), codes.DeadlineExceeded, "--stall-timeout")

	f.awaitMetric(t, `svmtree_calls_in_flight{kind="call"} 0`)

	// The conversation has been silent for longer than all of those, and is still open.
	f.awaitMetric(t, `svmtree_calls_in_flight{kind="stream"} 1`)
	servertest.Check(t, conversation.CloseSend())
	_, err = conversation.Recv()
	servertest.WantStatus(t, err, codes.Internal, "EOF") // the fixture returns what Recv gave it
}

func TestLargeReplyCountsUntilItIsRead(t *testing.T) {
	f := start(t, roomy)
	for _, compressor := range []string{"identity", "gzip", "deflate"} {
		stream, err := f.conn.NewStream(t.Context(), &grpc.StreamDesc{}, svmtreev1.SVMTreeService_Classify_FullMethodName, grpc.UseCompressor(compressor))
		servertest.Check(t, err)
		servertest.Check(t, stream.SendMsg(sized("verbose", 0)))
		_, err = stream.Header() // comes with the reply's first bytes
		servertest.Check(t, err)
		f.awaitMetric(t, "svmtree_in_flight_bytes 1.048576e+06")

		var reply svmtreev1.ClassifyResponse
		servertest.Check(t, stream.RecvMsg(&reply))
		if !proto.Equal(&reply, verboseReply) {
			t.Errorf("%s: the reply was changed", compressor)
		}
		f.awaitMetric(t, "svmtree_in_flight_bytes 0")
	}
}

func TestClientThatStopsReadingLosesItsConnection(t *testing.T) {
	limits := roomy
	limits.Stall = briefStall
	f := start(t, limits)
	_, err := f.client.ExportModel(t.Context(), &svmtreev1.ExportModelRequest{})
	servertest.Check(t, err)
	f.awaitMetric(t, `grpc_server_handled_total{grpc_code="DeadlineExceeded",grpc_method="ExportModel",grpc_service="svmtree.v1.SVMTreeService"} 1`)
	f.conn.WaitForStateChange(t.Context(), connectivity.Ready)
	_, err = f.client.Classify(t.Context(), sized("", 0), grpc.WaitForReady(true))
	servertest.Check(t, err)
}

func TestCancelledCallGivesBackWhatItHeld(t *testing.T) {
	f := start(t, roomy)
	ctx, cancel := context.WithCancel(t.Context())
	outcome := f.block(ctx, 1<<20)
	cancel()
	servertest.WantStatus(t, <-outcome, codes.Canceled, "")
	f.awaitMetric(t, `svmtree_calls_in_flight{kind="call"} 0`)
	f.awaitMetric(t, "svmtree_in_flight_bytes 0")
}

func TestStreamsEndWithTheirToken(t *testing.T) {
	f, ctx := start(t, roomy), servertest.WithToken(t.Context(), "old")
	f.tokens.Store(&admission.Tokens{Admin: []string{"old"}})
	upload, err := f.client.ImportModel(ctx)
	servertest.Check(t, err)
	download, err := f.client.ExportModel(ctx, &svmtreev1.ExportModelRequest{})
	servertest.Check(t, err)

	f.tokens.Store(&admission.Tokens{Admin: []string{"new", "old"}})
	for range 20 { // more than can have been sent before
		_, err = download.Recv()
		servertest.Check(t, err)
	}

	f.tokens.Store(&admission.Tokens{Admin: []string{"new"}})
	_ = upload.Send(&svmtreev1.ImportModelRequest{}) // the status comes with the reply
	if _, err := upload.CloseAndRecv(); status.Code(err) != codes.Unauthenticated {
		t.Errorf("the upload ended with %v", err)
	}
	for parts := 0; err == nil && parts < 100; parts++ {
		_, err = download.Recv()
	}
	if status.Code(err) != codes.Unauthenticated {
		t.Errorf("the download ended with %v", err)
	}
}

func TestPanicEndsOnlyItsCall(t *testing.T) {
	f := start(t, roomy)
	_, err := f.client.Classify(t.Context(), sized("panic", 1<<20))
	servertest.WantStatus(t, err, codes.Internal, "bug")
	stream, err := f.client.ClassifyStream(t.Context())
	servertest.Check(t, err)
	servertest.Check(t, stream.Send(sized("panic", 0)))
	_, err = stream.Recv()
	servertest.WantStatus(t, err, codes.Internal, "bug")

	_, err = f.client.Classify(t.Context(), sized("", 0))
	servertest.Check(t, err)
	f.awaitMetric(t, "svmtree_panics_total 2")
	f.awaitMetric(t, "svmtree_in_flight_bytes 0")
	if logged := f.logs.FilterFieldKey("stack").Len(); logged != 2 {
		t.Errorf("%d panics were logged with a stack, want 2", logged)
	}
}

func TestGracefulStopEndsWatchesAndIdleStreamsAndFinishesCalls(t *testing.T) {
	f := start(t, roomy)
	watch, err := grpc_health_v1.NewHealthClient(f.conn).Watch(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	servertest.Check(t, err)
	_, err = watch.Recv()
	servertest.Check(t, err)
	call := f.block(t.Context(), 0)
	idle, err := f.client.ClassifyStream(t.Context())
	servertest.Check(t, err)
	busy, err := f.client.ClassifyStream(t.Context())
	servertest.Check(t, err)
	servertest.Check(t, busy.Send(sized("block", 0)))
	<-f.entered
	f.awaitMetric(t, `svmtree_calls_in_flight{kind="stream"} 2`)

	stopped := make(chan struct{})
	go func() {
		f.server.GracefulStop()
		close(stopped)
	}()
	_, err = watch.Recv()
	servertest.WantStatus(t, err, codes.Unavailable, "shutting down")
	_, err = idle.Recv()
	servertest.WantStatus(t, err, codes.Unavailable, "shutting down")
	close(f.release)
	servertest.Check(t, <-call)
	_, err = busy.Recv()
	servertest.Check(t, err)
	<-stopped
}

// plainStream shows only what grpc-go promises of its streams.
type plainStream struct{ grpc.ServerStream }

func (s plainStream) Context() context.Context {
	ctx := s.ServerStream.Context()
	return grpc.NewContextWithServerTransportStream(ctx, struct{ grpc.ServerTransportStream }{grpc.ServerTransportStreamFromContext(ctx)})
}

func TestCallsNeedOnlyWhatGRPCPromises(t *testing.T) {
	f := start(t, roomy, grpc.StreamInterceptor(func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		return handle(service, plainStream{stream})
	}))
	stream, err := f.client.ClassifyStream(t.Context())
	servertest.Check(t, err)
	servertest.Check(t, stream.Send(sized("", 5<<20)))
	if reply, err := stream.Recv(); reply.GetVersion() != 5<<20 {
		t.Errorf("got %v, %v", reply, err)
	}
}
