package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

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
	keep   bool // until it is deleted, rather than for one job
	retain bool // fill batches, since a pipe cannot be read twice

	stored  *svmtreev1.Dataset
	lines   lineIndex
	columns *modelv1.Summary // to read held-out rows by
	batches []*tablefile.Batch
}

func (a *app) upload(ctx context.Context, u *upload, options tablefile.Options) (err error) {
	reader, err := openRows(ctx, u.path, options)
	if err != nil {
		return err
	}
	u.lines.place = reader.Place
	u.stored, err = sendRows(ctx, batches(ctx, reader), &u.lines, a.service.UploadDataset, func(batch *tablefile.Batch) *svmtreev1.UploadDatasetRequest {
		if u.retain {
			u.batches = append(u.batches, batch)
		}
		part := &svmtreev1.UploadDatasetRequest{Packed: wire.Packed(batch.Table)}
		if u.columns == nil {
			u.columns = tablefile.SummaryOf(batch.Table)
			part.FeatureNames, part.LabelColumn, part.Keep = batch.Table.Names(), batch.LabelColumn, u.keep
		}
		return part
	})
	if err == nil && options.Model == nil {
		a.say("Read %s from %s", count(u.stored.GetRows(), "row"), fileName(u.path))
		for _, line := range reader.Describe() {
			a.say("  %s", line)
		}
	}
	return err
}

// jobRows is what one job learns from and, perhaps, is tested on.
type jobRows struct {
	file              tablefile.Options
	training, heldOut upload
}

func (r *jobRows) check() error {
	if r.training.path == standardStream && r.heldOut.path == standardStream {
		return errors.New("standard input can stand for only one of the two files")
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
		if err := a.upload(ctx, &r.training, r.file); err != nil {
			return err
		}
	}
	if r.heldOut.path == "" {
		return nil
	}
	options := r.file
	if r.training.columns != nil {
		options.Model, options.NeedLabels = r.training.columns, true
		options.Weight, options.Ignore, options.Text = "", nil, nil
	}
	return a.upload(ctx, &r.heldOut, options)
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
	return r.training.lines.locate(err)
}
