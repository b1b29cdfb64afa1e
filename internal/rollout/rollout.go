// Package rollout owns a model's versions and aliases: which version may take
// an alias, splits and shadows, the history of changes, and what may be deleted.
package rollout

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/registry"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/table"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// upkeepInterval is how soon the retention rule follows a change.
const upkeepInterval = time.Second

// Manager describes and changes what is stored. Once a change has returned, its
// Registry serves it.
type Manager struct {
	Store    *store.Store
	Registry *registry.Registry
	Limits   table.Limits // of imported models
	Log      *zap.Logger
	// KeepVersions has Run prune each model to this many versions. Zero keeps all.
	KeepVersions int
	Comparer     Comparer

	refusedFiles atomic.Int32 // of an import directory
}

// Stats is the registry's, with the files that ImportDir refused as failures.
func (m *Manager) Stats() registry.Stats {
	stats := m.Registry.Stats()
	stats.Failed += int(m.refusedFiles.Load())
	return stats
}

func describe(catalog *store.Catalog, v store.Version) *svmtreev1.Model {
	described := &svmtreev1.Model{Name: v.Name, Version: v.Number, Aliases: catalog.AliasesOf(v), CreateTime: timestamppb.New(v.Created()), SizeBytes: v.Size}
	for _, s := range catalog.Splits {
		if s.Version == v || s.Candidate == v {
			described.Splits = append(described.Splits, &svmtreev1.Split{Alias: s.Alias.Alias, Version: s.Version.Number, Candidate: s.Candidate.Number, Share: s.Share})
		}
	}
	return described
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
	page, next, err := catalog.Page(req.GetName(), store.Page{Size: req.GetPageSize(), Token: req.GetPageToken()})
	if err != nil {
		return nil, err
	}
	list := &svmtreev1.ListModelsResponse{NextPageToken: next}
	for _, v := range page {
		described := describe(catalog, v)
		described.Scores = decodeScores(catalog.ScoresOf(v))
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

func (m *Manager) peek(ctx context.Context, ref store.Ref) (loaded *registry.Loaded, err error) {
	err = m.Registry.WithVersion(ctx, ref.String(), func(_ *store.Catalog, v store.Version) (err error) {
		loaded, err = m.Registry.Peek(ctx, v)
		return err
	})
	return loaded, err
}

// served describes a version once this process serves the change that was made to it.
func (m *Manager) served(ctx context.Context, ref store.Ref) *svmtreev1.Model {
	m.Registry.Changed(ctx, ref.Name)
	if described, err := m.Get(ctx, ref.String()); err == nil {
		return described
	}
	// The change is stored, so the call has succeeded even without the details.
	return &svmtreev1.Model{Name: ref.Name, Version: ref.Version}
}

// Run follows the store, compares shadows and applies the retention rule, until ctx ends.
func (m *Manager) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { m.Registry.Run(ctx) })
	running.Go(func() { m.Comparer.run(ctx) })
	var tended *store.Catalog
	for failing, going := false, true; going; going = sleep(ctx, upkeepInterval) {
		catalog := m.Registry.LastCatalog()
		if catalog == tended && !failing {
			continue
		}
		m.Comparer.follow(catalog.Splits)
		err := errors.Join(m.retain(ctx), m.recordScores(ctx))
		if err != nil && !failing && ctx.Err() == nil {
			m.Log.Warn("cannot prune versions or record their scores", zap.Error(err))
		}
		tended, failing = catalog, err != nil
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
