package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strings"

	"github.com/svmtree/svmtree/internal/problem"
)

// NewVersion is a model file that is to be a model's next version.
type NewVersion struct {
	Name  string
	Alias string // moves to the version; empty for the default
	File  []byte
}

// Check reports a bad name or alias.
func (v NewVersion) Check() error {
	if err := CheckName(v.Name); err != nil {
		return err
	}
	return CheckAlias(cmp.Or(v.Alias, DefaultAlias))
}

// AddVersion stores v and moves its alias, all or nothing.
func (s *Store) AddVersion(ctx context.Context, v NewVersion) (number int32, err error) {
	err = s.write(ctx, func(c *session) (err error) {
		number, err = c.addVersion(v)
		return err
	})
	return number, err
}

// addVersion leaves the store locked.
func (c *session) addVersion(v NewVersion) (number int32, err error) {
	if err := v.Check(); err != nil {
		return 0, err
	}
	// The bulk is written before the lock is taken.
	blob := newID()
	if _, err := c.putChunks(blob, 0, v.File); err != nil {
		return 0, err
	}
	if err := c.reviseCatalog(); err != nil {
		return 0, err
	}
	if err := c.row(`INSERT INTO models (name, last_version) VALUES ($1, 1)
		ON CONFLICT (name) DO UPDATE SET last_version = models.last_version + 1
		RETURNING last_version`, v.Name).Scan(&number); err != nil {
		return 0, err
	}
	if err := c.exec(`INSERT INTO versions (name, version, blob_id, size_bytes, created_at) VALUES ($1, $2, $3, $4, now_ms())`,
		v.Name, number, blob, len(v.File)); err != nil {
		return 0, err
	}
	return number, c.pointAlias(v.Name, cmp.Or(v.Alias, DefaultAlias), number)
}

// reviseCatalog locks the store and has every replica read the catalog again.
func (c *session) reviseCatalog() error {
	if err := c.lock(); err != nil {
		return err
	}
	return c.exec(`UPDATE catalog SET revision = $1`, newID())
}

// changeModel runs a change to the versions or aliases of a model that exists.
func (s *Store) changeModel(ctx context.Context, name string, change func(*session) error) error {
	if err := CheckName(name); err != nil {
		return err
	}
	return s.write(ctx, func(c *session) error {
		if err := c.reviseCatalog(); err != nil {
			return err
		}
		if _, err := scanText(c.row(`SELECT name FROM versions WHERE name = $1 LIMIT 1`, name)); err != nil {
			return orIfAbsent(err, noModel(name))
		}
		return change(c)
	})
}

// Checksum identifies a file among those that were imported.
func Checksum(file []byte) string {
	sum := sha256.Sum256(file)
	return hex.EncodeToString(sum[:])
}

// WasImported reports whether ImportOnce ever took a file with this checksum.
func (s *Store) WasImported(ctx context.Context, checksum string) (imported bool, err error) {
	err = s.read(ctx, func(c *session) (err error) {
		imported, err = c.exists(`SELECT 1 FROM imports WHERE checksum = $1`, checksum)
		return err
	})
	return imported, err
}

// ImportOnce is AddVersion unless the checksum was imported before, by any
// process; then it returns version 0.
func (s *Store) ImportOnce(ctx context.Context, checksum string, v NewVersion) (number int32, err error) {
	err = s.write(ctx, func(c *session) error {
		first, err := c.changes(`INSERT INTO imports (checksum) VALUES ($1) ON CONFLICT DO NOTHING`, checksum)
		if first {
			number, err = c.addVersion(v)
		}
		return err
	})
	return number, err
}

// ReadFile returns a version's model file.
func (s *Store) ReadFile(ctx context.Context, v Version) ([]byte, error) {
	file := make([]byte, v.Size)
	err := s.read(ctx, func(c *session) error {
		_, err := io.ReadFull(&blobReader{session: c, blob: v.blob, left: v.Size}, file)
		if problem.KindOf(err) != problem.Corrupt {
			return err
		}
		// A chunk is also missing when the version has just been deleted.
		return cmp.Or(c.needVersion(v.Name, v.Number), err)
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (c *session) needVersion(name string, number int32) error {
	_, err := scanText(c.row(`SELECT name FROM versions WHERE name = $1 AND version = $2`, name, number))
	return orIfAbsent(err, problem.NotFound.Errorf("model %q has no version %d", name, number))
}

// SetAlias points an alias at a version.
func (s *Store) SetAlias(ctx context.Context, name, alias string, number int32) error {
	if err := CheckAlias(alias); err != nil {
		return err
	}
	return s.changeModel(ctx, name, func(c *session) error {
		if err := c.needVersion(name, number); err != nil {
			return err
		}
		return c.pointAlias(name, alias, number)
	})
}

func (c *session) pointAlias(name, alias string, number int32) error {
	return c.exec(`INSERT INTO aliases (name, alias, version) VALUES ($1, $2, $3)
		ON CONFLICT (name, alias) DO UPDATE SET version = excluded.version`, name, alias, number)
}

// DeleteAlias removes an alias.
func (s *Store) DeleteAlias(ctx context.Context, name, alias string) error {
	if err := CheckAlias(alias); err != nil {
		return err
	}
	return s.changeModel(ctx, name, func(c *session) error {
		_, err := scanText(c.row(`DELETE FROM aliases WHERE name = $1 AND alias = $2 RETURNING alias`, name, alias))
		return orIfAbsent(err, problem.NotFound.Errorf("model %q has no alias %q", name, alias))
	})
}

// DeleteVersion removes a version to which no alias points.
func (s *Store) DeleteVersion(ctx context.Context, name string, number int32) error {
	return s.changeModel(ctx, name, func(c *session) error {
		if err := c.needVersion(name, number); err != nil {
			return err
		}
		aliases, err := collect(c, scanText, `SELECT alias FROM aliases WHERE name = $1 AND version = $2`, name, number)
		if err != nil {
			return err
		}
		if len(aliases) > 0 {
			slices.Sort(aliases)
			return problem.Conflict.Errorf("%s@%d is in use as alias %.200s; move the alias first, or delete the whole model",
				name, number, strings.Join(aliases, ", "))
		}
		return c.deleteVersions(`name = $1 AND version = $2`, name, number)
	})
}

// DeleteModel removes all of a model's versions and aliases.
func (s *Store) DeleteModel(ctx context.Context, name string) error {
	return s.changeModel(ctx, name, func(c *session) error {
		if err := c.exec(`DELETE FROM aliases WHERE name = $1`, name); err != nil {
			return err
		}
		return c.deleteVersions(`name = $1`, name)
	})
}

// deleteVersions leaves the files to CleanUp, as expired datasets. Deleting their
// chunks here would hold the lock, and need room in the log, without bound.
func (c *session) deleteVersions(condition string, args ...any) error {
	if err := c.exec(`INSERT INTO datasets (id, created_at, expires_at) SELECT blob_id, created_at, 0 FROM versions WHERE `+condition, args...); err != nil {
		return err
	}
	return c.exec(`DELETE FROM versions WHERE `+condition, args...)
}
