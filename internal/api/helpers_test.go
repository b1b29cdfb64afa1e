package api_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

var check, wantStatus = servertest.Check, servertest.WantStatus

// startVehicle returns a server with the model "vehicle", and its test rows.
func startVehicle(t *testing.T) (*servertest.Server, *table.Table) {
	t.Helper()
	s := servertest.Start(t, servertest.Config(t))
	return s, s.TrainSet(t.Context(), data.Vehicle)
}

func row(label string, features ...float64) *svmtreev1.Row {
	return &svmtreev1.Row{Label: label, Features: features}
}

// toyRequest trains "toy" on two classes of two features, with any more rows added.
func toyRequest(more ...*svmtreev1.Row) *svmtreev1.TrainRequest {
	return &svmtreev1.TrainRequest{
		Model: "toy", Wait: true, FeatureNames: []string{"x", "y"},
		Options: &modelv1.TrainOptions{Cost: new(10.0), Gamma: new(1.0)},
		Rows:    append([]*svmtreev1.Row{row("a", 0, 0), row("a", 1, 0), row("b", 9, 9), row("b", 8, 9)}, more...),
	}
}

func mixedRow(label string, age float64, agent string, member bool) *svmtreev1.Row {
	return &svmtreev1.Row{Label: label, Values: []*structpb.Value{structpb.NewNumberValue(age), structpb.NewStringValue(agent), structpb.NewBoolValue(member)}}
}

// mixedRequest trains "mixed" on a number, a text that decides the class, and a boolean.
func mixedRequest() *svmtreev1.TrainRequest {
	request := toyRequest()
	request.Model, request.FeatureNames, request.Rows = "mixed", []string{"age", "agent", "member"}, nil
	for i := range 20 {
		request.Rows = append(request.Rows,
			mixedRow("stays", float64(20+i*7%20), "ann@example.com", i%3 == 0), mixedRow("leaves", float64(20+i*3%20), "bob@example.com", i%2 == 0))
	}
	return request
}

// sender is a stream of requests with one reply.
type sender[Request, Reply any] interface {
	Send(*Request) error
	CloseAndRecv() (*Reply, error)
}

func sendAll[Request, Reply any](stream sender[Request, Reply], requests ...*Request) (*Reply, error) {
	for _, request := range requests {
		if stream.Send(request) != nil {
			break // CloseAndRecv gives the cause
		}
	}
	return stream.CloseAndRecv()
}

func upload(t *testing.T, s *servertest.Server, requests ...*svmtreev1.UploadDatasetRequest) (*svmtreev1.Dataset, error) {
	t.Helper()
	stream, err := s.UploadDataset(t.Context())
	check(t, err)
	return sendAll(stream, requests...)
}

func evaluate(t *testing.T, s *servertest.Server, batches ...*svmtreev1.ClassifyRequest) (*modelv1.Evaluation, error) {
	t.Helper()
	stream, err := s.Evaluate(t.Context())
	check(t, err)
	var requests []*svmtreev1.EvaluateRequest
	for _, batch := range batches {
		requests = append(requests, &svmtreev1.EvaluateRequest{Batch: batch})
	}
	return sendAll(stream, requests...)
}

func importModel(t *testing.T, s *servertest.Server, name string, file []byte) (*svmtreev1.Model, error) {
	t.Helper()
	stream, err := s.ImportModel(t.Context())
	check(t, err)
	requests := []*svmtreev1.ImportModelRequest{{Name: name}}
	for part := range slices.Chunk(file, 4096) {
		requests = append(requests, &svmtreev1.ImportModelRequest{Data: part})
	}
	return sendAll(stream, requests...)
}

func exportModel(ctx context.Context, t *testing.T, s *servertest.Server, ref string) []byte {
	t.Helper()
	stream, err := s.ExportModel(ctx, &svmtreev1.ExportModelRequest{Model: ref})
	check(t, err)
	var file bytes.Buffer
	for {
		part, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return file.Bytes()
		}
		check(t, err)
		file.Write(part.GetData())
	}
}

func wantModels(t *testing.T, s *servertest.Server, count int) {
	t.Helper()
	page, err := s.ListModels(t.Context(), &svmtreev1.ListModelsRequest{})
	check(t, err)
	if len(page.GetModels()) != count {
		t.Errorf("the store holds %v, want %d versions", page.GetModels(), count)
	}
}
