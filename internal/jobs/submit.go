package jobs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/evaluate"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/train"
	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// maxRequestBytes bounds a job's options, which are stored as one value.
const maxRequestBytes = 1 << 20

// Train queues a job that makes a model's next version. It does not wait for it.
func (q *Queue) Train(ctx context.Context, req *svmtreev1.TrainRequest) (*svmtreev1.Job, error) {
	if err := checkTrain(req); err != nil {
		return nil, err
	}
	job, err := q.addTrain(ctx, req)
	if job.GetVersion() > 0 { // a repeated request
		made := store.Ref{Name: job.GetModel(), Version: job.GetVersion()}
		catalog, err := q.models.Registry.Catalog(ctx)
		if err != nil {
			return nil, err
		}
		if _, err := catalog.Find(made); err != nil {
			return nil, problem.Conflict.Errorf("request id %.80q made %s, which has since been deleted; use a new id to train it again", req.GetRequestId(), made)
		}
	}
	return job, err
}

func checkTrain(req *svmtreev1.TrainRequest) error {
	if err := (store.NewVersion{Name: req.GetModel(), Alias: req.GetAlias()}).Check(); err != nil {
		return err
	}
	if err := checkSource(req.GetRows(), req.GetDatasetId()); err != nil {
		return err
	}
	if timeout := req.GetTimeout(); timeout != nil && (!timeout.IsValid() || timeout.AsDuration() < 0) {
		return problem.Invalid.Errorf("timeout is %v; it must be a positive duration", timeout.AsDuration())
	}
	if gate := req.GetGate(); gate != nil {
		if err := checkGate(gate); err != nil {
			return fmt.Errorf("gate: %w", problem.HeldOut(err))
		}
	}
	return train.Validate(req.GetOptions())
}

func checkGate(gate *svmtreev1.Gate) error {
	demanding := gate.GetNoWorseThanLive()
	for _, least := range append(slices.Collect(maps.Values(gate.GetMinRecall())), gate.GetMinAccuracy()) {
		if !(least >= 0 && least <= 1) {
			return problem.Invalid.Errorf("min_accuracy or min_recall is %v; it must be from 0 to 1, such as 0.9 for 90%%", least)
		}
		demanding = demanding || least > 0
	}
	if !demanding {
		return problem.Invalid.Errorf("there is no threshold: set min_accuracy or min_recall above 0, or no_worse_than_live")
	}
	return checkSource(gate.GetRows(), gate.GetDatasetId())
}

func checkSource(rows []*svmtreev1.Row, datasetID string) error {
	switch {
	case len(rows) == 0 && datasetID == "":
		return problem.Invalid.Errorf("there are no rows: set rows, or dataset_id from UploadDataset")
	case len(rows) > 0 && datasetID != "":
		return problem.Invalid.Errorf("set rows or dataset_id, not both")
	}
	return nil
}

func (q *Queue) addTrain(ctx context.Context, req *svmtreev1.TrainRequest) (job *svmtreev1.Job, err error) {
	stored := &svmtreev1.TrainRequest{Model: req.GetModel(), Alias: cmp.Or(req.GetAlias(), store.DefaultAlias), Options: req.GetOptions(), Replace: req.GetReplace()}
	if gate := req.GetGate(); gate != nil {
		stored.Gate = &svmtreev1.Gate{MinAccuracy: gate.GetMinAccuracy(), MinRecall: gate.GetMinRecall(), NoWorseThanLive: gate.GetNoWorseThanLive()}
	}
	n := store.NewJob{
		Model: req.GetModel(), RequestID: req.GetRequestId(), Timeout: req.GetTimeout().AsDuration(),
		Train: store.Input{Dataset: req.GetDatasetId(), Discard: req.GetDiscardDatasets()},
		Test:  store.Input{Dataset: req.GetGate().GetDatasetId(), Discard: req.GetDiscardDatasets()},
	}
	if n.Train.Upload, err = q.stage(ctx, req.GetRows(), req.GetFeatureNames()); err != nil {
		return nil, err
	}
	if n.Test.Upload, err = q.stage(ctx, req.GetGate().GetRows(), req.GetFeatureNames()); err != nil {
		return nil, fmt.Errorf("gate: %w", problem.HeldOut(err))
	}
	return q.add(ctx, n, stored)
}

// stage encodes inline rows, to be stored along with their job.
func (q *Queue) stage(ctx context.Context, rows []*svmtreev1.Row, names []string) (*store.Upload, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	table, err := wire.Table(rows, nil, names)
	if err != nil {
		return nil, err
	}
	upload := q.store.NewUpload(store.UploadOptions{MaxBytes: q.config.Limits.Bytes})
	return upload, upload.Add(ctx, table)
}

// Compare queues a job that trains and tests structures side by side.
func (q *Queue) Compare(ctx context.Context, req *svmtreev1.CompareRequest) (*svmtreev1.Job, error) {
	if req.GetTrainDatasetId() == "" || req.GetTestDatasetId() == "" {
		return nil, problem.Invalid.Errorf("set both train_dataset_id and test_dataset_id, from UploadDataset")
	}
	if err := evaluate.ValidateComparison(req.GetOptions(), req.GetStructures()); err != nil {
		return nil, err
	}
	return q.add(ctx, store.NewJob{
		Train: store.Input{Dataset: req.GetTrainDatasetId(), Discard: req.GetDiscardDatasets()},
		Test:  store.Input{Dataset: req.GetTestDatasetId(), Discard: req.GetDiscardDatasets()},
	}, &svmtreev1.CompareRequest{Options: req.GetOptions(), Structures: req.GetStructures()})
}

// add queues n. Its request holds only what decides the result, which is what a
// retry must repeat.
func (q *Queue) add(ctx context.Context, n store.NewJob, request proto.Message) (job *svmtreev1.Job, err error) {
	if n.Request, err = (proto.MarshalOptions{Deterministic: true}).Marshal(request); err != nil {
		return nil, problem.Invalid.Errorf("options: %w", err)
	}
	if len(n.Request) > maxRequestBytes {
		return nil, problem.Limit.Errorf("the options take %d bytes; the limit is %d", len(n.Request), maxRequestBytes)
	}
	n.MaxQueued = q.config.MaxQueued
	record, err := q.records.Add(ctx, n)
	if err == nil {
		q.offer(ctx, record)
	}
	job, err = describe(record, err)
	q.serve(ctx, job) // a retry may find it ended
	return job, err
}
