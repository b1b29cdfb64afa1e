package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/svmtree/svmtree/internal/evaluate"
	"github.com/svmtree/svmtree/internal/report"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// comparison is one run of the compare command.
type comparison struct {
	*app
	request *svmtreev1.CompareRequest
	rows    jobRows
}

func (a *app) compareCommand() *cobra.Command {
	c := &comparison{app: a, request: &svmtreev1.CompareRequest{Options: &modelv1.TrainOptions{}, DiscardDatasets: true}}
	cmd := a.command("compare TRAIN TEST", "Compare structures, routings and baselines; no model is stored", c.run)
	cmd.Example = `  svmtree compare train.csv test.csv
  svmtree compare train.csv test.csv --structure confusion,one-vs-one --cost 16 --gamma 1`
	cmd.PreRunE = c.checkFlags
	cmd.Flags().Var(checked[string]{nonEmpty, c.addStructures}, "structure", "compare only these `STRUCTURES`, as in train; repeatable (default: all)")
	completeFlag(cmd, "structure", structureNames...)
	addTrainFlags(cmd, c.request.Options)
	c.rows.addFlags(cmd, c.request.Options)
	return cmd
}

// addStructures takes names separated by commas, or one written-out tree.
func (c *comparison) addStructures(text string) {
	if strings.HasPrefix(text, "(") {
		c.request.Structures = append(c.request.Structures, text)
		return
	}
	for name := range strings.SplitSeq(text, ",") {
		c.request.Structures = append(c.request.Structures, strings.TrimSpace(name))
	}
}

func (c *comparison) checkFlags(_ *cobra.Command, args []string) error {
	c.rows.training.path, c.rows.heldOut.path = args[0], args[1]
	return cmp.Or(evaluate.ValidateComparison(c.request.GetOptions(), c.request.GetStructures()), c.rows.check())
}

func (c *comparison) run(ctx context.Context, _ []string) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	job, err := c.startJob(ctx, &c.rows, func(ctx context.Context) (*svmtreev1.Job, error) {
		c.request.TrainDatasetId, c.request.TestDatasetId = c.rows.training.stored.GetId(), c.rows.heldOut.stored.GetId()
		return c.service.Compare(ctx, c.request)
	})
	if err != nil {
		return err
	}
	if job, err = c.await(ctx, job); err != nil {
		return err
	}
	if err := jobFailure(job); err != nil {
		return c.printFailedJob(job, c.rows.locate(err))
	}
	return c.printComparison(job)
}

func (a *app) printComparison(job *svmtreev1.Job) error {
	if !a.json {
		return report.Comparison(a.stdout, job.GetComparison())
	}
	var contenders []object
	for _, contender := range job.GetComparison().GetContenders() {
		line, options := objectOf(contender), objectOf(contender.GetOptions())
		for _, name := range []string{"structure", "runoff", "kernel", "cost", "gamma"} {
			line[name] = options[name]
		}
		contenders = append(contenders, line)
	}
	result := objectOf(job.GetComparison())
	result["contenders"] = contenders
	return a.printJSON(result)
}
