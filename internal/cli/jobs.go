package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func (a *app) jobsCommand() *cobra.Command {
	return group("jobs", "List, watch and cancel training jobs",
		a.command("list", "List jobs, newest first", a.listJobs),
		a.command("watch ID", "Wait for a job and print its result; Ctrl-C leaves it running", a.watchJob),
		a.command("cancel ID", "Stop a job", a.cancelJob))
}

func (a *app) listJobs(ctx context.Context, _ []string) error {
	jobs, err := allPages(func(token string) (*svmtreev1.ListJobsResponse, error) {
		return a.service.ListJobs(ctx, &svmtreev1.ListJobsRequest{PageSize: pageSize, PageToken: token})
	}, (*svmtreev1.ListJobsResponse).GetJobs)
	if err != nil {
		return err
	}
	header := []string{"ID", "MODEL", "STATE", "CREATED", "DETAIL"}
	return printList(a, "jobs", jobs, header, func(job *svmtreev1.Job) []string {
		return []string{job.GetId(), cmp.Or(job.GetModel(), "(compare)"), word(job.GetState()),
			localTime(job.GetCreateTime()), jobDetail(job)}
	})
}

func jobDetail(job *svmtreev1.Job) string {
	switch {
	case job.GetState() == svmtreev1.JobState_JOB_STATE_RUNNING:
		return describeProgress(job)
	case job.GetState() == svmtreev1.JobState_JOB_STATE_FAILED:
		return job.GetError().GetMessage()
	case job.GetVersion() > 0:
		return fmt.Sprint("version ", job.GetVersion())
	}
	return ""
}

func (a *app) watchJob(ctx context.Context, args []string) error {
	job, err := a.service.GetJob(ctx, &svmtreev1.GetJobRequest{Id: args[0]})
	if err != nil {
		return err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	if job, err = a.follow(ctx, job); err != nil {
		if ctx.Err() != nil {
			return fmt.Errorf("%w; job %[2]s goes on, and 'svmtree jobs cancel %[2]s' stops it", errInterrupted, job.GetId())
		}
		return err
	}
	if err := jobFailure(job); err != nil {
		return a.printFailedJob(job, err)
	}
	if job.GetModel() == "" {
		return a.printComparison(job)
	}
	return a.printTrained(job, &lineIndex{})
}

func (a *app) cancelJob(ctx context.Context, args []string) error {
	job, err := a.service.CancelJob(ctx, &svmtreev1.CancelJobRequest{Id: args[0]})
	if err != nil {
		return err
	}
	if ended(job) && job.GetState() != svmtreev1.JobState_JOB_STATE_CANCELLED {
		return fmt.Errorf("too late: %s", fate(job))
	}
	return a.printResult(jobObject(job), "Cancelled job %s", job.GetId())
}
