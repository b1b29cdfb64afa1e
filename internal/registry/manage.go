package registry

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// Get describes a version, with its summary or the reason why it does not load.
// While the store is away it describes the loaded versions.
func (r *Registry) Get(ctx context.Context, text string) (described *svmtreev1.Model, err error) {
	ref, err := store.ParseRef(text)
	if err != nil {
		return nil, err
	}
	describe := func(catalog *store.Catalog, v store.Version) error {
		described = catalog.Describe(v)
		switch l, err := r.peek(ctx, v); {
		case err == nil:
			described.Summary = l.Model.Summary()
		case problem.KindOf(err) == problem.Corrupt:
			described.LoadError = err.Error()
		default:
			return err
		}
		return nil
	}
	err = r.withVersion(ctx, ref, describe)
	if serving, ok := r.snapshot.Load().refs[text]; ok && problem.KindOf(err) == problem.Unavailable {
		r.mu.Lock()
		lastKnown := r.catalog
		r.mu.Unlock()
		err = describe(lastKnown, serving.stored)
	}
	if err != nil {
		return nil, err
	}
	return described, nil
}

// List returns a page of versions, by name and then number.
func (r *Registry) List(ctx context.Context, req *svmtreev1.ListModelsRequest) (*svmtreev1.ListModelsResponse, error) {
	catalog, err := r.lookUp(ctx)
	if err != nil {
		return nil, err
	}
	page, next, err := catalog.Page(req)
	if err != nil {
		return nil, err
	}
	list := &svmtreev1.ListModelsResponse{NextPageToken: next}
	for _, v := range page {
		described := catalog.Describe(v)
		if _, err := r.known(v); err != nil {
			described.LoadError = err.Error()
		}
		list.Models = append(list.Models, described)
	}
	return list, nil
}

// Export returns a version's model file.
func (r *Registry) Export(ctx context.Context, text string) (file []byte, err error) {
	ref, err := store.ParseRef(text)
	if err != nil {
		return nil, err
	}
	err = r.withVersion(ctx, ref, func(_ *store.Catalog, v store.Version) (err error) {
		file, err = r.store.ReadFile(ctx, v)
		return err
	})
	return file, err
}

// SetAlias points an alias at a version, provided that the version loads.
func (r *Registry) SetAlias(ctx context.Context, req *svmtreev1.SetAliasRequest) (*svmtreev1.Model, error) {
	if err := (store.NewVersion{Name: req.GetName(), Alias: req.GetAlias()}).Check(); err != nil {
		return nil, err
	}
	if req.GetVersion() < 1 {
		return nil, problem.Invalid.Errorf("version is %d; versions count from 1", req.GetVersion())
	}
	target := store.Ref{Name: req.GetName(), Version: req.GetVersion()}
	described, err := r.Get(ctx, target.String())
	if err != nil {
		return nil, err
	}
	if described.GetLoadError() != "" {
		return nil, problem.Conflict.Errorf("the alias was not moved: %s", described.GetLoadError())
	}
	if err := r.store.SetAlias(ctx, req.GetName(), req.GetAlias(), req.GetVersion()); err != nil {
		return nil, err
	}
	r.Changed(ctx, req.GetName())
	described.Aliases = slices.Compact(slices.Sorted(slices.Values(append(described.Aliases, req.GetAlias()))))
	return described, nil
}

// DeleteAlias removes an alias.
func (r *Registry) DeleteAlias(ctx context.Context, req *svmtreev1.DeleteAliasRequest) error {
	if err := r.store.DeleteAlias(ctx, req.GetName(), req.GetAlias()); err != nil {
		return err
	}
	r.Changed(ctx, req.GetName())
	return nil
}

// Delete removes a version or a whole model.
func (r *Registry) Delete(ctx context.Context, req *svmtreev1.DeleteModelRequest) (err error) {
	switch {
	case req.GetAll() && req.GetVersion() == 0:
		err = r.store.DeleteModel(ctx, req.GetName())
	case !req.GetAll() && req.GetVersion() > 0:
		err = r.store.DeleteVersion(ctx, req.GetName(), req.GetVersion())
	default:
		err = problem.Invalid.Errorf("set either version, from 1 up, to delete that version, or all to delete the whole model")
	}
	if err == nil {
		r.Changed(ctx, req.GetName())
	}
	return err
}

// Changed returns once this process answers by every committed change to a
// model. A failure is only logged, since the change stands and Run will find it.
func (r *Registry) Changed(ctx context.Context, name string) {
	err := r.refresh(ctx, func(v store.Version) bool { return v.Name == name })
	if err != nil && ctx.Err() == nil {
		r.config.Log.Warn("a change is stored but not yet served", zap.String("model", name), zap.Error(err))
	}
}
