package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/svmtree/svmtree/internal/evaluate"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	"github.com/svmtree/svmtree/internal/wire"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// checkModelPath finds a path that cannot take a model before the work of
// training. A slip such as swapped arguments must not overwrite the data.
func checkModelPath(path string) error {
	if isStandardOutput(path) {
		return errors.New("the model needs a file name: standard output holds the result")
	}
	if err := checkModelFileName(path); err != nil {
		return err
	}
	if err := checkWritable(path); err != nil || isStream(path) {
		return err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 64))
	if err == nil && len(start) > 0 && !model.IsFile(start) {
		return fmt.Errorf("%s is not a model file, so it is not overwritten; the model comes first and the data second", path)
	}
	return err
}

func (l *localService) UploadDataset(context.Context, ...grpc.CallOption) (svmtreev1.SVMTreeService_UploadDatasetClient, error) {
	whole := &table.Table{}
	return &localStream[svmtreev1.UploadDatasetRequest, svmtreev1.Dataset]{
		take: func(part *svmtreev1.UploadDatasetRequest) error {
			rows, err := wire.Table(part.GetRows(), part.GetPacked(), part.GetFeatureNames())
			if err != nil {
				return err
			}
			rows.LabelColumn = part.GetLabelColumn()
			return whole.Append(rows)
		},
		reply: func() (*svmtreev1.Dataset, error) {
			id := strconv.Itoa(len(l.datasets))
			l.datasets[id] = whole
			return &svmtreev1.Dataset{Id: id, Rows: int64(whole.Rows)}, nil
		},
	}, nil
}

func (*localService) DeleteDataset(context.Context, *svmtreev1.DeleteDatasetRequest, ...grpc.CallOption) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

// localJob is training in this process.
type localJob struct {
	started  *svmtreev1.Job
	progress atomic.Pointer[modelv1.Progress]
	cancel   context.CancelFunc
	ended    chan struct{}
	outcome  *svmtreev1.Job // once ended
}

func (l *localService) Train(ctx context.Context, request *svmtreev1.TrainRequest, _ ...grpc.CallOption) (*svmtreev1.Job, error) {
	job := &localJob{ended: make(chan struct{}), started: &svmtreev1.Job{
		Id: l.path, Model: l.name(), State: svmtreev1.JobState_JOB_STATE_RUNNING, Attempts: 1, CreateTime: timestamppb.Now(),
	}}
	ctx, job.cancel = context.WithCancel(context.WithoutCancel(ctx))
	l.job, job.outcome = job, proto.CloneOf(job.started)
	go func() {
		defer close(job.ended)
		defer job.cancel()
		switch err := l.fit(ctx, request); {
		case err == nil:
			job.outcome.State, job.outcome.Version = svmtreev1.JobState_JOB_STATE_SUCCEEDED, fileVersion
		case ctx.Err() != nil:
			job.outcome.State = svmtreev1.JobState_JOB_STATE_CANCELLED
		case errors.Is(err, context.DeadlineExceeded):
			err = fmt.Errorf("the job did not end within its timeout: %w", err)
			fallthrough
		default:
			job.outcome.State, job.outcome.Error = svmtreev1.JobState_JOB_STATE_FAILED, wire.Failure(err)
		}
		job.outcome.EndTime = timestamppb.Now()
	}()
	return job.started, nil
}

// fit trains the model and, if it passes any gate, replaces the file with it.
func (l *localService) fit(ctx context.Context, request *svmtreev1.TrainRequest) error {
	if timeout := request.GetTimeout(); timeout != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout.AsDuration())
		defer cancel()
	}
	env := tune.Env{Budget: l.budget, Limits: table.DefaultLimits(), Progress: func(p *modelv1.Progress) { l.job.progress.Store(proto.CloneOf(p)) }}
	gate := evaluate.Gate{Rows: l.datasets[request.GetGate().GetDatasetId()], MinScore: request.GetGate().GetMinAccuracy(), MinRecall: request.GetGate().GetMinRecall()}
	trained, err := gate.Fit(ctx, l.datasets[request.GetDatasetId()], request.GetOptions(), env)
	if trained.Model != nil {
		l.job.outcome.Training, l.job.outcome.GateAccuracy, l.job.outcome.Gate = trained.Model.Training, trained.Accuracy, trained.Scores
	}
	if err != nil {
		return err
	}
	if request.GetGate().GetNoWorseThanLive() { // the live version is the one in the file
		live, err := model.ReadFile(l.path)
		if err == nil {
			err = gate.CheckAgainst(ctx, live, trained.Scores, l.budget)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return writeFile(l.path, trained.Model.Write)
}

func (l *localService) WatchJob(ctx context.Context, _ *svmtreev1.WatchJobRequest, _ ...grpc.CallOption) (svmtreev1.SVMTreeService_WatchJobClient, error) {
	return localWatch{job: l.job, ctx: ctx}, nil
}

func (l *localService) CancelJob(context.Context, *svmtreev1.CancelJobRequest, ...grpc.CallOption) (*svmtreev1.Job, error) {
	l.job.cancel()
	<-l.job.ended
	return l.job.outcome, nil
}

// localWatch is the stream of a job's states.
type localWatch struct {
	grpc.ClientStream // nil

	job *localJob
	ctx context.Context
}

func (w localWatch) Recv() (*svmtreev1.Job, error) {
	const redraw = 100 * time.Millisecond
	select {
	case <-w.ctx.Done():
		return nil, w.ctx.Err()
	case <-w.job.ended:
		return w.job.outcome, nil
	case <-time.After(redraw):
		running := proto.CloneOf(w.job.started)
		running.Progress = w.job.progress.Load()
		return running, nil
	}
}
