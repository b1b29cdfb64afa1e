package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/tablefile"
	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const (
	// callsAhead keeps the server busy while an answer is being written.
	callsAhead = 3
	// replyEntries bounds the runners-up, trace steps, reasons and probabilities in one reply.
	replyEntries = 1 << 16
	maxBatchRows = 8192
)

// classification is one run of the classify command.
type classification struct {
	*app
	file          tablefile.Options
	request       *svmtreev1.ClassifyRequest // what every batch shares
	minMembership *float64
}

func (a *app) classifyCommand() *cobra.Command {
	c := &classification{app: a, request: &svmtreev1.ClassifyRequest{}}
	cmd := a.command("classify REF FILE", "Label a file's rows, as CSV that starts with label,membership", c.run)
	cmd.Example = `  svmtree classify vehicle new.csv
  svmtree classify vehicle@stable new.xlsx --keep id --top-k 2 --min-membership 0.8
  svmtree classify ./churn.svmtree new.csv --probabilities --threshold yes=0.3 --explain 3`
	addRoutingFlags(cmd, c.request)
	f := cmd.Flags()
	f.Var(into(&c.request.TopK, atLeast[int32](1)), "top-k", "give the best `K` classes (default 1)")
	f.BoolVar(&c.request.Trace, "trace", false, "list the nodes that each row visited")
	f.BoolVar(&c.request.Probabilities, "probabilities", false, "add each class's probability, as p_LABEL")
	f.Var(into(&c.request.Explain, atLeast[int32](1)), "explain", "add the `N` columns that pushed hardest toward the label, as reason_1 and on")
	f.Var(optional(&c.minMembership, share), "min-membership", "mark rows under `M`, or out of range, as uncertain")
	f.StringArrayVar(&c.file.Keep, "keep", nil, "copy `COL` to the output; repeatable")
	f.Var(into(&c.file.Label, nonEmpty), "label", "the `COL` of labels to ignore, in a file without a header")
	addFileFlags(cmd, &c.file)
	return cmd
}

func addRoutingFlags(cmd *cobra.Command, request *svmtreev1.ClassifyRequest) {
	enumFlag(cmd, &request.Routing, "routing", "the `RULE` inside a margin band: membership (default), hard or piecewise")
	cmd.Flags().Var(optional(&request.Band, positive), "band", "the half-width `W` of the margin band (default 1)")
	request.Thresholds = map[string]float64{}
	cmd.Flags().Var(thresholds(request.Thresholds), "threshold", "for `LABEL=P`, answer LABEL when its probability is at least P; repeatable")
}

// thresholds is the --threshold flag.
type thresholds map[string]float64

func (thresholds) String() string { return "" }
func (thresholds) Type() string   { return "thresholds" }

func (t thresholds) Set(text string) (err error) {
	equals := strings.LastIndex(text, "=")
	if equals <= 0 {
		return errors.New("want a label and a probability, such as fraud=0.2")
	}
	label := text[:equals]
	if _, repeated := t[label]; repeated {
		return fmt.Errorf("%q has two thresholds", label)
	}
	t[label], err = share(text[equals+1:])
	return err
}

// pin points a request at the version that ref names now, so that an alias
// which moves part way through a file cannot mix two models' answers.
func (a *app) pin(ctx context.Context, ref string, request *svmtreev1.ClassifyRequest) (*svmtreev1.Model, error) {
	model, err := a.getModel(ctx, ref)
	if err != nil {
		return nil, err
	}
	request.Model = reference(model.GetName(), model.GetVersion())
	// An older server would ignore the options, and says of no model that it is calibrated.
	if (request.GetProbabilities() || len(request.GetThresholds()) > 0) && !model.GetSummary().GetCalibrated() {
		return nil, routing.ErrUncalibrated
	}
	routed := request.GetRouting() != svmtreev1.Routing_ROUTING_UNSPECIFIED || request.Band != nil
	if routed && len(model.GetSummary().GetNodes()) == 0 {
		a.say("Warning: %s is not a tree, so --routing and --band do not apply.", request.GetModel())
	}
	return model, nil
}

func (c *classification) run(ctx context.Context, args []string) error {
	model, err := c.pin(ctx, args[0], c.request)
	if candidate, drawn := drawCandidate(args[0], model); drawn {
		model, err = c.pin(ctx, candidate, c.request)
	}
	if err != nil {
		return err
	}
	if c.request.GetExplain() > routing.MaxReasons {
		return fmt.Errorf("--explain gives at most %d reasons", routing.MaxReasons)
	}
	c.fitTo(model)
	reader, err := tablefile.Open(args[1], c.file)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	format := c.format(model)
	totals := tally{causes: map[string]*causeTally{}}
	// The start waits for the first answers: an early failure prints nothing.
	out := format.appendStart(nil)
	for pending := range c.startCalls(ctx, reader) {
		done := <-pending
		if done.err != nil {
			return totals.stoppedBy(done.err)
		}
		out = format.appendRows(out, done.answers, done.batch.Kept)
		if _, err := c.stdout.Write(out); err != nil {
			return err
		}
		out = out[:0]
		totals.add(done.answers, done.batch.Lines)
	}
	if _, err := c.stdout.Write(format.appendEnd(out, totals)); err != nil {
		return err
	}
	c.sayTotals(totals, reader.Place)
	return nil
}

// fitTo sizes the output and the batches for a model.
func (c *classification) fitTo(model *svmtreev1.Model) {
	summary := model.GetSummary()
	c.file.Model = summary
	c.request.TopK = min(max(c.request.GetTopK(), 1), int32(len(summary.GetClasses())))
	if c.minMembership != nil {
		c.request.MinMembership = *c.minMembership
	}
	entries := int(c.request.GetTopK()) + int(c.request.GetExplain())
	if c.request.GetProbabilities() {
		entries += len(summary.GetClasses()) / 4 // which are far smaller than the others
	}
	if c.request.GetTrace() {
		entries += int(summary.GetMachines())
	}
	c.file.BatchRows = min(cmp.Or(c.file.BatchRows, maxBatchRows), max(replyEntries/entries, 1))
}

func (c *classification) format(model *svmtreev1.Model) answerFormat {
	shape := answerShape{
		topK: int(c.request.GetTopK()), trace: c.request.GetTrace(), uncertain: c.minMembership != nil, kept: c.file.Keep,
		probabilities: c.request.GetProbabilities(), reasons: int(c.request.GetExplain()),
	}
	if c.json {
		return newJSONAnswers(model, shape)
	}
	return newCSVAnswers(model.GetSummary().GetClasses(), shape)
}

// answered is a batch and the server's reply to it.
type answered struct {
	batch   *tablefile.Batch
	answers *svmtreev1.PackedPredictions
	err     error
}

// startCalls classifies batches concurrently and hands over their outcomes in
// the file's order. The channel's capacity is what bounds memory.
func (c *classification) startCalls(ctx context.Context, reader *tablefile.Reader) <-chan chan answered {
	calls := make(chan chan answered, callsAhead)
	go func() {
		defer close(calls)
		for batch, err := range batches(ctx, reader) {
			outcome := make(chan answered, 1)
			select {
			case calls <- outcome:
			case <-ctx.Done():
				return
			}
			if err != nil {
				outcome <- answered{err: err}
				return
			}
			go func() { outcome <- c.call(ctx, batch, reader) }()
		}
	}()
	return calls
}

func (c *classification) call(ctx context.Context, batch *tablefile.Batch, reader *tablefile.Reader) answered {
	request := proto.CloneOf(c.request)
	request.Packed = wire.Packed(batch.Table)
	request.Packed.Labels = nil
	reply, err := retry(ctx, callPatience, func() (*svmtreev1.ClassifyResponse, error) {
		return c.service.Classify(ctx, request)
	})
	if err != nil {
		lines := lineIndex{place: reader.Place}
		lines.add(batch.Lines)
		return answered{err: lines.locate(err)}
	}
	answers := reply.GetPacked()
	if request.GetExplain() > 0 && len(answers.GetDetails()) == 0 {
		return answered{err: errors.New("the server is too old for --explain; upgrade it")}
	}
	return answered{batch: batch, answers: answers}
}
