package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/testenv"
	"github.com/svmtree/svmtree/internal/wire"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

var long = os.Getenv("SVMTREE_FAULTS") == "long"

// byForm returns the value for the short or the long form of the suite.
func byForm[T any](inShort, inLong T) T {
	if long {
		return inLong
	}
	return inShort
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves the fault suite out")
	}
}

// wantWithin reports a measured time. Only the long form holds it to its limit,
// since the short one shares the machine with other tests.
func wantWithin(t *testing.T, what string, took, limit time.Duration) {
	t.Helper()
	t.Logf("%s: %v (limit %v)", what, took.Round(time.Millisecond), limit)
	if long && took > limit {
		t.Errorf("%s took too long", what)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reconnectAtOnce spares tests gRPC's backoff of a second and more.
var reconnectAtOnce = grpc.WithConnectParams(grpc.ConnectParams{
	Backoff:           backoff.Config{BaseDelay: 10 * time.Millisecond, Multiplier: 1, MaxDelay: 10 * time.Millisecond},
	MinConnectTimeout: time.Minute,
})

type client struct{ svmtreev1.SVMTreeServiceClient }

func dial(s *testenv.Server, options ...grpc.DialOption) client {
	return client{svmtreev1.NewSVMTreeServiceClient(s.Dial(append(options, reconnectAtOnce)...))}
}

// noise returns rows with nothing to learn, so that nearly all become support
// vectors and the model is about as large as the data.
func noise(rows, width int) *table.Table {
	random := rand.New(rand.NewPCG(1, 2))
	t := &table.Table{Columns: make([]table.Column, width), Rows: rows, Values: make([]float64, rows*width)}
	for i := range t.Values {
		t.Values[i] = random.Float64()
	}
	for i := range rows {
		t.Labels = append(t.Labels, fmt.Sprint("class ", i%3))
	}
	return t
}

var smallRows = noise(30, 4)

func trainRequest(name string) *svmtreev1.TrainRequest {
	return &svmtreev1.TrainRequest{Model: name, Options: &modelv1.TrainOptions{Cost: new(16.0), Gamma: new(4.0)}, DiscardDatasets: true, Wait: true}
}

// upload sends rows in several messages.
func (c client) upload(ctx context.Context, rows *table.Table) (string, error) {
	stream, err := c.UploadDataset(ctx)
	if err != nil {
		return "", err
	}
	positions := make([]int32, rows.Rows)
	for i := range positions {
		positions[i] = int32(i)
	}
	for part := range slices.Chunk(positions, rows.Rows/10) {
		if stream.Send(&svmtreev1.UploadDatasetRequest{Packed: wire.Packed(rows.Select(part))}) != nil {
			break // CloseAndRecv has the cause
		}
	}
	d, err := stream.CloseAndRecv()
	return d.GetId(), err
}

// train uploads rows and sends req for them.
func (c client) train(ctx context.Context, req *svmtreev1.TrainRequest, rows *table.Table) (job *svmtreev1.Job, err error) {
	if req.DatasetId, err = c.upload(ctx, rows); err != nil {
		return nil, err
	}
	return c.Train(ctx, req)
}

func (c client) mustTrain(t *testing.T, req *svmtreev1.TrainRequest, rows *table.Table) *svmtreev1.Job {
	t.Helper()
	job, err := c.train(t.Context(), req, rows)
	check(t, err)
	return job
}

// wait returns a job once it has ended.
func (c client) wait(ctx context.Context, id string) (job *svmtreev1.Job, err error) {
	stream, err := c.WatchJob(ctx, &svmtreev1.WatchJobRequest{Id: id})
	for err == nil && job.GetEndTime() == nil {
		job, err = stream.Recv()
	}
	return job, err
}

// classify returns the version that labelled the first of rows.
func (c client) classify(ctx context.Context, ref string, rows *table.Table) (int32, error) {
	reply, err := c.Classify(ctx, &svmtreev1.ClassifyRequest{Model: ref, Rows: []*svmtreev1.Row{{Features: rows.Row(0)}}})
	return reply.GetVersion(), err
}

func (c client) export(ctx context.Context, ref string) (file []byte, err error) {
	stream, err := c.ExportModel(ctx, &svmtreev1.ExportModelRequest{Model: ref})
	for err == nil {
		var part *svmtreev1.ExportModelResponse
		part, err = stream.Recv()
		file = append(file, part.GetData()...)
	}
	if errors.Is(err, io.EOF) {
		return file, nil
	}
	return nil, err
}

// wantVersions checks that a model has exactly the versions from 1 to n, and
// that each file passes its checksum and validation.
func (c client) wantVersions(t *testing.T, name string, n int) {
	t.Helper()
	list, err := c.ListModels(t.Context(), &svmtreev1.ListModelsRequest{Name: name, PageSize: 1000})
	check(t, err)
	if len(list.GetModels()) != n {
		t.Fatalf("%s has %d versions, want %d", name, len(list.GetModels()), n)
	}
	for version := 1; version <= n; version++ {
		file, err := c.export(t.Context(), fmt.Sprint(name, "@", version))
		check(t, err)
		_, err = model.Unmarshal(file)
		check(t, err)
	}
}
