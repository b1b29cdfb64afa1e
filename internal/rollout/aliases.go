package rollout

import (
	"cmp"
	"context"
	"errors"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// decide calls do with an alias's state, and again whenever another request
// changes the alias first. So files are read and compared without a lock.
func (m *Manager) decide(ctx context.Context, name, alias string, do func(store.AliasState) error) error {
	for {
		state, err := m.Store.AliasState(ctx, name, alias)
		if err != nil {
			return err
		}
		if err := do(state); !errors.Is(err, store.ErrAliasChanged) {
			return err
		}
	}
}

// changeAlias makes the change that plan returns, and describes its version, if any.
func (m *Manager) changeAlias(ctx context.Context, name, alias string, plan func(store.AliasState) (store.Change, error)) (*svmtreev1.Model, error) {
	var change store.Change
	err := m.decide(ctx, name, alias, func(state store.AliasState) (err error) {
		if change, err = plan(state); err != nil {
			return err
		}
		change.Alias, change.Previous = alias, state.Version
		return m.Store.ChangeAlias(ctx, state, change)
	})
	if err != nil {
		return nil, err
	}
	m.logChange(ctx, name, change)
	return m.served(ctx, store.Ref{Name: name, Version: change.Version}), nil
}

// target is a request that names a version by its number or by an alias.
type target interface {
	GetName() string
	GetVersion() int32
	GetFromAlias() string
}

func refOf(t target) (store.Ref, error) {
	ref := store.Ref{Name: t.GetName(), Version: t.GetVersion(), Alias: t.GetFromAlias()}
	switch {
	case ref.Alias == "" && ref.Version < 1:
		return ref, problem.Invalid.Errorf("version is %d; versions count from 1", ref.Version)
	case ref.Alias == "":
		return ref, nil
	case ref.Version != 0:
		return ref, problem.Invalid.Errorf("set version or from_alias, not both")
	}
	return ref, store.CheckAlias(ref.Alias)
}

// compare finds a version, which must load, and how it differs from an alias's.
func (m *Manager) compare(ctx context.Context, ref store.Ref, alias store.AliasState) (number int32, found []string, err error) {
	next, err := m.peek(ctx, ref)
	if problem.KindOf(err) == problem.Corrupt {
		return 0, nil, problem.Conflict.Errorf("the alias was not moved: %w", err)
	} else if err != nil {
		return 0, nil, err
	}
	if alias.Version == 0 || alias.Version == next.Version {
		return next.Version, nil, nil
	}
	live, err := m.live(ctx, store.Ref{Name: alias.Name, Version: alias.Version})
	if live == nil {
		return next.Version, nil, err
	}
	return next.Version, differences(live.Model, next.Model), nil
}

// SetAlias points an alias at a version that loads and suits its callers.
func (m *Manager) SetAlias(ctx context.Context, req *svmtreev1.SetAliasRequest) (*svmtreev1.Model, error) {
	ref, err := refOf(req)
	if err != nil {
		return nil, err
	}
	return m.changeAlias(ctx, req.GetName(), req.GetAlias(), func(alias store.AliasState) (store.Change, error) {
		number, found, err := m.compare(ctx, ref, alias)
		if len(found) > 0 && !req.GetReplace() {
			err = problem.Conflict.Errorf("version %d did not take the alias. %w; %v moves the alias all the same", number, unfit(alias, found), problem.Option("replace"))
		}
		return store.Change{Action: store.MoveAlias, Version: number}, err
	})
}

// Split gives an alias a second version, to answer a share of its calls or to shadow them.
func (m *Manager) Split(ctx context.Context, req *svmtreev1.SplitAliasRequest) (*svmtreev1.Model, error) {
	ref, err := refOf(req)
	if err != nil {
		return nil, err
	}
	change := store.Change{Action: store.SplitAlias, Share: req.GetShare()}
	if change.Share == 0 {
		change.Action = store.ShadowAlias
	} else if !(change.Share > 0 && change.Share < 1) {
		return nil, problem.Invalid.Errorf("the share is %v; it must be from 0 to below 1. To give a version every call, move the alias", change.Share)
	}
	return m.changeAlias(ctx, req.GetName(), req.GetAlias(), func(alias store.AliasState) (_ store.Change, err error) {
		var found []string
		switch change.Version, found, err = m.compare(ctx, ref, alias); {
		case err != nil:
		case alias.Version == 0:
			err = noAlias(alias)
		case alias.Version == change.Version:
			err = problem.Conflict.Errorf("%s@%s is version %d already; name another version", alias.Name, alias.Alias, alias.Version)
		case len(found) > 0:
			err = problem.Conflict.Errorf("version %d cannot share the alias. %w", change.Version, unfit(alias, found))
		}
		return change, err
	})
}

// RollBack ends an alias's split, or else undoes its last move. The version has
// served these callers before, so it is not compared.
func (m *Manager) RollBack(ctx context.Context, req *svmtreev1.RollBackRequest) (*svmtreev1.Model, error) {
	return m.changeAlias(ctx, req.GetName(), cmp.Or(req.GetAlias(), store.DefaultAlias), func(alias store.AliasState) (store.Change, error) {
		change := store.Change{Action: store.RollBack, Version: alias.Earlier}
		switch {
		case alias.Share > 0:
			change.Version = alias.Version
		case alias.Earlier == 0 && alias.Version == 0:
			return change, noAlias(alias)
		case alias.Earlier == 0:
			return change, problem.Conflict.Errorf("%s@%s has no earlier version in its history; point it at one by number", alias.Name, alias.Alias)
		}
		_, _, err := m.compare(ctx, store.Ref{Name: alias.Name, Version: change.Version}, store.AliasState{})
		if problem.KindOf(err) == problem.NotFound {
			err = problem.Conflict.Errorf("%s@%s was version %d before, which has been deleted", alias.Name, alias.Alias, change.Version)
		}
		return change, err
	})
}

// DeleteAlias removes an alias.
func (m *Manager) DeleteAlias(ctx context.Context, req *svmtreev1.DeleteAliasRequest) error {
	_, err := m.changeAlias(ctx, req.GetName(), req.GetAlias(), func(alias store.AliasState) (store.Change, error) {
		if alias.Version == 0 {
			return store.Change{}, noAlias(alias)
		}
		return store.Change{Action: store.RemoveAlias}, nil
	})
	return err
}

func noAlias(alias store.AliasState) error {
	return problem.NotFound.Errorf("model %q has no alias %q", alias.Name, alias.Alias)
}
