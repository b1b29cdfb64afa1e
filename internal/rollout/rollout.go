// Package rollout owns a model's versions and aliases: which version may take
// an alias, and what may be deleted.
package rollout

import (
	"context"
	"slices"
	"sync/atomic"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/registry"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/table"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// Manager describes and changes what is stored. Once a change has returned, its
// Registry serves it.
type Manager struct {
	Store    *store.Store
	Registry *registry.Registry
	Limits   table.Limits // of imported models
	Log      *zap.Logger

	refusedFiles atomic.Int32 // of an import directory
}

// Stats is the registry's, with the files that ImportDir refused as failures.
func (m *Manager) Stats() registry.Stats {
	stats := m.Registry.Stats()
	stats.Failed += int(m.refusedFiles.Load())
	return stats
}

func describe(catalog *store.Catalog, v store.Version) *svmtreev1.Model {
	return &svmtreev1.Model{Name: v.Name, Version: v.Number, Aliases: catalog.AliasesOf(v), CreateTime: timestamppb.New(v.Created()), SizeBytes: v.Size}
}

// Get describes a version, with its summary or the reason why it does not load.
// While the store is away it describes the loaded versions.
func (m *Manager) Get(ctx context.Context, ref string) (described *svmtreev1.Model, err error) {
	err = m.Registry.WithVersion(ctx, ref, func(catalog *store.Catalog, v store.Version) error {
		described = describe(catalog, v)
		switch l, err := m.Registry.Peek(ctx, v); {
		case err == nil:
			described.Summary = l.Model.Summary()
		case problem.KindOf(err) == problem.Corrupt:
			described.LoadError = err.Error()
		default:
			return err
		}
		return nil
	})
	return described, err
}

// List returns a page of versions, by name and then number.
func (m *Manager) List(ctx context.Context, req *svmtreev1.ListModelsRequest) (*svmtreev1.ListModelsResponse, error) {
	catalog, err := m.Registry.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	page, next, err := catalog.Page(req.GetName(), req.GetPageSize(), req.GetPageToken())
	if err != nil {
		return nil, err
	}
	list := &svmtreev1.ListModelsResponse{NextPageToken: next}
	for _, v := range page {
		described := describe(catalog, v)
		if err := m.Registry.LoadError(v); err != nil {
			described.LoadError = err.Error()
		}
		list.Models = append(list.Models, described)
	}
	return list, nil
}

// Export returns a version's model file.
func (m *Manager) Export(ctx context.Context, ref string) (file []byte, err error) {
	err = m.Registry.WithVersion(ctx, ref, func(_ *store.Catalog, v store.Version) (err error) {
		if file, err = m.Store.ReadFile(ctx, v); err != nil {
			return err
		}
		if _, err := model.Unmarshal(file); err != nil {
			return problem.Corrupt.Errorf("%s cannot be exported, since the store's copy does not load: %w", v.Ref(), err)
		}
		return nil
	})
	return file, err
}

// SetAlias points an alias at a version, provided that the version loads.
func (m *Manager) SetAlias(ctx context.Context, req *svmtreev1.SetAliasRequest) (*svmtreev1.Model, error) {
	if err := (store.NewVersion{Name: req.GetName(), Alias: req.GetAlias()}).Check(); err != nil {
		return nil, err
	}
	if req.GetVersion() < 1 {
		return nil, problem.Invalid.Errorf("version is %d; versions count from 1", req.GetVersion())
	}
	target := store.Ref{Name: req.GetName(), Version: req.GetVersion()}
	described, err := m.Get(ctx, target.String())
	if err != nil {
		return nil, err
	}
	if described.GetLoadError() != "" {
		return nil, problem.Conflict.Errorf("the alias was not moved: %s", described.GetLoadError())
	}
	if err := m.Store.SetAlias(ctx, req.GetName(), req.GetAlias(), req.GetVersion()); err != nil {
		return nil, err
	}
	m.Registry.Changed(ctx, req.GetName())
	described.Aliases = slices.Compact(slices.Sorted(slices.Values(append(described.Aliases, req.GetAlias()))))
	return described, nil
}

// DeleteAlias removes an alias.
func (m *Manager) DeleteAlias(ctx context.Context, req *svmtreev1.DeleteAliasRequest) error {
	if err := m.Store.DeleteAlias(ctx, req.GetName(), req.GetAlias()); err != nil {
		return err
	}
	m.Registry.Changed(ctx, req.GetName())
	return nil
}

// Delete removes a version or a whole model.
func (m *Manager) Delete(ctx context.Context, req *svmtreev1.DeleteModelRequest) (err error) {
	switch {
	case req.GetAll() && req.GetVersion() == 0:
		err = m.Store.DeleteModel(ctx, req.GetName())
	case !req.GetAll() && req.GetVersion() > 0:
		err = m.Store.DeleteVersion(ctx, req.GetName(), req.GetVersion())
	default:
		err = problem.Invalid.Errorf("set either version, from 1 up, to delete that version, or all to delete the whole model")
	}
	if err == nil {
		m.Registry.Changed(ctx, req.GetName())
	}
	return err
}
