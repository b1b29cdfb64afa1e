package api

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/table"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func (s *service) UploadDataset(stream svmtreev1.SVMTreeService_UploadDatasetServer) error {
	ctx, parts := stream.Context(), parts{service: s}
	var upload *store.Upload
	var labelColumn string
	defer func() {
		if upload != nil {
			upload.Abort()
		}
	}()
	err := eachRequest(stream.Recv, func(request *svmtreev1.UploadDatasetRequest) error {
		if upload == nil {
			upload = s.Store.NewUpload(store.UploadOptions{Keep: request.GetKeep(), MaxBytes: s.Limits.DatasetBytes})
			labelColumn = request.GetLabelColumn()
		}
		return parts.add(request, func(data *table.Table) error {
			data.LabelColumn = labelColumn
			return upload.Add(ctx, data)
		})
	})
	if err != nil {
		return err
	}
	if parts.rows == 0 {
		return errNoRows
	}
	stored, err := upload.Commit(ctx)
	if err != nil {
		return err
	}
	return stream.SendAndClose(stored)
}

func (s *service) ListDatasets(ctx context.Context, request *svmtreev1.ListDatasetsRequest) (*svmtreev1.ListDatasetsResponse, error) {
	return s.Store.ListDatasets(ctx, request)
}

func (s *service) DeleteDataset(ctx context.Context, request *svmtreev1.DeleteDatasetRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.Store.DeleteDataset(ctx, request.GetId())
}
