package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/svmtree/svmtree/internal/problem"
)

const (
	ownerOnly = 0o600

	sqlitePatience = "busy_timeout(10000)"
	// Only createSQLite may make the file.
	sqliteOptions = "mode=rw&_pragma=foreign_keys(1)&_pragma=" + sqlitePatience
	// A writer takes its lock as it begins, so it never fails to upgrade one.
	// Without fullfsync, macOS leaves a commit in the drive's cache.
	sqliteWriterOptions = sqliteOptions + "&_txlock=immediate&_pragma=synchronous(full)&_pragma=fullfsync(1)" +
		"&_pragma=secure_delete(1)&_pragma=journal_size_limit(16777216)"
	sqliteReaderOptions = sqliteOptions + "&_pragma=query_only(1)"
	// These are kept in the file. Full auto-vacuum hands the space of a deleted
	// dataset back to the disk.
	sqliteFileOptions = "PRAGMA page_size = 8192; PRAGMA auto_vacuum = FULL"

	sqliteReaders = 4
	// diskReserve is left for job records and deletions. On a disk with no room
	// at all, SQLite cannot even delete.
	diskReserve = 8 << 20
)

func connectSQLite(location string) (backend, error) {
	path, err := filepath.Abs(location)
	if err != nil {
		return backend{}, err
	}
	pool := func(options string, size int) (*sql.DB, error) {
		db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
		if err == nil {
			db.SetMaxOpenConns(size)
			db.SetMaxIdleConns(size)
		}
		return db, err
	}
	writer, err := pool(sqliteWriterOptions, 1)
	if err != nil {
		return backend{}, err
	}
	reader, err := pool(sqliteReaderOptions, sqliteReaders)
	if err != nil {
		return backend{}, errors.Join(err, writer.Close())
	}
	files := &sqliteFiles{path: path, reader: reader, writer: writer}
	return backend{
		name:       location,
		reader:     reader,
		writer:     writer,
		dialect:    goose.DialectSQLite3,
		queue:      riversqlite.New(writer),
		close:      files.close,
		clockSQL:   "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
		patience:   time.Minute, // a local disk is slow, never absent
		sizeSQL:    "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
		foldLog:    files.foldLog,
		checkFiles: files.check,
		checkRoom:  func(bytes int) error { return checkDiskRoom(path, bytes) },
		classify:   classifySQLite,
		migrate: func(ctx context.Context, upgrade func() error) error {
			if err := migrateSQLite(ctx, path, writer, upgrade); err != nil {
				return err
			}
			return files.remember()
		},
	}, nil
}

func migrateSQLite(ctx context.Context, path string, db *sql.DB, upgrade func() error) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return problem.Invalid.Errorf("it is a directory; name a file in it, such as svmtree.db")
	}
	// The lock has a file of its own because closing any descriptor of the
	// database would drop SQLite's locks on it.
	lock, err := os.OpenFile(path+"-lock", os.O_CREATE|os.O_RDWR, ownerOnly)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Name(), err)
	}
	if err := createSQLite(ctx, path, db); err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	if err := upgrade(); err != nil {
		return err
	}
	// A restored backup arrives with whatever mode the copy gave it.
	for _, suffix := range []string{"", "-wal", "-shm"} {
		err := os.Chmod(path+suffix, ownerOnly)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

// createSQLite starts the database if there is none. SQLite gives its other
// files the mode of this one.
func createSQLite(ctx context.Context, path string, db *sql.DB) error {
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		return nil
	}
	if err := os.WriteFile(path, nil, ownerOnly); err != nil {
		return err
	}
	_, err := db.ExecContext(ctx, sqliteFileOptions)
	return err
}

// checkDiskRoom refuses a write that would eat into the reserve. What is written
// is on disk twice for a while: in the log, and then in the database.
func checkDiskRoom(path string, bytes int) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(path, &disk) != nil || disk.Blocks == 0 {
		return nil //nolint:nilerr // some file systems do not tell, so the write itself must
	}
	needed := 2*uint64(bytes) + diskReserve
	if log, err := os.Stat(path + "-wal"); err == nil {
		needed += uint64(log.Size())
	}
	if free := disk.Bavail * uint64(disk.Bsize); free < needed {
		return diskFull(fmt.Errorf("%s is free and this write needs %s", humanize.IBytes(free), humanize.IBytes(needed)))
	}
	return nil
}

func classifySQLite(err error) error {
	cause, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch cause.Code() {
	case sqlite3.SQLITE_FULL:
		return diskFull(err)
	case sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE: // how a quota shows
		return problem.Limit.Errorf("%w, over quota or failing (%w)", errDiskFull, err)
	}
	const primaryCode = 0xff
	switch cause.Code() & primaryCode {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY:
		return unavailable(err)
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return problem.Corrupt.Errorf("the file is damaged or is not a store: %w", err)
	}
	return err
}
