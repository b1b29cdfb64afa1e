package api_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/server"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/testenv"
	"github.com/svmtree/svmtree/internal/wire"
	"github.com/svmtree/svmtree/proto/inference"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestRowLimit(t *testing.T) {
	config := servertest.Config(t)
	config.Limits.Rows = 4
	s, four, five := servertest.Start(t, config), toyRequest(), toyRequest(row("a", 1, 1))
	_, err := s.Train(t.Context(), four)
	check(t, err)
	refused := func(_ proto.Message, err error) {
		t.Helper()
		wantStatus(t, err, codes.ResourceExhausted, "5 rows", "4 (`max_rows`)")
	}
	batch := &svmtreev1.ClassifyRequest{Model: "toy", Rows: five.Rows}
	refused(s.Train(t.Context(), five))
	refused(s.Classify(t.Context(), batch))
	refused(evaluate(t, s, batch))
	refused(upload(t, s, &svmtreev1.UploadDatasetRequest{Rows: five.Rows}))
	refused(inference.NewGRPCInferenceServiceClient(s.Conn).ModelInfer(t.Context(), inferRequest("toy", 2, make([]float64, 10), "FP64", true)))
	stream, err := s.ClassifyStream(t.Context())
	check(t, err)
	check(t, stream.Send(batch))
	refused(stream.Recv())
}

func TestDataLimits(t *testing.T) {
	config := servertest.Config(t)
	config.MaxFeatures, config.MaxClasses, config.Limits.DatasetBytes = 2, 2, 4<<10
	s := servertest.Start(t, config)

	_, err := s.Train(t.Context(), toyRequest(row("c", 0, 9)))
	wantStatus(t, err, codes.ResourceExhausted, "3 classes", "limit of 2")
	wide := toyRequest()
	wide.FeatureNames, wide.Rows = nil, []*svmtreev1.Row{row("a", 1, 2, 3), row("b", 4, 5, 6)}
	_, err = s.Train(t.Context(), wide)
	wantStatus(t, err, codes.ResourceExhausted, "3 features", "limit of 2")

	many := slices.Repeat(toyRequest().Rows, 25)
	_, err = s.Train(t.Context(), toyRequest(slices.Repeat(many, 5)...))
	wantStatus(t, err, codes.ResourceExhausted, "--max-dataset-size")
	_, err = upload(t, s, slices.Repeat([]*svmtreev1.UploadDatasetRequest{{Rows: many}}, 5)...)
	wantStatus(t, err, codes.ResourceExhausted, "--max-dataset-size")

	wantModels(t, s, 0)
	_, err = s.Train(t.Context(), toyRequest())
	check(t, err)
}

func TestModelSizeLimitHoldsAfterDecompression(t *testing.T) {
	config := servertest.Config(t)
	config.Limits.ModelBytes = 8 << 10
	s := servertest.Start(t, config)
	_, err := importModel(t, s, "big", make([]byte, 9<<10))
	wantStatus(t, err, codes.ResourceExhausted, "8.0 KiB (--max-model-size)")

	var small bytes.Buffer
	compressor := gzip.NewWriter(&small)
	_, _ = compressor.Write(append([]byte("svm_type c_svc\n"), bytes.Repeat([]byte("\n"), 1<<20)...))
	check(t, compressor.Close())
	_, err = importModel(t, s, "big", small.Bytes())
	wantStatus(t, err, codes.ResourceExhausted, "8.0 KiB")
}

func TestReplyIsBoundedLikeARequest(t *testing.T) {
	config := servertest.Config(t)
	config.Limits.MessageBytes = 128 << 10
	s := servertest.Start(t, config)
	test := s.TrainSet(t.Context(), data.Vehicle)
	request := &svmtreev1.ClassifyRequest{Model: "vehicle", Packed: wire.Packed(test.Select(make([]int32, 800)))}
	_, err := s.Classify(t.Context(), request)
	check(t, err)
	request.TopK, request.Trace = 4, true
	_, err = s.Classify(t.Context(), request)
	wantStatus(t, err, codes.ResourceExhausted, "reply", "--max-message-size", "send at most 720 rows")

	request.Packed = wire.Packed(test.Select(make([]int32, 720)))
	reply, err := s.Classify(t.Context(), request)
	if err != nil || proto.Size(reply) > 128<<10 {
		t.Errorf("the advised size gave %d bytes, %v", proto.Size(reply), err)
	}
}

func TestWaitingTrainHoldsNoMemory(t *testing.T) {
	config := servertest.Config(t)
	config.Role = server.RoleServe // so the job stays queued
	s, ended := servertest.Start(t, config), make(chan error, 1)
	go func() {
		_, err := s.Train(t.Context(), servertest.TrainRequest(data.Vehicle))
		ended <- err
	}()
	testenv.Eventually(t, func() error {
		if s.Sum("svmtree_jobs", `"queued"`) != 1 || s.Sum("svmtree_in_flight_bytes") != 0 {
			return errors.New("the job is not queued, or its call still holds memory")
		}
		return nil
	})
	queued, err := s.ListJobs(t.Context(), &svmtreev1.ListJobsRequest{})
	check(t, err)
	_, err = s.CancelJob(t.Context(), &svmtreev1.CancelJobRequest{Id: queued.GetJobs()[0].GetId()})
	check(t, err)
	wantStatus(t, <-ended, codes.Canceled, "was cancelled")
}

func TestDeadlineStopsTheWork(t *testing.T) {
	if testing.Short() {
		t.Skip("trains on letter")
	}
	s := servertest.Start(t, servertest.Config(t))
	s.TrainSet(t.Context(), data.Letter)
	// Short to send, and seconds to answer.
	zeros := &svmtreev1.PackedRows_Sparse{Sparse: &svmtreev1.SparseCells{RowEnds: make([]uint32, 1_000_000)}}
	request := &svmtreev1.ClassifyRequest{Model: "letter", Packed: &svmtreev1.PackedRows{Cells: zeros}}
	testenv.Eventually(t, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		_, err := s.Classify(ctx, request)
		wantStatus(t, err, codes.DeadlineExceeded)
		if s.Sum("grpc_server_handled_total", `"Classify"`) == 0 {
			return errors.New("no call has reached its handler and ended")
		}
		return nil
	})
	if rows := s.Sum("svmtree_rows_total"); rows != 0 {
		t.Errorf("the server went on to classify %v rows", rows)
	}
}
