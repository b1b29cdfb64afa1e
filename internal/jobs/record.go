package jobs

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// describe returns the job of a record, whose report is a Job message with the
// fields that the store has no column for. It passes on the store's error.
func describe(record *store.Job, err error) (*svmtreev1.Job, error) {
	if err != nil {
		return nil, err
	}
	job := &svmtreev1.Job{}
	if err := proto.Unmarshal(record.Report, job); err != nil {
		return nil, problem.Corrupt.Errorf("the record of job %s is damaged: %w", record.ID, err)
	}
	job.Id, job.Model, job.State, job.Attempts = record.ID, record.Model, svmtreev1.JobState(record.State), record.Attempts
	job.CreateTime = timestamppb.New(record.Created)
	if !record.Ended.IsZero() {
		job.EndTime = timestamppb.New(record.Ended)
	}
	return job, nil
}

func asOutcome(job *svmtreev1.Job) (store.Outcome, error) {
	report, err := proto.Marshal(job)
	return store.Outcome{State: store.JobState(job.GetState()), Report: report}, err
}
