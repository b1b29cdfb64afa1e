package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/svmtree/svmtree/internal/problem"
)

const (
	postgresConnections    = 8
	postgresConnectTimeout = 3 * time.Second
	postgresPatience       = 6 * time.Second
	// A process that is paused inside a transaction must lose its locks before
	// the others lose their patience.
	postgresSessionSQL = "SET idle_in_transaction_session_timeout = '4s'"

	// Advisory locks; the high half of each key spells "svmt".
	postgresLockSQL          = "SELECT pg_advisory_xact_lock(x'73766d7400000001'::bigint)"
	postgresMigrationLockSQL = "SELECT pg_advisory_xact_lock(x'73766d7400000002'::bigint)"
)

func isPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

func connectPostgres(location string) (backend, error) {
	config, err := parsePostgres(location)
	if err != nil {
		return backend{}, err
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, postgresConnectTimeout)
	// River takes one connection from this budget, to listen for new jobs.
	listeners, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return backend{}, err
	}
	db := stdlib.OpenDB(*conn, stdlib.OptionAfterConnect(func(ctx context.Context, c *pgx.Conn) error {
		_, err := c.Exec(ctx, postgresSessionSQL)
		return err
	}))
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	return backend{
		name:       fmt.Sprintf("postgres://%s@%s/%s", conn.User, net.JoinHostPort(conn.Host, strconv.Itoa(int(conn.Port))), conn.Database),
		reader:     db,
		writer:     db,
		dialect:    goose.DialectPostgres,
		queue:      riverdatabasesql.NewWithPgxListener(db, listeners),
		close:      func() error { listeners.Close(); return db.Close() },
		clockSQL:   "(extract(epoch FROM clock_timestamp()) * 1000)::bigint",
		lockSQL:    postgresLockSQL,
		patience:   postgresPatience,
		sizeSQL:    "SELECT pg_database_size(current_database())",
		foldLog:    func(context.Context, bool) (bool, error) { return true, nil },
		checkFiles: func() error { return nil },
		checkRoom:  func(int) error { return nil }, // its disk is out of sight
		classify:   classifyPostgres,
		migrate:    func(ctx context.Context, upgrade func() error) error { return migratePostgres(ctx, db, upgrade) },
	}, nil
}

// parsePostgres never quotes the URL. It refuses one in which a stray character
// could turn part of the password into the host or database, since errors name
// those.
func parsePostgres(location string) (*pgxpool.Config, error) {
	_, rest, _ := strings.Cut(location, "://")
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return nil, problem.Invalid.Errorf("the store's URL is ambiguous: within a user name or password, write @ as %%40, / as %%2F, ? as %%3F and # as %%23")
	}
	config, err := pgxpool.ParseConfig(location)
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, problem.Invalid.Errorf("the store's URL names a file that cannot be read: %w", unreadable)
	}
	if err != nil {
		return nil, problem.Invalid.Errorf("the store's URL is not valid: check its port and options against postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=require, and write a %% in the password as %%25")
	}
	return config, nil
}

func migratePostgres(ctx context.Context, db *sql.DB, upgrade func() error) error {
	// This transaction only holds the lock; each migration has its own.
	guard, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer guard.Rollback() //nolint:errcheck // a lost connection releases the lock too
	for _, statement := range []string{"SET LOCAL idle_in_transaction_session_timeout = 0", postgresMigrationLockSQL} {
		if _, err := guard.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return upgrade()
}

// passingStates start the SQLSTATE of an error that a later try may not meet:
// a lost connection, a standby or idle transaction, a rollback, a want of
// resources and a shutdown.
var passingStates = []string{"08", "25", "40", "53", "57"}

func classifyPostgres(err error) error {
	const diskFullState, damagedDataState, damagedIndexState = "53100", "XX001", "XX002"
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		// pgx gives each try a line, and tries twice unless sslmode says otherwise.
		lines := slices.Compact(strings.Split(err.Error(), "\n\t"))
		return unavailable(errors.New(strings.Join(lines, " ")))
	}
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch {
		case cause.Code == diskFullState:
			return diskFull(err)
		case cause.Code == damagedDataState, cause.Code == damagedIndexState:
			return problem.Corrupt.Errorf("the store is damaged: %w", err)
		case slices.Contains(passingStates, cause.Code[:2]):
			return unavailable(err)
		}
		return err
	}
	if _, network := errors.AsType[net.Error](err); network || pgconn.SafeToRetry(err) {
		return unavailable(err)
	}
	for _, lost := range []error{driver.ErrBadConn, sql.ErrConnDone, pgconn.ErrConnClosed, io.EOF, io.ErrUnexpectedEOF} {
		if errors.Is(err, lost) {
			return unavailable(err)
		}
	}
	return err
}
