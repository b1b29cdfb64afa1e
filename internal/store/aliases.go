package store

import (
	"cmp"
	"context"
	"errors"
)

// ErrAliasChanged means that a change was decided on an AliasState that no
// longer holds. Nothing was written.
var ErrAliasChanged = errors.New("the alias has changed meanwhile")

// AliasState is what a change to an alias is decided on. Version 0 is none.
type AliasState struct {
	Name, Alias string
	Version     int32
	Share       float64 // of the calls, that a split gives to another version
	// Earlier is the version before the last move that was not rolled back.
	Earlier int32
	// ChangedBy and DeletedBy are the Origin.Number of the latest requests that
	// changed the alias and that deleted the whole model.
	ChangedBy, DeletedBy int64

	lastChange int64 // the Number of the last of those changes
}

// AliasState reads an alias, which need not exist.
func (s *Store) AliasState(ctx context.Context, name, alias string) (state AliasState, err error) {
	if err := cmp.Or(CheckName(name), CheckAlias(alias)); err != nil {
		return state, err
	}
	err = s.read(ctx, func(c *session) (err error) {
		state, err = c.aliasState(name, alias)
		return err
	})
	return state, err
}

func (c *session) aliasState(name, alias string) (AliasState, error) {
	a := AliasState{Name: name, Alias: alias}
	err := c.row(`SELECT
			coalesce((SELECT version FROM aliases WHERE name = $1 AND alias = $2), 0),
			coalesce((SELECT share FROM aliases WHERE name = $1 AND alias = $2), 0),
			coalesce((SELECT previous FROM history WHERE name = $1 AND alias = $2 AND undoable = 1 ORDER BY number DESC LIMIT 1), 0),
			coalesce(max(request_number) FILTER (WHERE alias = $2), 0),
			coalesce(max(request_number) FILTER (WHERE alias = ''), 0),
			coalesce(max(number), 0)
		FROM history WHERE name = $1 AND (alias = $2 OR action = $3)`, name, alias, string(RemoveModel)).
		Scan(&a.Version, &a.Share, &a.Earlier, &a.ChangedBy, &a.DeletedBy, &a.lastChange)
	return a, err
}

// currentAlias reads an alias and, if seen is not nil, requires that it is still so.
func (c *session) currentAlias(name, alias string, seen *AliasState) (AliasState, error) {
	state, err := c.aliasState(name, alias)
	if err == nil && seen != nil && state != *seen {
		err = ErrAliasChanged
	}
	return state, err
}

// ChangeAlias makes and records a change that was decided on seen.
func (s *Store) ChangeAlias(ctx context.Context, seen AliasState, change Change) error {
	return s.changeModel(ctx, seen.Name, func(c *session) error {
		if _, err := c.currentAlias(seen.Name, seen.Alias, &seen); err != nil {
			return err
		}
		if change.Action != RemoveAlias {
			if err := c.needVersion(seen.Name, change.Version); err != nil {
				return err
			}
		}
		return c.changeAlias(seen, change)
	})
}

func (c *session) changeAlias(a AliasState, change Change) (err error) {
	switch change.Action {
	case RemoveAlias:
		err = c.exec(`DELETE FROM aliases WHERE name = $1 AND alias = $2`, a.Name, a.Alias)
	case SplitAlias, ShadowAlias:
		err = c.exec(`UPDATE aliases SET candidate = $3, share = $4 WHERE name = $1 AND alias = $2`, a.Name, a.Alias, change.Version, change.Share)
	default:
		err = c.exec(`INSERT INTO aliases (name, alias, version) VALUES ($1, $2, $3)
			ON CONFLICT (name, alias) DO UPDATE SET version = excluded.version, candidate = 0, share = 0`, a.Name, a.Alias, change.Version)
	}
	if err == nil && change.Action == RollBack && change.Version != a.Version {
		err = c.exec(`UPDATE history SET undoable = 0 WHERE name = $1
			AND number = (SELECT max(number) FROM history WHERE name = $1 AND alias = $2 AND undoable = 1)`, a.Name, a.Alias)
	}
	if err != nil {
		return err
	}
	change.Alias, change.Previous = a.Alias, a.Version
	return c.record(a.Name, change)
}
