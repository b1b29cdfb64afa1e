package rollout

import (
	"context"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// Delete removes a version or a whole model.
func (m *Manager) Delete(ctx context.Context, req *svmtreev1.DeleteModelRequest) (err error) {
	change := store.Change{Action: store.RemoveVersion, Version: req.GetVersion()}
	switch {
	case req.GetAll() && req.GetVersion() == 0:
		change.Action, err = store.RemoveModel, m.Store.DeleteModel(ctx, req.GetName())
	case !req.GetAll() && req.GetVersion() > 0:
		err = m.Store.DeleteVersion(ctx, req.GetName(), req.GetVersion())
	default:
		err = problem.Invalid.Errorf("set either version, from 1 up, to delete that version, or all to delete the whole model")
	}
	if err == nil {
		m.logChange(ctx, req.GetName(), change)
		m.Registry.Changed(ctx, req.GetName())
	}
	return err
}

// Prune removes the old versions that no alias uses or would roll back to.
func (m *Manager) Prune(ctx context.Context, req *svmtreev1.PruneModelRequest) (*svmtreev1.PruneModelResponse, error) {
	if err := store.CheckName(req.GetName()); err != nil {
		return nil, err
	}
	if req.GetKeep() < 1 {
		return nil, problem.Invalid.Errorf("%v is %d; it must be 1 or more", problem.Option("keep"), req.GetKeep())
	}
	prune := m.prune
	if req.GetDryRun() {
		prune = m.Store.Prunable
	}
	versions, err := prune(ctx, req.GetName(), int(req.GetKeep()))
	if err != nil {
		return nil, err
	}
	pruned := &svmtreev1.PruneModelResponse{}
	for _, v := range versions {
		pruned.Versions = append(pruned.Versions, v.Version)
	}
	return pruned, nil
}

func (m *Manager) prune(ctx context.Context, name string, keep int) ([]store.Ref, error) {
	versions, err := m.Store.Prune(ctx, name, keep)
	if err != nil {
		return nil, err
	}
	for _, v := range versions {
		m.logChange(ctx, name, store.Change{Action: store.PruneVersion, Version: v.Version})
	}
	m.Registry.Changed(ctx, name)
	return versions, nil
}

// retain prunes every model to KeepVersions.
func (m *Manager) retain(ctx context.Context) error {
	if m.KeepVersions == 0 {
		return nil
	}
	ctx = store.WithOrigin(ctx, store.Origin{Role: "retention"})
	due, err := m.Store.Prunable(ctx, "", m.KeepVersions)
	for _, v := range slices.CompactFunc(due, func(a, b store.Ref) bool { return a.Name == b.Name }) {
		if err == nil {
			_, err = m.prune(ctx, v.Name, m.KeepVersions)
		}
	}
	return err
}
