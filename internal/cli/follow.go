package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const (
	// jobPatience is how long a waiting client outlasts a server that is down.
	jobPatience = 10 * time.Minute
	// tidyTimeout bounds the calls that are made in spite of Ctrl-C.
	tidyTimeout = 10 * time.Second
)

func ended(job *svmtreev1.Job) bool {
	return job.GetState() >= svmtreev1.JobState_JOB_STATE_SUCCEEDED
}

// follow shows a job's progress until it ends, through server restarts. Even
// with an error it returns the job as last seen.
func (a *app) follow(ctx context.Context, job *svmtreev1.Job) (*svmtreev1.Job, error) {
	view := a.viewProgress(job)
	defer view.close()
	var stream svmtreev1.SVMTreeService_WatchJobClient
	next := func() (update *svmtreev1.Job, err error) {
		wasWatching := stream != nil
		if !wasWatching {
			if stream, err = a.service.WatchJob(ctx, &svmtreev1.WatchJobRequest{Id: job.GetId()}); err != nil {
				return nil, err
			}
		}
		if update, err = stream.Recv(); err == nil {
			return update, nil
		}
		stream = nil
		// These are how a stream ends when its server, or a proxy, shuts down.
		if errors.Is(err, io.EOF) || status.Code(err) == codes.Canceled && ctx.Err() == nil {
			err = status.Error(codes.Unavailable, "the server ended the watch")
		}
		if wasWatching && status.Code(err) == codes.Unavailable {
			view.say(" The server is unavailable; waiting for it to return.")
		}
		return nil, err
	}
	for !ended(job) {
		update, err := retry(ctx, jobPatience, next)
		if err != nil {
			return job, fmt.Errorf("%w; 'svmtree jobs watch %s' picks the job up again", err, job.GetId())
		}
		job = update
		view.show(job)
	}
	return job, nil
}

// await follows a job that this command started, and so cancels it on Ctrl-C.
func (a *app) await(ctx context.Context, job *svmtreev1.Job) (*svmtreev1.Job, error) {
	job, err := a.follow(ctx, job)
	if err == nil || ctx.Err() == nil {
		return job, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	cancelled, err := a.service.CancelJob(ctx, &svmtreev1.CancelJobRequest{Id: job.GetId()})
	if err != nil {
		return job, fmt.Errorf("%w; job %s could not be cancelled and may go on: %w", errInterrupted, job.GetId(), err)
	}
	return cancelled, fmt.Errorf("%w; %s", errInterrupted, fate(cancelled))
}

// fate says what became of a job that has ended or been told to.
func fate(job *svmtreev1.Job) string {
	switch {
	case job.GetVersion() > 0:
		return fmt.Sprintf("job %s had already made %s", job.GetId(), reference(job.GetModel(), job.GetVersion()))
	case job.GetState() == svmtreev1.JobState_JOB_STATE_SUCCEEDED:
		return fmt.Sprintf("job %s had already succeeded", job.GetId())
	case job.GetState() == svmtreev1.JobState_JOB_STATE_FAILED:
		return fmt.Sprintf("job %s had already failed: %s", job.GetId(), job.GetError().GetMessage())
	}
	return fmt.Sprintf("job %s was cancelled and stored no model", job.GetId())
}

// jobFailure is nil for a job that succeeded.
func jobFailure(job *svmtreev1.Job) error {
	switch job.GetState() {
	case svmtreev1.JobState_JOB_STATE_FAILED:
		return wire.FailureStatus(job.GetError()).Err()
	case svmtreev1.JobState_JOB_STATE_CANCELLED:
		return errors.New(fate(job))
	default:
		return nil
	}
}
