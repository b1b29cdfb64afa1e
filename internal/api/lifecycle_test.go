package api_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/svmtree/svmtree/internal/server/servertest"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestUploadTrainWatchAndCompare(t *testing.T) {
	s, ctx, toy := servertest.Start(t, servertest.Config(t)), t.Context(), toyRequest()
	dataset, err := upload(t, s,
		&svmtreev1.UploadDatasetRequest{FeatureNames: toy.FeatureNames, LabelColumn: "kind", Keep: true},
		&svmtreev1.UploadDatasetRequest{Rows: toy.Rows[:1]}, &svmtreev1.UploadDatasetRequest{Rows: toy.Rows[1:]})
	check(t, err)
	if dataset.GetRows() != 4 || dataset.GetExpireTime() != nil {
		t.Errorf("uploaded %v", dataset)
	}

	job, err := s.Train(ctx, &svmtreev1.TrainRequest{Model: "toy", DatasetId: dataset.GetId(), Options: toy.Options})
	check(t, err)
	watch, err := s.WatchJob(ctx, &svmtreev1.WatchJobRequest{Id: job.GetId()})
	check(t, err)
	for update, err := watch.Recv(); !errors.Is(err, io.EOF); update, err = watch.Recv() {
		check(t, err)
		job = update
	}
	stored, err := s.GetModel(ctx, &svmtreev1.GetModelRequest{Model: "toy"})
	check(t, err)
	summary := stored.GetSummary()
	if job.GetVersion() != 1 || summary.GetTraining().GetLabelColumn() != "kind" || summary.GetFeatures()[1].GetName() != "y" {
		t.Errorf("job %v made %v", job, stored)
	}
	ended, err := s.CancelJob(ctx, &svmtreev1.CancelJobRequest{Id: job.GetId()})
	if err != nil || ended.GetState() != svmtreev1.JobState_JOB_STATE_SUCCEEDED {
		t.Errorf("cancelling a finished job gave %v, %v", ended, err)
	}

	compared, err := s.Compare(ctx, &svmtreev1.CompareRequest{
		TrainDatasetId: dataset.GetId(), TestDatasetId: dataset.GetId(), Options: toy.Options, Structures: []string{"cluster"}, Wait: true,
	})
	check(t, err)
	jobs, err := s.ListJobs(ctx, &svmtreev1.ListJobsRequest{})
	if err != nil || len(jobs.GetJobs()) != 2 || compared.GetComparison() == nil {
		t.Errorf("after Compare gave %v, the jobs are %v, %v", compared, jobs, err)
	}
	wantModels(t, s, 1)

	_, err = s.DeleteDataset(ctx, &svmtreev1.DeleteDatasetRequest{Id: dataset.GetId()})
	check(t, err)
	_, err = s.Train(ctx, &svmtreev1.TrainRequest{Model: "toy", DatasetId: dataset.GetId()})
	wantStatus(t, err, codes.NotFound, dataset.GetId())
}

func TestExportImportAliasAndDelete(t *testing.T) {
	s, _ := startVehicle(t)
	ctx := t.Context()
	file := exportModel(ctx, t, s, "vehicle")
	imported, err := importModel(t, s, "vehicle", file)
	check(t, err)
	if imported.GetVersion() != 2 || !bytes.Equal(exportModel(ctx, t, s, "vehicle@2"), file) {
		t.Errorf("the file changed on its way to %v", imported)
	}

	_, err = s.SetAlias(ctx, &svmtreev1.SetAliasRequest{Name: "vehicle", Alias: "stable", Version: 1})
	check(t, err)
	for ref, version := range map[string]int32{"vehicle": 2, "vehicle@stable": 1, "vehicle@1": 1} {
		reply, err := s.Classify(ctx, &svmtreev1.ClassifyRequest{Model: ref, Rows: []*svmtreev1.Row{{Features: make([]float64, 18)}}})
		if err != nil || reply.GetVersion() != version {
			t.Errorf("%s gave %v, %v; want version %d", ref, reply, err, version)
		}
	}

	first := &svmtreev1.DeleteModelRequest{Name: "vehicle", Version: 1}
	_, err = s.DeleteModel(ctx, first)
	wantStatus(t, err, codes.FailedPrecondition, "stable")
	_, err = s.DeleteAlias(ctx, &svmtreev1.DeleteAliasRequest{Name: "vehicle", Alias: "stable"})
	check(t, err)
	_, err = s.DeleteModel(ctx, first)
	check(t, err)
	wantModels(t, s, 1)
}
