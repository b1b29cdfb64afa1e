package api

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// exportPart is well under the 4 MiB that gRPC clients accept by default.
const exportPart = 1 << 20

// withRole has the history of models name the caller's role.
func withRole(ctx context.Context) context.Context {
	return store.WithOrigin(ctx, store.Origin{Role: admission.RoleOf(ctx).String()})
}

func (s *service) GetModel(ctx context.Context, request *svmtreev1.GetModelRequest) (*svmtreev1.Model, error) {
	stored, err := s.Rollout.Get(ctx, request.GetModel())
	return visibleTo(admission.RoleOf(ctx), stored), err
}

func (s *service) ListModels(ctx context.Context, request *svmtreev1.ListModelsRequest) (*svmtreev1.ListModelsResponse, error) {
	return s.Rollout.List(ctx, request)
}

func (s *service) DeleteModel(ctx context.Context, request *svmtreev1.DeleteModelRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.Rollout.Delete(withRole(ctx), request)
}

func (s *service) SetAlias(ctx context.Context, request *svmtreev1.SetAliasRequest) (*svmtreev1.Model, error) {
	return s.Rollout.SetAlias(withRole(ctx), request)
}

func (s *service) SplitAlias(ctx context.Context, request *svmtreev1.SplitAliasRequest) (*svmtreev1.Model, error) {
	return s.Rollout.Split(withRole(ctx), request)
}

func (s *service) RollBack(ctx context.Context, request *svmtreev1.RollBackRequest) (*svmtreev1.Model, error) {
	return s.Rollout.RollBack(withRole(ctx), request)
}

func (s *service) ListChanges(ctx context.Context, request *svmtreev1.ListChangesRequest) (*svmtreev1.ListChangesResponse, error) {
	return s.Rollout.History(ctx, request)
}

func (s *service) PruneModel(ctx context.Context, request *svmtreev1.PruneModelRequest) (*svmtreev1.PruneModelResponse, error) {
	return s.Rollout.Prune(withRole(ctx), request)
}

func (s *service) DeleteAlias(ctx context.Context, request *svmtreev1.DeleteAliasRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.Rollout.DeleteAlias(withRole(ctx), request)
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
	first = cmp.Or(first, &svmtreev1.ImportModelRequest{})
	first.Data = file.Bytes()
	stored, err := s.Rollout.Import(withRole(ctx), first)
	if err != nil {
		return err
	}
	return stream.SendAndClose(stored)
}
