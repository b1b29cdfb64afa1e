package api

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/proto/inference"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

type tensorMetadata = inference.ModelMetadataResponse_TensorMetadata

func (s *inferenceService) ModelMetadata(ctx context.Context, request *inference.ModelMetadataRequest) (*inference.ModelMetadataResponse, error) {
	loaded, err := s.Registry.Resolve(ctx, reference(request.GetName(), request.GetVersion()))
	if err != nil {
		return nil, err
	}
	metadata := &inference.ModelMetadataResponse{
		Name: loaded.Name, Platform: platform, Inputs: inputsOf(loaded.Model), Outputs: outputsOf(loaded.Model),
	}
	if request.GetVersion() == "" {
		stored, _ := s.versions(ctx, loaded.Name) // with the store away, only the loaded version is available
		for _, version := range stored {
			metadata.Versions = append(metadata.Versions, strconv.Itoa(int(version.GetVersion())))
		}
	}
	if metadata.Versions == nil {
		metadata.Versions = []string{strconv.Itoa(int(loaded.Version))}
	}
	return metadata, nil
}

// inputsOf describes one matrix for a model of numbers, and otherwise each column that it uses.
func inputsOf(m *model.Model) (inputs []*tensorMetadata) {
	columns := m.Schema.Features()
	if !slices.ContainsFunc(columns, takesText) {
		return []*tensorMetadata{{Name: "features", Datatype: fp32, Shape: []int64{-1, int64(len(columns) + m.Schema.WideFeatures())}}}
	}
	for j, column := range columns {
		input := &tensorMetadata{Name: cmp.Or(column.GetName(), table.PositionName(j)), Datatype: fp64, Shape: []int64{-1, 1}}
		if takesText(column) {
			input.Datatype = bytesType
		}
		if !column.GetUnused() {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

func takesText(column *modelv1.FeatureSummary) bool {
	return !column.GetUnused() && len(column.GetCategories()) > 0
}

func outputsOf(m *model.Model) (described []*tensorMetadata) {
	for _, output := range outputs {
		if output != probabilities || m.Calibration != nil {
			described = append(described, &tensorMetadata{Name: output.name, Datatype: output.datatype, Shape: output.shape(-1, len(m.Classes))})
		}
	}
	return described
}

// ModelConfig says what ModelMetadata does in Triton's form, and lists the classes.
func (s *inferenceService) ModelConfig(ctx context.Context, request *inference.ModelConfigRequest) (*inference.ModelConfigResponse, error) {
	loaded, err := s.Registry.Resolve(ctx, reference(request.GetName(), request.GetVersion()))
	if err != nil {
		return nil, err
	}
	classes, err := json.Marshal(loaded.Model.Classes)
	config := &inference.ModelConfig{
		Name: loaded.Name, Platform: platform, Backend: platform,
		Parameters: map[string]*inference.ModelParameter{"classes": {StringValue: string(classes)}},
	}
	for _, input := range inputsOf(loaded.Model) {
		config.Input = append(config.Input, &inference.ModelInput{Name: input.GetName(), DataType: configTypes[input.GetDatatype()], Dims: input.GetShape()})
	}
	for _, output := range outputsOf(loaded.Model) {
		config.Output = append(config.Output, &inference.ModelOutput{Name: output.GetName(), DataType: configTypes[output.GetDatatype()], Dims: output.GetShape()})
	}
	return &inference.ModelConfigResponse{Config: config}, err
}

var configTypes = map[string]inference.DataType{
	fp32: inference.DataType_TYPE_FP32, fp64: inference.DataType_TYPE_FP64,
	boolType: inference.DataType_TYPE_BOOL, bytesType: inference.DataType_TYPE_STRING,
}

// RepositoryIndex calls a stored version ready unless it failed to load, since the first call loads it.
func (s *inferenceService) RepositoryIndex(ctx context.Context, request *inference.RepositoryIndexRequest) (*inference.RepositoryIndexResponse, error) {
	stored, err := s.versions(ctx, "")
	index := &inference.RepositoryIndexResponse{}
	for _, version := range stored {
		entry := &inference.RepositoryIndexResponse_ModelIndex{Name: version.GetName(), Version: strconv.Itoa(int(version.GetVersion())), State: "READY"}
		if entry.Reason = version.GetLoadError(); entry.GetReason() != "" {
			entry.State = "UNAVAILABLE"
		}
		if entry.GetReason() == "" || !request.GetReady() {
			index.Models = append(index.Models, entry)
		}
	}
	return index, err
}

// versions lists one model's versions, or with no name every model's.
func (s *inferenceService) versions(ctx context.Context, name string) (versions []*svmtreev1.Model, err error) {
	for request := (&svmtreev1.ListModelsRequest{Name: name, PageSize: 1000}); ; {
		page, err := s.Rollout.List(ctx, request)
		if err != nil {
			return nil, err
		}
		versions = append(versions, page.GetModels()...)
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			return versions, nil
		}
	}
}
