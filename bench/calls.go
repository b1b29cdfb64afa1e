package main

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/grpc"

	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/bench/load"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/wire"
	"github.com/svmtree/svmtree/proto/inference"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const (
	manyCallers = 32
	batchRows   = 1000
)

// served is a task's model on the server, with its test rows.
type served struct {
	conn     *grpc.ClientConn
	model    string
	testRows *table.Table
}

// eachServed calls measure with each task's model, and a context that carries the token.
func (b *bench) eachServed(ctx context.Context, tasks []task, measure func(context.Context, task, served) error) error {
	conn, err := load.Dial(b.server.GRPCAddr)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx = load.WithToken(ctx, b.server.Token)
	for _, t := range tasks {
		trainRows, testRows, err := readSet(ctx, t.Set)
		if err == nil && !b.served[t.name()] {
			b.served[t.name()] = true
			_, err = startTraining(ctx, conn, t.name(), trainRows, t.options(), true)
		}
		if err == nil {
			err = measure(ctx, t, served{conn, t.name(), testRows})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func startTraining(ctx context.Context, conn *grpc.ClientConn, name string, t *table.Table, o *modelv1.TrainOptions, wait bool) (*svmtreev1.Job, error) {
	client := svmtreev1.NewSVMTreeServiceClient(conn)
	upload, err := client.UploadDataset(ctx)
	for first := 0; err == nil && first < t.Rows; first += batchRows {
		var rows []int32
		for row := first; row < min(first+batchRows, t.Rows); row++ {
			rows = append(rows, int32(row))
		}
		err = upload.Send(&svmtreev1.UploadDatasetRequest{Packed: wire.Packed(t.Select(rows))})
	}
	if err != nil {
		return nil, err
	}
	uploaded, err := upload.CloseAndRecv()
	if err != nil {
		return nil, err
	}
	return client.Train(ctx, &svmtreev1.TrainRequest{Model: name, DatasetId: uploaded.GetId(), Options: o, Wait: wait})
}

func (s served) classify(rows int) load.Call { return load.Classify(s.conn, s.model, s.testRows, rows) }

func (s served) modelInfer(rows int) load.Call {
	var requests []*inference.ModelInferRequest
	for _, batch := range load.Batches(s.testRows, rows) {
		// The cells go as Classify's do: as floats where those are exact.
		packed := wire.Packed(batch)
		datatype, cells := "FP32", packed.GetFloat32S()
		if cells == nil {
			datatype, cells = "FP64", packed.GetFloat64S()
		}
		input := &inference.ModelInferRequest_InferInputTensor{Name: "features", Datatype: datatype, Shape: []int64{int64(rows), int64(len(batch.Columns))}}
		requests = append(requests, &inference.ModelInferRequest{
			ModelName: s.model, Inputs: []*inference.ModelInferRequest_InferInputTensor{input},
			RawInputContents: [][]byte{cells},
		})
	}
	client := inference.NewGRPCInferenceServiceClient(s.conn)
	return func(ctx context.Context, n int) error {
		_, err := client.ModelInfer(ctx, requests[n%len(requests)])
		return err
	}
}

// inTurns runs the calls one after another several times, so that a change in
// the machine's pace meets them all, and returns each one's median run.
func inTurns(ctx context.Context, callers int, calls ...load.Call) ([]load.Result, error) {
	const turns, turnLength = 7, 300 * time.Millisecond
	runs := make([][]load.Result, len(calls))
	for range turns {
		for i, call := range calls {
			result, err := load.Run(ctx, callers, turnLength, call)
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], result)
		}
	}
	medians := make([]load.Result, len(calls))
	for i, results := range runs {
		slices.SortFunc(results, func(a, b load.Result) int { return cmp.Compare(a.PerSecond, b.PerSecond) })
		medians[i] = results[turns/2]
	}
	return medians, nil
}

func (b *bench) oneRowGRPCCalls(ctx context.Context) error {
	empty, stop, err := startRival(self(ctx, emptyMode))
	if err != nil {
		return err
	}
	defer stop()
	markdown.Header("set", "callers", "Classify", "ONNX Runtime behind Python", "ratio", "empty handler", "against it", "ModelInfer against Classify")
	return b.eachServed(ctx, []task{satimage, letter}, func(ctx context.Context, t task, s served) error {
		peer, stop, err := startRival(python(ctx, "peer.py", "serve", t.json()))
		if err != nil {
			return err
		}
		defer stop()
		onnx, err := callONNX(ctx, peer, s.testRows)
		if err != nil {
			return err
		}
		calls := []load.Call{s.classify(1), onnx, load.Classify(empty, s.model, s.testRows, 1), s.modelInfer(1)}

		r, err := inTurns(ctx, manyCallers, calls...)
		if err != nil {
			return err
		}
		ofEmpty := times(r[0].PerSecond / r[2].PerSecond)
		if t.Set == satimage.Set {
			ofEmpty = atLeast(r[0].PerSecond/r[2].PerSecond, 0.75)
		}
		markdown.Line(t.name(), markdown.Figure(manyCallers), r[0].String(), r[1].String(), atLeast(r[0].PerSecond/r[1].PerSecond, 10),
			r[2].String(), ofEmpty, atLeast(r[3].PerSecond/r[0].PerSecond, 0.9))

		if r, err = inTurns(ctx, 1, calls...); err != nil {
			return err
		}
		p50 := func(i int) float64 { return r[i].P50.Seconds() }
		markdown.Line(t.name(), "1", "p50 "+markdown.Duration(p50(0)), "p50 "+markdown.Duration(p50(1)), times(p50(1)/p50(0)),
			"p50 "+markdown.Duration(p50(2)), atMost(p50(0)/p50(2), 1.25), atMost(p50(3)/p50(0), 1.1))
		return nil
	})
}

func (b *bench) batchCalls(ctx context.Context) error {
	markdown.Header("set", "fastest peer in process", "a row, one caller", "ratio", "a row, two callers", "ratio", "ModelInfer against Classify")
	return b.eachServed(ctx, referenceTasks, func(ctx context.Context, t task, s served) error {
		c, err := b.contest(ctx, t)
		if err != nil {
			return err
		}
		r, err := inTurns(ctx, 1, s.classify(batchRows), s.modelInfer(batchRows))
		if err != nil {
			return err
		}
		two, err := inTurns(ctx, 2, s.classify(batchRows))
		if err != nil {
			return err
		}
		peer, alone, paired := c.classifier.RowSeconds, 1/r[0].PerSecond/batchRows, 1/two[0].PerSecond/batchRows
		markdown.Line(t.name(), markdown.Duration(peer), markdown.Duration(alone), atLeast(peer/alone, leastRatio),
			markdown.Duration(paired), atLeast(peer/paired, leastRatio),
			atLeast(r[1].PerSecond/r[0].PerSecond, 0.9))
		return nil
	})
}
