package store

import (
	"context"
	"slices"
	"strings"

	"github.com/svmtree/svmtree/internal/problem"
)

// DeleteVersion removes a version that no alias uses.
func (s *Store) DeleteVersion(ctx context.Context, name string, number int32) error {
	return s.changeModel(ctx, name, func(c *session) error {
		if err := c.needVersion(name, number); err != nil {
			return err
		}
		aliases, err := collect(c, scanText, `SELECT alias FROM aliases WHERE name = $1 AND $2 IN (version, candidate)`, name, number)
		if err != nil {
			return err
		}
		if len(aliases) > 0 {
			slices.Sort(aliases)
			return problem.Conflict.Errorf("%s@%d is in use as alias %.200s; move the alias first, or delete the whole model",
				name, number, strings.Join(aliases, ", "))
		}
		return c.deleteVersion(Ref{Name: name, Version: number}, RemoveVersion)
	})
}

// DeleteModel removes all of a model's versions and aliases.
func (s *Store) DeleteModel(ctx context.Context, name string) error {
	return s.changeModel(ctx, name, func(c *session) error {
		removed, err := collect(c, func(row scanner) (Change, error) {
			change := Change{Action: RemoveAlias}
			err := row.Scan(&change.Alias, &change.Previous)
			return change, err
		}, `DELETE FROM aliases WHERE name = $1 RETURNING alias, version`, name)
		if err != nil {
			return err
		}
		for _, change := range append(removed, Change{Action: RemoveModel}) {
			if err := c.record(name, change); err != nil {
				return err
			}
		}
		return c.deleteVersions(`name = $1`, name)
	})
}

// Prunable returns the versions that are older than their model's newest keep,
// and that no alias uses or would roll back to. An empty name means every model.
func (s *Store) Prunable(ctx context.Context, name string, keep int) (versions []Ref, err error) {
	err = s.read(ctx, func(c *session) (err error) {
		if name != "" {
			if err := c.needModel(name); err != nil {
				return err
			}
		}
		versions, err = c.prunable(name, keep)
		return err
	})
	return versions, err
}

func (c *session) prunable(name string, keep int) ([]Ref, error) {
	return collect(c, scanRef, `SELECT name, version FROM (
			SELECT name, version, row_number() OVER (PARTITION BY name ORDER BY version DESC) AS place
			FROM versions WHERE name = $1 OR $1 = ''
		) AS v WHERE place > $2 AND NOT EXISTS (
			SELECT 1 FROM aliases AS a WHERE a.name = v.name AND v.version IN (a.version, a.candidate,
				(SELECT previous FROM history AS h WHERE h.name = a.name AND h.alias = a.alias AND undoable = 1 ORDER BY number DESC LIMIT 1))
		) ORDER BY name, version`, name, keep)
}

func scanRef(row scanner) (ref Ref, err error) {
	err = row.Scan(&ref.Name, &ref.Version)
	return ref, err
}

// Prune removes one model's Prunable versions, and returns them.
func (s *Store) Prune(ctx context.Context, name string, keep int) (versions []Ref, err error) {
	err = s.changeModel(ctx, name, func(c *session) (err error) {
		versions, err = c.prunable(name, keep)
		for _, v := range versions {
			if err == nil {
				err = c.deleteVersion(v, PruneVersion)
			}
		}
		return err
	})
	return versions, err
}

func (c *session) deleteVersion(v Ref, action Action) error {
	if err := c.record(v.Name, Change{Action: action, Version: v.Version}); err != nil {
		return err
	}
	return c.deleteVersions(`name = $1 AND version = $2`, v.Name, v.Version)
}

// deleteVersions leaves the files to CleanUp, as expired datasets. Deleting their
// chunks here would hold the lock, and need room in the log, without bound.
func (c *session) deleteVersions(condition string, args ...any) error {
	if err := c.exec(`INSERT INTO datasets (id, created_at, expires_at) SELECT blob_id, created_at, 0 FROM versions WHERE `+condition, args...); err != nil {
		return err
	}
	return c.exec(`DELETE FROM versions WHERE `+condition, args...)
}
