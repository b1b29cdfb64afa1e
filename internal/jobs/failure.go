package jobs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/svmtree/svmtree/internal/problem"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

var errDeadline = errors.New("the job did not end within its timeout, which includes its time in the queue")

var kindCodes = map[problem.Kind]codes.Code{
	problem.Invalid:     codes.InvalidArgument,
	problem.NotFound:    codes.NotFound,
	problem.Conflict:    codes.FailedPrecondition,
	problem.Limit:       codes.ResourceExhausted,
	problem.Unavailable: codes.Unavailable,
	problem.Corrupt:     codes.DataLoss,
}

// Code returns the gRPC status code of an error, for a job's record or a call.
func Code(err error) codes.Code {
	switch code, ok := kindCodes[problem.KindOf(err)]; {
	case err == nil:
		return codes.OK
	case ok:
		return code
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, errDeadline):
		return codes.DeadlineExceeded
	case errors.Is(err, context.Canceled):
		return codes.Canceled
	}
	return codes.Internal
}

// failure returns the outcome of a job that failed with err.
func failure(err error) *svmtreev1.Job {
	message, _, _ := strings.Cut(err.Error(), "\ngoroutine ") // a panic's stack is for the log
	return &svmtreev1.Job{
		State: svmtreev1.JobState_JOB_STATE_FAILED,
		// A message may quote the data, but must stay a small and valid string.
		Error: &svmtreev1.JobError{Code: int32(Code(err)), Message: strings.ToValidUTF8(fmt.Sprintf("%.2000s", message), "\uFFFD")},
	}
}
