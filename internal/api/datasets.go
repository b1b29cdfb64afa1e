package api

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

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
	return stream.SendAndClose(describeDataset(stored))
}

func describeDataset(d store.Dataset) *svmtreev1.Dataset {
	described := &svmtreev1.Dataset{Id: d.ID, Rows: d.Rows, SizeBytes: d.Size, CreateTime: timestamppb.New(d.Created)}
	if !d.Expires.IsZero() {
		described.ExpireTime = timestamppb.New(d.Expires)
	}
	return described
}

func (s *service) ListDatasets(ctx context.Context, request *svmtreev1.ListDatasetsRequest) (*svmtreev1.ListDatasetsResponse, error) {
	datasets, next, err := s.Store.ListDatasets(ctx, store.Page{Size: request.GetPageSize(), Token: request.GetPageToken()})
	list := &svmtreev1.ListDatasetsResponse{NextPageToken: next}
	for _, d := range datasets {
		list.Datasets = append(list.Datasets, describeDataset(d))
	}
	return list, err
}

func (s *service) DeleteDataset(ctx context.Context, request *svmtreev1.DeleteDatasetRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.Store.DeleteDataset(ctx, request.GetId())
}
