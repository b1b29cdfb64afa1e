package jobs

import (
	"context"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

var errDeadline = &problem.Error{
	Parts: problem.Parts{{Text: "the job did not end within its timeout, which includes its time in the queue"}},
	Cause: context.DeadlineExceeded,
}

// failure returns the outcome of a job that failed with err.
func failure(err error) *svmtreev1.Job {
	return &svmtreev1.Job{State: svmtreev1.JobState_JOB_STATE_FAILED, Error: wire.Failure(err)}
}
