package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/testenv"
	"github.com/svmtree/svmtree/internal/wire"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const (
	memoryCap = 1 << 30 // the kernel refuses the server more
	mostMiB   = 448     // resident at any time
	timeCap   = 2 * time.Minute
)

// cappedServer is a real process, with the model "vehicle", that dies if it outgrows memoryCap.
type cappedServer struct {
	*testenv.Server
	svmtreev1.SVMTreeServiceClient
}

func startCapped(t *testing.T, args ...string) (context.Context, cappedServer) {
	t.Helper()
	return startCappedOn(t, 2, args...)
}

func startCappedOn(t *testing.T, cores int, args ...string) (context.Context, cappedServer) {
	t.Helper()
	if testing.Short() {
		t.Skip("builds and loads a real server")
	}
	process := testenv.StartServerEnv(t, []string{fmt.Sprint("GOMAXPROCS=", cores)}, args...)
	check(t, unix.Prlimit(process.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	ctx, cancel := context.WithTimeout(t.Context(), timeCap)
	t.Cleanup(cancel)
	s := cappedServer{process, svmtreev1.NewSVMTreeServiceClient(process.Dial())}
	_, err := s.Train(ctx, servertest.TrainRequest(data.Vehicle))
	check(t, err)
	return ctx, s
}

// finish shows that the server still answers, and stayed well under the cap.
func (s cappedServer) finish(ctx context.Context, t *testing.T) {
	t.Helper()
	_, err := s.Classify(ctx, vehicleRows(2000))
	check(t, err)
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
	check(t, err)
	peakKiB, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(text)[1]))
	check(t, err)
	t.Logf("peak memory: %d MiB", peakKiB>>10)
	if peakKiB>>10 > mostMiB {
		t.Errorf("the server grew past %d MiB", mostMiB)
	}
	s.Stop()
}

func vehicleRows(rows int) *svmtreev1.ClassifyRequest {
	return &svmtreev1.ClassifyRequest{Model: "vehicle", Packed: wire.Packed(data.Vehicle.Test().Select(make([]int32, rows)))}
}

func TestTenTimesCapacity(t *testing.T) {
	const capacity = 12
	ctx, s := startCapped(t, "--max-calls", strconv.Itoa(capacity), "--max-inflight-size", "64MiB")
	batch := vehicleRows(15_000) // 2 MiB, so memory is full before the calls are
	probe := grpc_health_v1.NewHealthClient(s.Dial())
	for range 3 {
		overload(t, 10*capacity, func() codes.Code {
			if _, err := probe.Check(ctx, &grpc_health_v1.HealthCheckRequest{}); err != nil {
				t.Error(err)
			}
			_, err := s.Classify(ctx, batch)
			return status.Code(err)
		})
	}
	s.finish(ctx, t)
}

// Read before they were admitted, these would not fit under the cap.
func TestManyLargeRequestsAtOnce(t *testing.T) {
	ctx, s := startCapped(t, "--max-inflight-size", "64MiB")
	cells := &svmtreev1.PackedRows_Float64S{Float64S: make([]byte, 12<<20)}
	request, err := proto.Marshal(&svmtreev1.ClassifyRequest{Model: "absent", Packed: &svmtreev1.PackedRows{Cells: cells}})
	check(t, err)
	conn := s.Dial(grpc.WithDefaultCallOptions(grpc.ForceCodecV2(encoded{})))
	var callers sync.WaitGroup
	for range 120 {
		callers.Go(func() {
			err := conn.Invoke(ctx, svmtreev1.SVMTreeService_Classify_FullMethodName, request, nil)
			if code := status.Code(err); code != codes.NotFound && code != codes.Unavailable {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	s.finish(ctx, t)
}

// encoded sends bytes as they are, so that many calls can share one request.
type encoded struct{ encoding.CodecV2 }

func (encoded) Name() string { return "proto" }

func (encoded) Marshal(request any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(request.([]byte))}, nil
}

// Each request is cheap to send, and would take gigabytes to honour.
func TestDefaultLimitsRefuseBeforeMemoryIsTaken(t *testing.T) {
	ctx, s := startCapped(t)
	huge := &svmtreev1.ClassifyRequest{Model: "vehicle", Packed: &svmtreev1.PackedRows{
		Width: 18, Cells: &svmtreev1.PackedRows_Float32S{Float32S: make([]byte, 65<<20)},
	}}
	for _, compressor := range []string{"identity", "gzip"} {
		_, err := s.Classify(ctx, huge, grpc.UseCompressor(compressor))
		servertest.WantStatus(t, err, codes.ResourceExhausted, "--max-message-size")
	}
	_, err := s.Classify(ctx, &svmtreev1.ClassifyRequest{Model: "vehicle", Rows: make([]*svmtreev1.Row, 8<<20)})
	servertest.WantStatus(t, err, codes.ResourceExhausted, "--max-inflight-size")

	_, err = s.Classify(ctx, emptyRows("vehicle", 1_000_001))
	servertest.WantStatus(t, err, codes.ResourceExhausted, "max_rows")
	_, err = s.Classify(ctx, emptyRows("vehicle", 1_000_000))
	servertest.WantStatus(t, err, codes.ResourceExhausted, "reply")

	for limit, row := range map[string]func(i int) *svmtreev1.Row{
		"max_features": func(i int) *svmtreev1.Row {
			return &svmtreev1.Row{Label: strconv.Itoa(i % 2), Sparse: map[uint32]float64{uint32(2*i + 1): 1, uint32(2*i + 2): 1}}
		},
		"max_dataset_size": func(i int) *svmtreev1.Row {
			return &svmtreev1.Row{Label: strconv.Itoa(i % 2), Sparse: map[uint32]float64{uint32(i + 1): 1}}
		},
		"max_classes": func(i int) *svmtreev1.Row {
			return &svmtreev1.Row{Label: fmt.Sprint("class ", i/2), Features: []float64{float64(i % 7)}}
		},
	} {
		// This kernel needs sparse rows held densely.
		request := &svmtreev1.TrainRequest{Model: "huge", Wait: true, Options: &modelv1.TrainOptions{Kernel: modelv1.Kernel_KERNEL_RBF}}
		for i := range 60_000 {
			request.Rows = append(request.Rows, row(i))
		}
		_, err = s.Train(ctx, request)
		servertest.WantStatus(t, err, codes.ResourceExhausted, limit)
	}
	s.finish(ctx, t)
}

func TestUnreadRepliesDoNotPileUp(t *testing.T) {
	ctx, s := startCapped(t, "--max-inflight-size", "64MiB", "--stall-timeout", "50ms")
	conn := s.Dial(grpc.WithStaticStreamWindowSize(64 << 10))
	request := &svmtreev1.ClassifyRequest{Model: "vehicle", TopK: 4, Trace: true, Packed: vehicleRows(8000).GetPacked()}
	for _, compressor := range []string{"identity", "gzip"} {
		stream, err := conn.NewStream(ctx, &grpc.StreamDesc{}, svmtreev1.SVMTreeService_Classify_FullMethodName,
			grpc.UseCompressor(compressor), grpc.WaitForReady(true))
		check(t, err)
		check(t, stream.SendMsg(request))
		// The server lets go of the reply only with the connection.
		if !conn.WaitForStateChange(ctx, connectivity.Ready) {
			t.Fatalf("%s: the server keeps a reply that nobody reads", compressor)
		}
	}
	s.finish(ctx, t)
}

func TestWideRowsAreReservedForEveryCore(t *testing.T) {
	const cores, width, chunk = 16, 20_000, 256 // 312 MiB of scaled rows
	ctx, s := startCappedOn(t, cores, "--max-inflight-size", "64MiB")
	_, err := s.Train(ctx, &svmtreev1.TrainRequest{
		Model: "wide", Wait: true, Options: &modelv1.TrainOptions{Cost: new(1.0), Gamma: new(1.0)},
		Rows: []*svmtreev1.Row{
			{Label: "a", Features: slices.Repeat([]float64{0}, width)},
			{Label: "b", Features: slices.Repeat([]float64{1}, width)},
		},
	})
	check(t, err)
	_, err = s.Classify(ctx, emptyRows("wide", chunk))
	check(t, err)
	_, err = s.Classify(ctx, emptyRows("wide", cores*chunk))
	servertest.WantStatus(t, err, codes.ResourceExhausted, "--max-inflight-size")
	s.finish(ctx, t)
}

func emptyRows(model string, rows int) *svmtreev1.ClassifyRequest {
	cells := &svmtreev1.PackedRows_Sparse{Sparse: &svmtreev1.SparseCells{RowEnds: make([]uint32, rows)}}
	return &svmtreev1.ClassifyRequest{Model: model, Packed: &svmtreev1.PackedRows{Cells: cells}, TopK: 4, Trace: true}
}

func TestTenTimesCapacityOverHTTP(t *testing.T) {
	const capacity = 12
	ctx, s := startCapped(t, "--rest-addr", "127.0.0.1:0", "--max-calls", strconv.Itoa(capacity), "--max-inflight-size", "64MiB")
	base := "http://" + s.RESTAddr()
	// With the padding, the bodies of one round would not fit under the cap.
	rows, padding := "["+strings.Repeat("[1,2,3,4,5,6,7,8,9,1,2,3,4,5,6,7,8,9],", 4999)+"[1,2,3,4,5,6,7,8,9,1,2,3,4,5,6,7,8,9]]", strings.Repeat(" ", 9<<20)
	for path, body := range map[string]string{
		"/v1/models/vehicle/classify": `{"rows": ` + rows + padding + `}`,
		"/v2/models/vehicle/infer":    `{"inputs": [{"name": "x", "datatype": "FP32", "shape": [5000, 18], "data": ` + rows + padding + `}]}`,
	} {
		overload(t, 10*capacity, func() codes.Code {
			reply, err := servertest.TryRequest(t, &http.Transport{}, "POST", base+path, strings.NewReader(body))
			switch {
			case reply.Status == http.StatusOK:
				return codes.OK
			case reply.Status == http.StatusServiceUnavailable && reply.Header.Get("Retry-After") != "":
				return codes.Unavailable
			}
			t.Logf("%s: %v, %v", path, reply, err)
			return codes.Unknown
		})
	}
	s.finish(ctx, t)
}

// overload has many callers call at once, and wants some answered and the rest shed.
func overload(t *testing.T, callers int, call func() codes.Code) {
	t.Helper()
	var answered, shed atomic.Int64
	var running sync.WaitGroup
	for range callers {
		running.Go(func() {
			switch code := call(); code {
			case codes.OK:
				answered.Add(1)
			case codes.Unavailable:
				shed.Add(1)
			default:
				t.Errorf("a call ended with %v", code)
			}
		})
	}
	running.Wait()
	if answered.Load() == 0 || shed.Load() == 0 {
		t.Errorf("%d calls were answered and %d shed; want some of each", answered.Load(), shed.Load())
	}
}
