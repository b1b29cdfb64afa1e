package rollout

import (
	"context"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/svmtree/svmtree/internal/store"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// History returns a page of a model's alias changes and deletions, newest first.
func (m *Manager) History(ctx context.Context, req *svmtreev1.ListChangesRequest) (*svmtreev1.ListChangesResponse, error) {
	page, next, err := m.Store.History(ctx, req.GetName(), store.Page{Size: req.GetPageSize(), Token: req.GetPageToken()})
	if err != nil {
		return nil, err
	}
	list := &svmtreev1.ListChangesResponse{NextPageToken: next}
	for _, c := range page {
		list.Changes = append(list.Changes, &svmtreev1.Change{
			Time: timestamppb.New(c.Time), Action: string(c.Action), Alias: c.Alias,
			Version: c.Version, PreviousVersion: c.Previous, Share: c.Share, Role: c.Role,
		})
	}
	return list, nil
}

func (m *Manager) logChange(ctx context.Context, name string, c store.Change) {
	m.Log.Info("model changed", zap.String("model", name), zap.String("action", string(c.Action)), zap.String("alias", c.Alias),
		zap.Int32("version", c.Version), zap.Int32("previous_version", c.Previous), zap.String("token_role", store.OriginOf(ctx).Role))
}
