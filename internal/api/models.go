package api

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/problem"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// exportPart is well under the 4 MiB that gRPC clients accept by default.
const exportPart = 1 << 20

func (s *service) GetModel(ctx context.Context, request *svmtreev1.GetModelRequest) (*svmtreev1.Model, error) {
	return s.Rollout.Get(ctx, request.GetModel())
}

func (s *service) ListModels(ctx context.Context, request *svmtreev1.ListModelsRequest) (*svmtreev1.ListModelsResponse, error) {
	return s.Rollout.List(ctx, request)
}

func (s *service) DeleteModel(ctx context.Context, request *svmtreev1.DeleteModelRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.Rollout.Delete(ctx, request)
}

func (s *service) SetAlias(ctx context.Context, request *svmtreev1.SetAliasRequest) (*svmtreev1.Model, error) {
	return s.Rollout.SetAlias(ctx, request)
}

func (s *service) DeleteAlias(ctx context.Context, request *svmtreev1.DeleteAliasRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.Rollout.DeleteAlias(ctx, request)
}

func (s *service) ExportModel(request *svmtreev1.ExportModelRequest, stream svmtreev1.SVMTreeService_ExportModelServer) error {
	ctx := stream.Context()
	stored, err := s.Rollout.Get(ctx, request.GetModel())
	if err != nil {
		return err
	}
	// A model that the server could train can be exported, however large.
	if err := admission.Keep(ctx, min(stored.GetSizeBytes(), s.Limits.InFlightBytes)); err != nil {
		return err
	}
	file, err := s.Rollout.Export(ctx, fmt.Sprintf("%s@%d", stored.GetName(), stored.GetVersion()))
	if err != nil {
		return err
	}
	for part := range slices.Chunk(file, exportPart) {
		if err := stream.Send(&svmtreev1.ExportModelResponse{Data: part}); err != nil {
			return err
		}
	}
	return nil
}

func (s *service) ImportModel(stream svmtreev1.SVMTreeService_ImportModelServer) error {
	ctx := stream.Context()
	var first *svmtreev1.ImportModelRequest
	var file bytes.Buffer
	err := eachRequest(stream.Recv, func(request *svmtreev1.ImportModelRequest) error {
		if first == nil {
			first = request
		}
		if limit := s.Limits.ModelBytes; int64(file.Len()+len(request.GetData())) > limit {
			return problem.Limit.Errorf("the model file is over the limit of %s (--max-model-size)", humanize.IBytes(uint64(limit)))
		}
		// For the file and the model made of it. One that is too large for that takes
		// most of the memory, so that --max-model-size alone says what can be imported.
		left := max(0, s.Limits.InFlightBytes*3/4-2*int64(file.Len()))
		if err := admission.Keep(ctx, min(2*int64(len(request.GetData())), left)); err != nil {
			return err
		}
		file.Write(request.GetData())
		return nil
	})
	if err != nil {
		return err
	}
	stored, err := s.Rollout.Import(ctx, first.GetName(), first.GetAlias(), file.Bytes(), first.GetLibsvmRange())
	if err != nil {
		return err
	}
	return stream.SendAndClose(stored)
}
