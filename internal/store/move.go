package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
)

// Moved counts what Move copied.
type Moved struct{ Models, Versions, Aliases, Datasets int }

// movedTables is in an order that satisfies the foreign keys.
var movedTables = []string{"chunks", "models", "versions", "aliases", "history", "imports", "datasets", "jobs"}

// A target has this table from before its first migration until the copy is
// committed, so that an interrupted move never leaves what looks like a store.
const beginMoveSQL = `CREATE TABLE IF NOT EXISTS unfinished_move (unused BIGINT)`

func refuseUnfinishedMove(ctx context.Context, db *sql.DB) error {
	if db.QueryRowContext(ctx, `SELECT count(*) FROM unfinished_move`).Scan(new(int)) == nil {
		return problem.Conflict.Errorf("move-store has not finished copying to it; if that was interrupted, run it again")
	}
	return nil
}

// Move copies one moment of the store at from into the empty store at to, all
// or nothing. Either may be SQLite or PostgreSQL. The source keeps its content.
func Move(ctx context.Context, from, to string) (Moved, error) {
	if isPath(from) {
		if _, err := os.Stat(from); err != nil {
			return Moved{}, problem.NotFound.Errorf("there is no store to move: %w", err)
		}
	}
	source, err := Open(ctx, from)
	if err != nil {
		return Moved{}, err
	}
	defer source.Close()
	target, err := openAs(ctx, to, true)
	if err != nil {
		return Moved{}, err
	}
	defer target.Close()

	moved, err := source.copyTo(ctx, target)
	if err != nil {
		return Moved{}, fmt.Errorf("move %s to %s: %w", source, target, err)
	}
	return moved, nil
}

func (s *Store) copyTo(ctx context.Context, target *Store) (moved Moved, err error) {
	if err := target.writeAlone(ctx, (*session).beginMove); err != nil {
		return moved, err
	}
	snapshot, err := s.reader.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return moved, s.classify(err)
	}
	defer snapshot.Rollback() //nolint:errcheck // it wrote nothing

	if err := s.read(ctx, func(c *session) error {
		c.db = snapshot
		return c.findDamage()
	}); err != nil {
		return moved, err
	}
	err = target.writeAlone(ctx, func(c *session) (err error) {
		moved, err = c.copyStore(snapshot)
		return err
	})
	return moved, err
}

func (c *session) beginMove() error {
	for _, table := range movedTables {
		if used, err := c.exists(`SELECT 1 FROM ` + table); err != nil {
			return err
		} else if used {
			return problem.Conflict.Errorf("the target has been used before; give a new file or an empty database")
		}
	}
	return c.exec(beginMoveSQL)
}

// findDamage reads every model and dataset, and names all that are damaged.
func (c *session) findDamage() error {
	catalog, err := c.catalog("")
	if err != nil {
		return err
	}
	datasets, err := collect(c, scanText, `SELECT id FROM datasets WHERE visible = 1`)
	if err != nil {
		return err
	}
	var damage []error
	for _, v := range catalog.Versions {
		file := make([]byte, v.Size)
		_, err := io.ReadFull(&blobReader{session: c, blob: v.blob, left: v.Size}, file)
		if err == nil {
			_, err = model.Unmarshal(file)
		} else if problem.KindOf(err) != problem.Corrupt {
			return err
		}
		if err != nil {
			damage = append(damage, problem.Corrupt.Errorf("%s is damaged, so delete it or restore a backup: %w", v.Ref(), err))
		}
	}
	for _, id := range datasets {
		if err := c.readChecked(id, nil); problem.KindOf(err) == problem.Corrupt {
			damage = append(damage, err)
		} else if err != nil {
			return err
		}
	}
	return errors.Join(damage...)
}

func (c *session) copyStore(from *sql.Tx) (moved Moved, err error) {
	if err := c.beginMove(); err != nil { // again, since the lock was let go
		return moved, err
	}
	for _, table := range movedTables {
		if err := c.copyTable(from, table); err != nil {
			return moved, fmt.Errorf("table %s: %w", table, err)
		}
	}
	// Tickets stay behind, so the first server queues unfinished jobs again.
	if err := c.exec(`UPDATE jobs SET ticket = NULL, lease_ends_at = 0 WHERE ended_at IS NULL`); err != nil {
		return moved, err
	}
	if err := c.exec(`DROP TABLE unfinished_move`); err != nil {
		return moved, err
	}
	if err := c.reviseCatalog(); err != nil {
		return moved, err
	}
	err = c.row(`SELECT (SELECT count(DISTINCT name) FROM versions), (SELECT count(*) FROM versions),
		(SELECT count(*) FROM aliases), (SELECT count(*) FROM datasets WHERE visible = 1)`).
		Scan(&moved.Models, &moved.Versions, &moved.Aliases, &moved.Datasets)
	return moved, err
}

func (c *session) copyTable(from *sql.Tx, table string) error {
	rows, err := from.QueryContext(c.ctx, `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	values, pointers, marks := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i := range columns {
		pointers[i], marks[i] = &values[i], fmt.Sprint("$", i+1)
	}
	insert := fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s)`, table, strings.Join(columns, ", "), strings.Join(marks, ", "))
	for rows.Next() {
		if err := rows.Scan(pointers...); err != nil {
			return err
		}
		if err := c.exec(insert, values...); err != nil {
			return err
		}
	}
	return rows.Err()
}
