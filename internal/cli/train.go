package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/svmtree/svmtree/internal/report"
	"github.com/svmtree/svmtree/internal/tablefile"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// training is one run of the train command.
type training struct {
	*app
	request    *svmtreev1.TrainRequest
	rows       jobRows
	gate       svmtreev1.Gate
	detach     bool
	reportPath string
}

func (a *app) trainCommand() *cobra.Command {
	request := &svmtreev1.TrainRequest{Options: &modelv1.TrainOptions{}, DiscardDatasets: true}
	t := &training{app: a, request: request}
	cmd := a.command("train NAME [FILE...]", "Train a model file, or a model's next version, on a file's labelled rows", t.run)
	cmd.Example = `  svmtree train ./vehicle.svmtree train.csv
  svmtree train vehicle train.csv --label class --ignore id --cost 512 --gamma 0.125
  svmtree train vehicle train.csv --gate test.csv --min-accuracy 0.8 --alias canary`
	cmd.PreRunE = t.checkFlags
	f := cmd.Flags()
	f.Var(into(&request.Options.Structure, nonEmpty), "structure", "the tree's `STRUCTURE`: auto (default), confusion, hypersphere, hypercuboid, distance, cluster,\n"+
		"one written out like ((a,b),c), or a baseline: one-vs-one, one-vs-one-dag, one-vs-rest")
	completeFlag(cmd, "structure", structureNames...)
	addTrainFlags(cmd, request.Options)
	f.Var(into(&request.Alias, nonEmpty), "alias", "move `ALIAS` to the new version instead of default")
	f.BoolVar(&request.Replace, "replace", false, replaceHelp)
	f.Var(into(&t.rows.heldOut.path, nonEmpty), "gate", "store the model only if it beats a constant answer on `FILE`, and meets these:")
	addGateFlags(cmd, &t.gate)
	f.Var(into(&t.reportPath, nonEmpty), "report", "write an HTML report to `FILE`")
	f.BoolVar(&t.detach, "detach", false, "print the job's id and do not wait")
	f.Var(into(&request.RequestId, nonEmpty), "request-id", "runs with the same `ID` make one job and one version")
	f.Var(checked[time.Duration]{duration, func(d time.Duration) { request.Timeout = durationpb.New(d) }},
		"timeout", "fail the job if it has not ended after `TIME`, such as 30m")
	f.Var(into(&request.DatasetId, nonEmpty), "dataset", "train on the uploaded dataset `ID` instead of FILE")
	t.rows.addFlags(cmd, request.Options)
	return cmd
}

func (t *training) checkFlags(cmd *cobra.Command, args []string) error {
	t.request.Model = args[0]
	for _, flag := range []string{"alias", "detach", "request-id", "dataset"} {
		if isModelFile(args[0]) && cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s needs a server, and %s is a model file", flag, args[0])
		}
	}
	if len(args) > 1 {
		t.rows.training.path, t.rows.training.more = args[1], args[2:]
	}
	file, gated := &t.rows.file, t.rows.heldOut.path != ""
	stored := t.request.GetDatasetId() != ""
	switch {
	case stored == (t.rows.training.path != ""):
		return errors.New("give a NAME for the model, then either a FILE or --dataset")
	case stored && !gated && file.NamesColumns():
		return errors.New("a dataset's columns are set by 'svmtree datasets upload': give --label, --ignore, --text and the like there")
	case gated != (proto.Size(&t.gate) > 0):
		return errors.New("--gate goes together with --min-accuracy, --min-recall or --no-worse-than-live")
	case t.detach && t.reportPath != "":
		return errors.New("--report needs the finished model: leave out --detach, or use 'svmtree evaluate --report' later")
	}
	if t.reportPath != "" {
		t.reportRows().retain = true
	}
	return cmp.Or(train.Validate(t.request.GetOptions()), t.rows.check(),
		checkReportPath(t.reportPath, append(args, t.rows.heldOut.path)...))
}

func (t *training) run(ctx context.Context, _ []string) error {
	if err := t.checkDestination(ctx); err != nil {
		return err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	job, err := t.startJob(ctx, &t.rows, t.submit)
	if err != nil {
		return err
	}
	if t.detach && ctx.Err() == nil && jobFailure(job) == nil {
		t.say("Follow the job with 'svmtree jobs watch %s'.", job.GetId())
		return t.printResult(jobObject(job), "%s", job.GetId())
	}
	if job, err = t.await(ctx, job); err != nil {
		return err
	}
	if err := jobFailure(job); err != nil {
		return t.printFailedJob(job, t.rows.locate(err))
	}
	if isModelFile(t.request.GetModel()) {
		t.say("Wrote %s", t.request.GetModel())
	}
	if t.reportPath != "" {
		ref := reference(job.GetModel(), job.GetVersion())
		if err = t.report(ctx, ref); err != nil {
			err = fmt.Errorf("%s is stored, but its report is not written: %w", ref, err)
		}
	}
	return cmp.Or(err, t.printTrained(job, &t.rows.training.lines))
}

// checkDestination has the server judge the name and the alias, and shows that
// there is a server, before any rows are sent.
func (t *training) checkDestination(ctx context.Context) error {
	if isModelFile(t.request.GetModel()) {
		return checkModelPath(t.request.GetModel())
	}
	alias := cmp.Or(t.request.GetAlias(), "default")
	if alias[0] >= '0' && alias[0] <= '9' {
		return fmt.Errorf("--alias %q must start with a letter; the server numbers the versions", alias)
	}
	if strings.Contains(t.request.GetModel(), "@") {
		return fmt.Errorf("%q is a reference, not a name: the server numbers the versions, and --alias names one", t.request.GetModel())
	}
	_, err := t.getModel(ctx, t.request.GetModel()+"@"+alias)
	switch status.Code(err) {
	case codes.InvalidArgument, codes.Unavailable, codes.Unauthenticated:
		return err
	default:
		return nil // a model that is missing or damaged can still get a new version
	}
}

func (t *training) submit(ctx context.Context) (*svmtreev1.Job, error) {
	t.request.DatasetId = cmp.Or(t.request.GetDatasetId(), t.rows.training.stored.GetId())
	if t.rows.heldOut.path != "" {
		t.request.Gate, t.gate.DatasetId = &t.gate, t.rows.heldOut.stored.GetId()
	}
	// An id of our own makes the call safe to repeat.
	t.request.RequestId = cmp.Or(t.request.GetRequestId(), rand.Text())
	return retry(ctx, callPatience, func() (*svmtreev1.Job, error) { return t.service.Train(ctx, t.request) })
}

// reportRows are the rows whose traffic the report draws: held-out ones if
// there are any.
func (t *training) reportRows() *upload {
	if t.rows.heldOut.path != "" {
		return &t.rows.heldOut
	}
	return &t.rows.training
}

func (t *training) report(ctx context.Context, ref string) error {
	model, err := t.getModel(ctx, ref)
	if err != nil {
		return err
	}
	rows := t.reportRows()
	if len(rows.batches) == 0 {
		return t.writeReport(t.reportPath, func(w io.Writer) error { return report.HTML(w, ref, model.GetSummary(), nil) })
	}
	retained := func(yield func(*tablefile.Batch, error) bool) {
		for _, batch := range rows.batches {
			if !yield(batch, nil) {
				return
			}
		}
	}
	evaluation, err := t.evaluate(ctx, &svmtreev1.ClassifyRequest{Model: ref}, retained, rows.lines.place)
	if err != nil {
		return err
	}
	return t.writeReport(t.reportPath, func(w io.Writer) error {
		if rows == &t.rows.heldOut {
			return report.HTML(w, reportTitle(ref, rows.path), model.GetSummary(), evaluation)
		}
		return report.TrainingRowsHTML(w, ref+" on its own training rows", model.GetSummary(), evaluation)
	})
}
