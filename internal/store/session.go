package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/svmtree/svmtree/internal/problem"
)

// session runs the statements of one operation. It gives up on a database that
// stays silent, however many statements the operation has.
type session struct {
	ctx      context.Context
	backend  *backend
	db       querier
	tx       *sql.Tx // nil while only reading
	watchdog *time.Timer
}

// querier is a pool or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// read runs statements that need not see one moment of the database.
func (s *Store) read(ctx context.Context, do func(*session) error) error {
	watched, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(s.patience, cancel)
	defer watchdog.Stop()

	err := s.checkFiles()
	if err == nil {
		err = do(&session{ctx: watched, backend: &s.backend, db: s.reader, watchdog: watchdog})
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return ctx.Err()
	case watched.Err() != nil:
		err = problem.Unavailable.Errorf("the store did not answer within %v", s.patience)
	default:
		err = s.classify(err)
	}
	if errors.Is(err, errDiskFull) {
		s.logIsClean.Store(false)
	}
	s.unreachable.Store(problem.KindOf(err) == problem.Unavailable)
	return err
}

// write runs a transaction, which is durable once write has returned nil.
func (s *Store) write(ctx context.Context, do func(*session) error) error {
	return s.read(ctx, func(c *session) (err error) {
		if c.tx, err = s.writer.BeginTx(c.ctx, nil); err != nil {
			return err
		}
		defer c.tx.Rollback() //nolint:errcheck // too late after a commit, and an earlier error says more
		c.db = c.tx
		if err := do(c); err != nil {
			return err
		}
		if err := c.tx.Commit(); err != nil {
			return err
		}
		return s.checkFiles()
	})
}

// writeAlone is write under the store-wide lock.
func (s *Store) writeAlone(ctx context.Context, do func(*session) error) error {
	return s.write(ctx, func(c *session) error {
		if err := c.lock(); err != nil {
			return err
		}
		return do(c)
	})
}

// lock makes the rest of the transaction the only one that changes versions,
// aliases, the states of jobs or which datasets exist. Such changes are small
// and rare, and one lock lets each be read as if it ran alone.
func (c *session) lock() error {
	if c.backend.lockSQL == "" {
		return nil
	}
	return c.exec(c.backend.lockSQL)
}

func (c *session) prepare(query string) string {
	c.watchdog.Reset(c.backend.patience)
	return strings.ReplaceAll(query, "now_ms()", c.backend.clockSQL)
}

func (c *session) exec(query string, args ...any) error {
	_, err := c.changes(query, args...)
	return err
}

// changes runs a statement and reports whether it touched a row.
func (c *session) changes(query string, args ...any) (bool, error) {
	result, err := c.db.ExecContext(c.ctx, c.prepare(query), args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

func (c *session) row(query string, args ...any) *sql.Row {
	return c.db.QueryRowContext(c.ctx, c.prepare(query), args...)
}

func (c *session) exists(query string, args ...any) (found bool, err error) {
	err = c.row("SELECT EXISTS ("+query+")", args...).Scan(&found)
	return found, err
}

// scanner is a row or the present one of many.
type scanner interface{ Scan(into ...any) error }

// collect runs a query and scans all its rows.
func collect[T any](c *session, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	rows, err := c.db.QueryContext(c.ctx, c.prepare(query), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

func scanText(row scanner) (text string, err error) {
	err = row.Scan(&text)
	return text, err
}

var errDiskFull = errors.New("the store's disk is full")

func diskFull(err error) error {
	return problem.Limit.Errorf("%w; free some space and try again (%w)", errDiskFull, err)
}

func unavailable(err error) error {
	return problem.Unavailable.Errorf("the store is unavailable: %w", err)
}

// orIfAbsent replaces the error of a query that found no row.
func orIfAbsent(err, absent error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return absent
	}
	return err
}

// newID returns an id that sorts by the time of its making.
func newID() string { return uuid.Must(uuid.NewV7()).String() }

func isID(text string) bool { return uuid.Validate(text) == nil }

// asTime reads a column of Unix milliseconds. NULL is the zero time.
func asTime(ms sql.NullInt64) time.Time {
	if !ms.Valid {
		return time.Time{}
	}
	return time.UnixMilli(ms.Int64)
}
