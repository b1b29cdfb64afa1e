package api

import (
	"context"
	"strconv"

	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/version"
	"github.com/svmtree/svmtree/proto/inference"
)

const platform = "svmtree"

// inferenceService implements the Open Inference Protocol over service.
type inferenceService struct {
	inference.UnsafeGRPCInferenceServiceServer
	*service
}

// reference joins the protocol's name and version into NAME, NAME@3 or NAME@alias.
func reference(name, version string) string {
	if version == "" {
		return name
	}
	return name + "@" + version
}

func (*inferenceService) ServerLive(context.Context, *inference.ServerLiveRequest) (*inference.ServerLiveResponse, error) {
	return &inference.ServerLiveResponse{Live: true}, nil
}

func (s *inferenceService) ServerReady(ctx context.Context, _ *inference.ServerReadyRequest) (*inference.ServerReadyResponse, error) {
	health, err := s.Health.Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	return &inference.ServerReadyResponse{Ready: health.GetStatus() == grpc_health_v1.HealthCheckResponse_SERVING}, err
}

func (*inferenceService) ServerMetadata(context.Context, *inference.ServerMetadataRequest) (*inference.ServerMetadataResponse, error) {
	return &inference.ServerMetadataResponse{Name: platform, Version: version.String(), Extensions: []string{"binary_tensor_data", "model_configuration"}}, nil
}

// ModelReady answers false for a missing model, since clients poll it to wait for one.
func (s *inferenceService) ModelReady(ctx context.Context, request *inference.ModelReadyRequest) (*inference.ModelReadyResponse, error) {
	_, err := s.Registry.Resolve(ctx, reference(request.GetName(), request.GetVersion()))
	if problem.KindOf(err) == problem.Invalid {
		return nil, err
	}
	return &inference.ModelReadyResponse{Ready: err == nil}, nil
}

func (s *inferenceService) ModelInfer(ctx context.Context, request *inference.ModelInferRequest) (*inference.ModelInferResponse, error) {
	a, err := s.infer(ctx, request)
	if err != nil {
		return nil, err
	}
	// A raw request gets a raw reply, because Triton's clients read no other.
	return a.reply(request.GetId(), len(request.GetRawInputContents()) > 0), nil
}

// infer answers a request from gRPC or HTTP.
func (s *inferenceService) infer(ctx context.Context, request *inference.ModelInferRequest) (a answers, err error) {
	if a.wanted, err = wantedOutputs(request.GetOutputs()); err != nil {
		return a, err
	}
	loaded, pair, err := s.Registry.Route(ctx, reference(request.GetModelName(), request.GetModelVersion()))
	if err != nil {
		return a, err
	}
	table, err := s.inputTable(ctx, request, loaded.Model.Schema)
	if err != nil {
		return a, err
	}
	a.model, a.version, a.classes = loaded.Name, strconv.Itoa(int(loaded.Version)), loaded.Model.Classes
	var options routing.Options
	var cost rowCost
	cost.add(1, tensorRowCost, longestLabel(loaded.Model))
	for _, output := range a.wanted {
		switch output {
		case memberships:
			options.TopK = len(a.classes)
		case probabilities:
			options.Probabilities = true
		default:
			continue
		}
		cost.add(len(a.classes), tensorCellCost, 0)
	}
	if err := s.reserve(ctx, loaded.Classifier, table.Rows, cost); err != nil {
		return a, err
	}
	a.Result, err = s.classify(ctx, loaded, pair, table, options)
	return a, err
}
