package store

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"time"
)

// Action is a kind of change.
type Action string

// The actions.
const (
	MoveAlias     Action = "move"
	RollBack      Action = "rollback"
	SplitAlias    Action = "split"
	ShadowAlias   Action = "shadow"
	RemoveAlias   Action = "unalias"
	RemoveVersion Action = "delete"
	PruneVersion  Action = "prune"
	RemoveModel   Action = "delete-model"
)

// Change is one entry in a model's history. Version 0 is none.
type Change struct {
	Action   Action
	Alias    string
	Version  int32   // the alias's new version or candidate, or the one deleted
	Previous int32   // the alias's version before
	Share    float64 // of a split

	// The store fills these in.
	Number int64
	Role   string
	Time   time.Time
}

// Origin is the request behind a change.
type Origin struct {
	Role string
	// Number orders a model's requests. It is zero for one that arrives now.
	Number int64
}

type originKey struct{}

// WithOrigin makes the changes and jobs under ctx the work of one request.
func WithOrigin(ctx context.Context, origin Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// OriginOf returns what WithOrigin was given.
func OriginOf(ctx context.Context) Origin {
	origin, _ := ctx.Value(originKey{}).(Origin)
	return origin
}

// origin returns the session's request for a model, which it numbers if it is
// new. The caller holds the lock.
func (c *session) origin(name string) (origin Origin, err error) {
	if origin = OriginOf(c.ctx); origin.Number == 0 && name != "" {
		err = c.row(`INSERT INTO models (name, last_version, last_request) VALUES ($1, 0, 1)
			ON CONFLICT (name) DO UPDATE SET last_request = models.last_request + 1
			RETURNING last_request`, name).Scan(&origin.Number)
	}
	return origin, err
}

// record adds to a model's history. The caller holds the lock.
func (c *session) record(name string, change Change) error {
	origin, err := c.origin(name)
	if err != nil {
		return err
	}
	undoable := (change.Action == MoveAlias || change.Action == RemoveAlias) && change.Version != change.Previous
	return c.exec(`INSERT INTO history (name, number, action, alias, version, previous, share, role, request_number, undoable, made_at)
		VALUES ($1, (SELECT coalesce(max(number), 0) + 1 FROM history WHERE name = $1), $2, $3, $4, $5, $6, $7, $8, $9, now_ms())`,
		name, string(change.Action), change.Alias, change.Version, change.Previous, change.Share, origin.Role, origin.Number, asFlag(undoable))
}

// History returns a page of a model's changes, newest first. It outlives the model.
func (s *Store) History(ctx context.Context, name string, asked Page) (page []Change, nextToken string, err error) {
	size, err := pageSize(asked.Size)
	if err := cmp.Or(CheckName(name), err); err != nil {
		return nil, "", err
	}
	first := int64(math.MaxInt64)
	if asked.Token != "" {
		if first, err = strconv.ParseInt(asked.Token, 10, 64); err != nil {
			return nil, "", errPageToken
		}
	}
	err = s.read(ctx, func(c *session) (err error) {
		if _, err := scanText(c.row(`SELECT name FROM models WHERE name = $1 AND last_version > 0`, name)); err != nil {
			return orIfAbsent(err, noModel(name))
		}
		page, err = collect(c, scanChange, `SELECT number, action, alias, version, previous, share, role, made_at
			FROM history WHERE name = $1 AND number <= $2 ORDER BY number DESC LIMIT $3`, name, first, size+1)
		return err
	})
	page, nextToken = cutPage(page, size, func(change Change) string { return strconv.FormatInt(change.Number, 10) })
	return page, nextToken, err
}

func scanChange(row scanner) (c Change, err error) {
	var madeAt int64
	err = row.Scan(&c.Number, &c.Action, &c.Alias, &c.Version, &c.Previous, &c.Share, &c.Role, &madeAt)
	c.Time = time.UnixMilli(madeAt)
	return c, err
}
