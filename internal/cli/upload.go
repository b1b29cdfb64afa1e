package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/tablefile"
	"github.com/svmtree/svmtree/internal/wire"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// sendRows streams batches to the server, one message each, and returns its
// answer. lines learns where each row came from.
func sendRows[Request, Reply any](ctx context.Context, rows batchSeq, lines *lineIndex,
	open func(context.Context, ...grpc.CallOption) (grpc.ClientStreamingClient[Request, Reply], error),
	message func(*tablefile.Batch) *Request,
) (*Reply, error) {
	// Cancelling, unlike closing, tells the server that rows are missing.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := open(ctx)
	if err != nil {
		return nil, err
	}
	for batch, err := range rows {
		if err != nil {
			return nil, err
		}
		lines.add(batch.Lines)
		if stream.Send(message(batch)) != nil {
			break // the server has answered, and CloseAndRecv reads that
		}
	}
	reply, err := stream.CloseAndRecv()
	return reply, lines.locate(err)
}

// upload is a file of labelled rows that becomes a dataset on the server.
type upload struct {
	path   string
	more   []string // files with the same columns, whose rows follow
	keep   bool     // until it is deleted, rather than for one job
	retain bool     // fill batches, since a pipe cannot be read twice

	stored  *svmtreev1.Dataset
	lines   lineIndex
	columns *modelv1.Summary // to read held-out rows by
	batches []*tablefile.Batch
	reader  *tablefile.Reader
}

func (u *upload) paths() []string { return append([]string{u.path}, u.more...) }

func (a *app) upload(ctx context.Context, u *upload, options tablefile.Options) (err error) {
	if u.reader, err = openRows(ctx, u.paths(), options); err != nil {
		return err
	}
	next, stop := iter.Pull2(batches(ctx, u.reader))
	defer stop()
	rest := func(yield func(*tablefile.Batch, error) bool) {
		for {
			if batch, err, ok := next(); !ok || !yield(batch, err) {
				return
			}
		}
	}
	for err = tablefile.ErrRestart; errors.Is(err, tablefile.ErrRestart); {
		u.lines, u.columns, u.batches = lineIndex{place: u.reader.Place}, nil, nil
		u.stored, err = sendRows(ctx, rest, &u.lines, a.service.UploadDataset, u.message)
	}
	if err == nil && options.Model == nil {
		from := fileName(u.path)
		if len(u.more) > 0 {
			from += " and " + count(len(u.more), "more file")
		}
		a.say("Read %s from %s", count(u.stored.GetRows(), "row"), from)
		for _, line := range u.reader.Describe() {
			a.say("  %s", line)
		}
	}
	return err
}

func (u *upload) message(batch *tablefile.Batch) *svmtreev1.UploadDatasetRequest {
	if u.retain {
		u.batches = append(u.batches, batch)
	}
	part := &svmtreev1.UploadDatasetRequest{Packed: wire.Packed(batch.Table)}
	if u.columns == nil {
		u.columns = tablefile.SummaryOf(batch.Table)
		part.FeatureNames, part.LabelColumn, part.Keep = batch.Names(), batch.LabelColumn, u.keep
	}
	return part
}

// jobRows is what one job learns from and, perhaps, is tested on.
type jobRows struct {
	file              tablefile.Options
	options           *modelv1.TrainOptions
	training, heldOut upload
}

// addFlags adds the flags that say how a job's files are read.
func (r *jobRows) addFlags(cmd *cobra.Command, options *modelv1.TrainOptions) {
	r.options = options
	cmd.Flags().Var(into(&options.GroupColumn, nonEmpty), "group", "keep rows with the same value of `COL` in one fold; it is not a feature")
	addColumnFlags(cmd, &r.file)
	addFileFlags(cmd, &r.file)
}

func (r *jobRows) check() error {
	paths := append(r.training.paths(), r.heldOut.path)
	if first := slices.Index(paths, standardStream); first >= 0 && slices.Contains(paths[first+1:], standardStream) {
		return errors.New("standard input can stand for only one of the files")
	}
	return nil
}

func (a *app) uploadJobRows(ctx context.Context, r *jobRows) error {
	if r.heldOut.path != "" && r.heldOut.path != standardStream {
		if _, err := os.Stat(r.heldOut.path); err != nil {
			return err
		}
	}
	if r.training.path != "" {
		options := r.file
		options.Group = r.options.GetGroupColumn()
		if err := a.upload(ctx, &r.training, options); err != nil {
			return r.checkRemedies(err)
		}
		r.options.GroupColumn = r.training.reader.GroupColumn() // by its name, if it was given by number
	}
	if r.heldOut.path == "" {
		return nil
	}
	options := r.file
	if r.training.columns != nil {
		options.Model, options.NeedLabels = r.training.columns, true
		options.Weight, options.Ignore = "", nil
	}
	return r.checkRemedies(a.upload(ctx, &r.heldOut, options))
}

// checkRemedies withdraws advice on lines and words that suits one of a job's two
// files, but would apply to both.
func (r *jobRows) checkRemedies(err error) error {
	refusal, ok := errors.AsType[*tablefile.Refusal](err)
	if ok && r.training.path != "" && r.heldOut.path != "" &&
		slices.ContainsFunc(refusal.Remedies, func(remedy tablefile.Remedy) bool {
			return remedy.Option == "skip_lines" || remedy.Option == "missing"
		}) {
		refusal.Remedies = nil
	}
	return err
}

// startJob uploads rows and submits the job that takes them over. If no job
// comes of it, the uploads are deleted.
func (a *app) startJob(ctx context.Context, r *jobRows, submit func(context.Context) (*svmtreev1.Job, error)) (job *svmtreev1.Job, err error) {
	err = cmp.Or(a.uploadJobRows(ctx, r), ctx.Err())
	if ctx.Err() != nil {
		err = fmt.Errorf("%w; no job was started", errInterrupted)
	}
	// Ctrl-C must not cut these calls short: a job could start unseen.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*callPatience)
	defer cancel()
	if err == nil {
		if job, err = submit(ctx); err == nil {
			return job, nil
		}
		err = r.locate(err)
	}
	for _, stored := range []*svmtreev1.Dataset{r.training.stored, r.heldOut.stored} {
		if stored != nil {
			_, _ = a.service.DeleteDataset(ctx, &svmtreev1.DeleteDatasetRequest{Id: stored.GetId()}) // failing that, it expires
		}
	}
	return nil, err
}

// locate names the line, in whichever file, that a job's failure is about.
func (r *jobRows) locate(err error) error {
	if problem.PartsOf(wire.Received(err)).Named().HeldOut {
		return r.heldOut.lines.locate(err)
	}
	err = r.training.lines.locate(err)
	if err == nil || r.training.reader == nil || r.training.reader.AssumedLabel() == "" {
		return err
	}
	if option := problem.PartsOf(err).Named().Option; option == "label" || option == "max_classes" {
		return fmt.Errorf("%w; with no --label, the labels were taken from the last column, %.80q", err, r.training.reader.AssumedLabel())
	}
	return err
}
