package store

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"strings"

	"github.com/svmtree/svmtree/internal/problem"
)

// Moved counts what Move copied.
type Moved struct{ Models, Versions, Aliases, Datasets int }

// movedTables is in an order that satisfies the foreign keys.
var movedTables = []string{"chunks", "models", "versions", "aliases", "imports", "datasets", "jobs"}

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
	target, err := Open(ctx, to)
	if err != nil {
		return Moved{}, err
	}
	defer target.Close()

	snapshot, err := source.reader.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return Moved{}, source.classify(err)
	}
	defer snapshot.Rollback() //nolint:errcheck // it wrote nothing

	var moved Moved
	err = target.writeAlone(ctx, func(c *session) (err error) {
		moved, err = c.copyStore(snapshot)
		return err
	})
	if err != nil {
		return Moved{}, fmt.Errorf("move %s to %s: %w", source, target, err)
	}
	return moved, nil
}

func (c *session) copyStore(from *sql.Tx) (moved Moved, err error) {
	for _, table := range movedTables {
		if used, err := c.exists(`SELECT 1 FROM ` + table); err != nil {
			return moved, err
		} else if used {
			return moved, problem.Conflict.Errorf("the target has been used before; give a new file or an empty database")
		}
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
