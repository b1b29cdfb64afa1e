package api

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func (s *service) Train(ctx context.Context, request *svmtreev1.TrainRequest) (*svmtreev1.Job, error) {
	if err := s.checkRows(len(request.GetRows()) + len(request.GetGate().GetRows())); err != nil {
		return nil, err
	}
	job, err := s.Jobs.Train(withRole(ctx), request)
	if err != nil || !request.GetWait() {
		return job, err
	}
	// The rows are stored by now. Held through a long job, they would shed other calls.
	request.Reset()
	admission.Release(ctx)
	return s.wait(ctx, job)
}

func (s *service) Compare(ctx context.Context, request *svmtreev1.CompareRequest) (*svmtreev1.Job, error) {
	job, err := s.Jobs.Compare(ctx, request)
	if err != nil || !request.GetWait() {
		return job, err
	}
	return s.wait(ctx, job)
}

// wait returns a job once it has ended, with its failure as the call's status.
func (s *service) wait(ctx context.Context, job *svmtreev1.Job) (*svmtreev1.Job, error) {
	job, err := s.Jobs.Wait(ctx, job)
	switch job.GetState() {
	case svmtreev1.JobState_JOB_STATE_FAILED:
		return job, wire.FailureStatus(job.GetError()).Err()
	case svmtreev1.JobState_JOB_STATE_CANCELLED:
		return job, status.Errorf(codes.Canceled, "job %s was cancelled", job.GetId())
	default:
		return job, err
	}
}

func (s *service) GetJob(ctx context.Context, request *svmtreev1.GetJobRequest) (*svmtreev1.Job, error) {
	return s.Jobs.Get(ctx, request.GetId())
}

func (s *service) ListJobs(ctx context.Context, request *svmtreev1.ListJobsRequest) (*svmtreev1.ListJobsResponse, error) {
	return s.Jobs.List(ctx, request)
}

func (s *service) WatchJob(request *svmtreev1.WatchJobRequest, stream svmtreev1.SVMTreeService_WatchJobServer) error {
	return s.Jobs.Watch(stream.Context(), request.GetId(), stream.Send)
}

func (s *service) CancelJob(ctx context.Context, request *svmtreev1.CancelJobRequest) (*svmtreev1.Job, error) {
	return s.Jobs.Cancel(ctx, request.GetId())
}
