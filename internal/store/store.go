// Package store owns everything that outlives a process: models, versions,
// aliases, datasets and job records. The same SQL runs on SQLite and on
// PostgreSQL; sqlite.go and postgres.go hold all that differs.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"

	"github.com/svmtree/svmtree/internal/problem"
)

// Store is a migrated database. It is safe for use by many goroutines and many
// processes.
type Store struct {
	backend
	unreachable atomic.Bool
	logIsClean  atomic.Bool // nothing calls for emptying the write-ahead log
}

// backend is one kind of database.
type backend struct {
	name           string // holds no password
	reader, writer *sql.DB
	dialect        goose.Dialect
	queue          riverdriver.Driver[*sql.Tx]
	close          func() error

	clockSQL string        // what now_ms() stands for in a statement
	lockSQL  string        // takes the store-wide lock; empty if every transaction has it
	patience time.Duration // a statement that takes longer counts as an outage
	sizeSQL  string        // selects the database's bytes

	// foldLog copies a write-ahead log into the database, and on request empties
	// it. A reader of an earlier moment keeps that from being done.
	foldLog func(ctx context.Context, empty bool) (done bool, err error)

	checkFiles func() error          // fails once the database is not where it was opened
	checkRoom  func(bytes int) error // before a bulk write
	// migrate readies the database, and runs upgrade while other processes keep out.
	migrate  func(ctx context.Context, upgrade func() error) error
	classify func(error) error // gives a driver's error its problem.Kind
}

// Open opens the store at location, a SQLite path or a postgres:// URL, and
// creates or upgrades its tables.
func Open(ctx context.Context, location string) (*Store, error) {
	return openAs(ctx, location, false)
}

func openAs(ctx context.Context, location string, moveTarget bool) (*Store, error) {
	b, err := connect(location)
	if err != nil {
		return nil, err
	}
	s := &Store{backend: b}
	if err = b.classify(b.migrate(ctx, func() error { return b.upgrade(ctx, moveTarget) })); err == nil {
		err = s.addChecksums(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open store %s: %w", b.name, err), b.close())
	}
	return s, nil
}

func connect(location string) (backend, error) {
	switch {
	case isPostgres(location):
		return connectPostgres(location)
	case isPath(location):
		return connectSQLite(location)
	default: // it may hold a password, so it is not repeated
		return backend{}, problem.Invalid.Errorf("the store must be the path of a SQLite file or a URL that starts with postgres://")
	}
}

// connectionString matches a URL, with or without its scheme, and libpq's
// keyword form.
var connectionString = regexp.MustCompile(`:/|:.*@|password\s*=|(^|\s)(host|dbname|service)\s*=`)

// isPath tells a file's name from a connection string.
func isPath(location string) bool {
	return location != "" && location != ":memory:" && !connectionString.MatchString(location)
}

// Close releases the database.
func (s *Store) Close() error { return s.close() }

// String names the store without its password.
func (s *Store) String() string { return s.name }

// Reachable reports whether the database answered when it was last asked.
func (s *Store) Reachable() bool { return !s.unreachable.Load() }

// Probe makes a small write, to find out whether the store can take one.
func (s *Store) Probe(ctx context.Context) error {
	return s.write(ctx, func(c *session) error { return c.exec(`UPDATE catalog SET probes = probes + 1`) })
}

// Size returns the bytes that the database takes, without its write-ahead log.
func (s *Store) Size(ctx context.Context) (bytes int64, err error) {
	err = s.read(ctx, func(c *session) error { return c.row(s.sizeSQL).Scan(&bytes) })
	return bytes, err
}

// QueuePolls reports whether River must poll this database to learn of a job.
func (s *Store) QueuePolls() bool { return s.dialect == goose.DialectSQLite3 }

// QueueDriver returns River's driver for this database.
func (s *Store) QueueDriver() riverdriver.Driver[*sql.Tx] { return s.queue }
