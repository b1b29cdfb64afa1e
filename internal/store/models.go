package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/svmtree/svmtree/internal/problem"
)

// NewVersion is a model file that is to be a model's next version.
type NewVersion struct {
	Name  string
	Alias string // moves to the version; empty for the default
	File  []byte
	// Scores is kept beside the file, for listings.
	Scores string
	// Seen, if not nil, is the state of the alias that the version was judged
	// against. LeaveAlias is the verdict.
	Seen       *AliasState
	LeaveAlias bool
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
	// The bulk is written before the lock is taken, unless it is too late already.
	alias := cmp.Or(v.Alias, DefaultAlias)
	if _, err := c.currentAlias(v.Name, alias, v.Seen); err != nil {
		return 0, err
	}
	blob := newID()
	if _, err := c.putChunks(blob, 0, v.File); err != nil {
		return 0, err
	}
	if err := c.reviseCatalog(); err != nil {
		return 0, err
	}
	state, err := c.currentAlias(v.Name, alias, v.Seen)
	if err != nil {
		return 0, err
	}
	if err := c.row(`INSERT INTO models (name, last_version) VALUES ($1, 1)
		ON CONFLICT (name) DO UPDATE SET last_version = models.last_version + 1
		RETURNING last_version`, v.Name).Scan(&number); err != nil {
		return 0, err
	}
	if err := c.exec(`INSERT INTO versions (name, version, blob_id, size_bytes, scores, created_at) VALUES ($1, $2, $3, $4, $5, now_ms())`,
		v.Name, number, blob, len(v.File), v.Scores); err != nil || v.LeaveAlias {
		return number, err
	}
	return number, c.changeAlias(state, Change{Action: MoveAlias, Version: number})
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
		if err := c.needModel(name); err != nil {
			return err
		}
		return change(c)
	})
}

// Checksum identifies a file among those that were imported.
func Checksum(file []byte) string {
	sum := sha256.Sum256(file)
	return hex.EncodeToString(sum[:])
}

// The imports table holds the last file of each model, as "NAME CHECKSUM". From
// schema 1 it holds the earlier files too, until the model's next import.
const otherImports = `imports WHERE checksum <> $1 AND substr(checksum, 1, length($2)) = $2`

// WasImported reports whether this is the file that ImportOnce last took for a model.
func (s *Store) WasImported(ctx context.Context, name, checksum string) (imported bool, err error) {
	err = s.read(ctx, func(c *session) (err error) {
		imported, err = c.exists(`SELECT 1 FROM imports WHERE checksum = $1 AND NOT EXISTS (SELECT 1 FROM `+otherImports+`)`, name+" "+checksum, name+" ")
		return err
	})
	return imported, err
}

// ImportOnce is AddVersion unless the model's last import, by any process, had
// this checksum; then it returns version 0.
func (s *Store) ImportOnce(ctx context.Context, checksum string, v NewVersion) (number int32, err error) {
	key := v.Name + " " + checksum
	err = s.write(ctx, func(c *session) error {
		changed, err := c.changes(`INSERT INTO imports (checksum) VALUES ($1) ON CONFLICT DO NOTHING`, key)
		if changed {
			number, err = c.addVersion(v)
		}
		if err != nil {
			return err
		}
		return c.exec(`DELETE FROM `+otherImports, key, v.Name+" ")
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

func (c *session) needModel(name string) error {
	_, err := scanText(c.row(`SELECT name FROM versions WHERE name = $1 LIMIT 1`, name))
	return orIfAbsent(err, noModel(name))
}

func (c *session) needVersion(name string, number int32) error {
	_, err := scanText(c.row(`SELECT name FROM versions WHERE name = $1 AND version = $2`, name, number))
	return orIfAbsent(err, problem.NotFound.Errorf("model %q has no version %d", name, number))
}

// SetScores records the scores of a version that was stored without.
func (s *Store) SetScores(ctx context.Context, v Version, scores string) error {
	return s.changeModel(ctx, v.Name, func(c *session) error {
		return c.exec(`UPDATE versions SET scores = $3 WHERE name = $1 AND version = $2`, v.Name, v.Number, scores)
	})
}
