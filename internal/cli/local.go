package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/evaluate"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/wire"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// isModelFile tells a path from a model's name, which cannot hold a separator.
func isModelFile(ref string) bool { return strings.ContainsAny(ref, "/"+string(filepath.Separator)) }

// fileVersion is the version that a model file is shown as.
const fileVersion = 1

// localService answers a command's calls in this process, from one model file.
// Commands cannot tell it from a server that has one version of one model, so
// both routes share all their code and print the same.
type localService struct {
	svmtreev1.SVMTreeServiceClient // nil: commands that make other calls refuse a file

	path   string
	budget *compute.Budget

	// GetModel sets these two.
	model      *model.Model
	classifier *routing.Classifier

	datasets map[string]*table.Table
	job      *localJob
}

func newLocalService(path string) *localService {
	return &localService{path: path, budget: compute.New(0, compute.DefaultMemory), datasets: map[string]*table.Table{}}
}

// name is the file's, without its folder and extension.
func (l *localService) name() string {
	base := filepath.Base(l.path)
	return cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), base)
}

func (l *localService) GetModel(context.Context, *svmtreev1.GetModelRequest, ...grpc.CallOption) (*svmtreev1.Model, error) {
	info, err := os.Stat(l.path)
	if err != nil {
		return nil, fmt.Errorf("%w; a name that holds a / is a model file", err)
	}
	if l.model, err = model.ReadFile(l.path); err != nil {
		return nil, err
	}
	l.classifier = routing.New(l.model)
	return &svmtreev1.Model{
		Name: l.name(), Version: fileVersion, Aliases: []string{"default"},
		CreateTime: timestamppb.New(info.ModTime()), SizeBytes: info.Size(), Summary: l.model.Summary(),
	}, nil
}

// read converts a request as a server would.
func (l *localService) read(request *svmtreev1.ClassifyRequest) (*table.Table, routing.Options, error) {
	options, err := wire.RoutingOptions(request, l.model.Classes)
	if err != nil {
		return nil, options, err
	}
	options.Budget = l.budget
	rows, err := wire.Table(request.GetRows(), request.GetPacked(), request.GetFeatureNames())
	return rows, options, err
}

func (l *localService) Classify(ctx context.Context, request *svmtreev1.ClassifyRequest, _ ...grpc.CallOption) (*svmtreev1.ClassifyResponse, error) {
	rows, options, err := l.read(request)
	if err != nil {
		return nil, err
	}
	result, err := l.classifier.Classify(ctx, rows, options)
	if err != nil {
		return nil, err
	}
	return wire.Reply(request, l.model, fileVersion, result), nil
}

func (l *localService) Evaluate(ctx context.Context, _ ...grpc.CallOption) (svmtreev1.SVMTreeService_EvaluateClient, error) {
	var scorer *evaluate.Scorer
	return &localStream[svmtreev1.EvaluateRequest, modelv1.Evaluation]{
		take: func(request *svmtreev1.EvaluateRequest) error {
			rows, options, err := l.read(request.GetBatch())
			if err != nil {
				return err
			}
			if scorer == nil {
				scorer = evaluate.New(l.model, l.classifier, options)
			}
			return scorer.Add(ctx, rows)
		},
		reply: func() (*modelv1.Evaluation, error) { return scorer.Result() },
	}, nil
}

// localStream is a stream of requests that ends in one reply.
type localStream[Request, Reply any] struct {
	grpc.ClientStream // nil

	take  func(*Request) error
	reply func() (*Reply, error)
	taken bool
	err   error
}

func (s *localStream[Request, _]) Send(request *Request) error {
	s.taken, s.err = true, s.take(request)
	return s.err
}

func (s *localStream[_, Reply]) CloseAndRecv() (*Reply, error) {
	switch {
	case s.err != nil:
		return nil, s.err
	case !s.taken:
		return nil, errors.New("there are no rows")
	}
	return s.reply()
}
