package api

import (
	"context"
	"strconv"

	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/version"
	"github.com/svmtree/svmtree/proto/inference"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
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
	return &inference.ServerMetadataResponse{Name: platform, Version: version.String()}, nil
}

// ModelReady answers false for a missing model, since clients poll it to wait for one.
func (s *inferenceService) ModelReady(ctx context.Context, request *inference.ModelReadyRequest) (*inference.ModelReadyResponse, error) {
	_, err := s.Registry.Resolve(ctx, reference(request.GetName(), request.GetVersion()))
	if problem.KindOf(err) == problem.Invalid {
		return nil, err
	}
	return &inference.ModelReadyResponse{Ready: err == nil}, nil
}

func (s *inferenceService) ModelMetadata(ctx context.Context, request *inference.ModelMetadataRequest) (*inference.ModelMetadataResponse, error) {
	loaded, err := s.Registry.Resolve(ctx, reference(request.GetName(), request.GetVersion()))
	if err != nil {
		return nil, err
	}
	metadata := &inference.ModelMetadataResponse{
		Name:     loaded.Name,
		Versions: []string{strconv.Itoa(int(loaded.Version))},
		Platform: platform,
		Inputs: []*inference.ModelMetadataResponse_TensorMetadata{
			{Name: inputName, Datatype: fp32, Shape: []int64{-1, int64(len(loaded.Model.Schema.Features()) + loaded.Model.Schema.WideFeatures())}},
		},
	}
	if request.GetVersion() == "" {
		// With the store away, the loaded version is the only one available.
		if stored, err := s.versions(ctx, loaded.Name); err == nil {
			metadata.Versions = stored
		}
	}
	for _, output := range outputs {
		metadata.Outputs = append(metadata.Outputs, &inference.ModelMetadataResponse_TensorMetadata{
			Name: output.name, Datatype: output.datatype, Shape: output.shape(-1, len(loaded.Model.Classes)),
		})
	}
	return metadata, nil
}

func (s *inferenceService) versions(ctx context.Context, name string) (versions []string, err error) {
	for request := (&svmtreev1.ListModelsRequest{Name: name}); ; {
		page, err := s.Rollout.List(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, stored := range page.GetModels() {
			versions = append(versions, strconv.Itoa(int(stored.GetVersion())))
		}
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			return versions, nil
		}
	}
}

func (s *inferenceService) ModelInfer(ctx context.Context, request *inference.ModelInferRequest) (*inference.ModelInferResponse, error) {
	wanted, err := wantedOutputs(request.GetOutputs())
	if err != nil {
		return nil, err
	}
	loaded, pair, err := s.Registry.Route(ctx, reference(request.GetModelName(), request.GetModelVersion()))
	if err != nil {
		return nil, err
	}
	table, err := s.inputTable(request)
	if err != nil {
		return nil, err
	}
	classes, raw := loaded.Model.Classes, len(request.GetRawInputContents()) > 0
	var options routing.Options
	var cost rowCost
	cost.add(1, tensorRowCost, longestLabel(loaded.Model))
	for _, output := range wanted {
		if output.perClass {
			options.TopK = len(classes)
			cost.add(len(classes), tensorCellCost, 0)
		}
	}
	if err := s.reserve(ctx, loaded.Classifier, table.Rows, cost); err != nil {
		return nil, err
	}
	result, err := s.classify(ctx, loaded, pair, table, options)
	if err != nil {
		return nil, err
	}
	reply := &inference.ModelInferResponse{
		ModelName:    loaded.Name,
		ModelVersion: strconv.Itoa(int(loaded.Version)),
		Id:           request.GetId(),
	}
	answers{Result: result, classes: classes}.addTensors(reply, wanted, raw)
	return reply, nil
}
