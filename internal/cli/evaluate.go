package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/report"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tablefile"
	"github.com/svmtree/svmtree/internal/wire"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// scoring is one run of the evaluate command.
type scoring struct {
	*app
	file       tablefile.Options
	request    *svmtreev1.ClassifyRequest
	reportPath string
}

func (a *app) evaluateCommand() *cobra.Command {
	s := &scoring{app: a, file: tablefile.Options{NeedLabels: true}, request: &svmtreev1.ClassifyRequest{}}
	cmd := a.command("evaluate REF FILE", "Score a model on a file's labelled rows", s.run)
	cmd.Example = `  svmtree evaluate vehicle test.csv --report vehicle.html
  svmtree evaluate vehicle@2 test.csv --routing hard --json`
	cmd.PreRunE = func(_ *cobra.Command, args []string) error { return checkReportPath(s.reportPath, args...) }
	addRoutingFlags(cmd, s.request)
	cmd.Flags().Var(into(&s.reportPath, nonEmpty), "report", "write an HTML report to `FILE`")
	cmd.Flags().Var(into(&s.file.Label, nonEmpty), "label", "the `COL` that holds the labels (default: as in training)")
	addFileFlags(cmd, &s.file)
	return cmd
}

func (s *scoring) run(ctx context.Context, args []string) error {
	model, err := s.pin(ctx, args[0], s.request)
	if err != nil {
		return err
	}
	s.file.Model = model.GetSummary()
	reader, err := tablefile.Open(args[1], s.file)
	if err != nil {
		return err
	}
	evaluation, err := s.evaluate(ctx, s.request, batches(ctx, reader), reader.Place)
	if err != nil {
		return err
	}
	title := reportTitle(s.request.GetModel(), args[1])
	// The report comes first, as a pipe that closes early ends the process.
	if s.reportPath != "" {
		err = s.writeReport(s.reportPath, func(w io.Writer) error { return report.HTML(w, title, model.GetSummary(), evaluation) })
	}
	return cmp.Or(err, s.printEvaluation(title, model, evaluation))
}

func (a *app) printEvaluation(title string, model *svmtreev1.Model, evaluation *modelv1.Evaluation) error {
	if cause := evaluation.GetOutOfRangeCause(); cause != "" {
		a.say("Warning: rows are out of range, most often for %s.", cause)
	}
	if !a.json {
		a.print("%s", title)
		a.print("")
		return report.Evaluation(a.stdout, evaluation)
	}
	a.sayDoubts(evaluation)
	result := objectOf(evaluation)
	result["model"], result["version"] = model.GetName(), model.GetVersion()
	return a.printJSON(result)
}

// sayDoubts warns of what the printed form shows but a script would not look for.
func (a *app) sayDoubts(e *modelv1.Evaluation) {
	if labels := e.GetUnknownLabels(); len(labels) > 0 {
		a.say("Warning: labels that the model never saw count as errors: %s", table.QuoteList(labels))
	}
	if e.GetOutOfRangeRows() > 0 {
		a.say("Warning: far outside the training range: %d of %s.", e.GetOutOfRangeRows(), count(e.GetRows(), "row"))
	}
}

func (a *app) evaluate(ctx context.Context, options *svmtreev1.ClassifyRequest, rows batchSeq, place func(int) string) (*modelv1.Evaluation, error) {
	return sendRows(ctx, rows, &lineIndex{place: place}, a.service.Evaluate, func(batch *tablefile.Batch) *svmtreev1.EvaluateRequest {
		request := proto.CloneOf(options)
		request.Packed, request.FeatureNames = wire.Packed(batch.Table), batch.Names()
		return &svmtreev1.EvaluateRequest{Batch: request}
	})
}

func reportTitle(ref, path string) string { return ref + " on " + fileName(path) }

// checkReportPath finds a bad --report before the work that would fill it.
func checkReportPath(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	if isStandardOutput(path) {
		return errors.New("--report needs a file name: standard output holds the result")
	}
	existing, _ := os.Stat(path)
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(existing, info) || isModelFile(input) && filepath.Clean(input) == filepath.Clean(path) {
			return fmt.Errorf("--report would overwrite the data in %s", input)
		}
	}
	return checkWritable(path)
}

func (a *app) writeReport(path string, page func(io.Writer) error) error {
	err := writeFile(path, page)
	if err == nil {
		a.say("Wrote %s", path)
	}
	return err
}
