package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
)

// sqliteFiles is the database file and its write-ahead log. SQLite goes on
// writing to one that was removed or replaced, where no later process looks.
type sqliteFiles struct {
	path           string
	reader, writer *sql.DB

	opened  map[string]fs.FileInfo // by path
	lost    atomic.Bool
	abandon sync.Once
}

// remember notes which files are open.
func (f *sqliteFiles) remember() (err error) {
	f.opened = map[string]fs.FileInfo{}
	// SQLite puts the log beside the file that a link leads to.
	var file string
	if err := f.writer.QueryRow(`SELECT file FROM pragma_database_list WHERE name = 'main'`).Scan(&file); err != nil { //nolint:noctx // it touches no disk
		return err
	}
	for _, path := range []string{f.path, file + "-wal"} {
		if f.opened[path], err = os.Stat(path); err != nil {
			return err
		}
	}
	return nil
}

// check fails for good once a file is gone or another has taken its name.
func (f *sqliteFiles) check() error {
	for path, opened := range f.opened {
		if now, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(now, opened) {
			f.lost.Store(true)
		}
	}
	if !f.lost.Load() {
		return nil
	}
	f.abandon.Do(func() {
		// The log belongs to the old file, and would ruin the one that now has its name.
		_, _ = f.writer.ExecContext(context.Background(), "PRAGMA wal_checkpoint(TRUNCATE)")
		_ = f.closePools() // which also stops River's writes
	})
	return unavailable(fmt.Errorf("%s or its log was removed or replaced while in use; put the right file there and restart the server", f.path))
}

func (f *sqliteFiles) close() error {
	_ = f.check() // for what it does with the log
	return f.closePools()
}

func (f *sqliteFiles) closePools() error { return errors.Join(f.reader.Close(), f.writer.Close()) }

func (f *sqliteFiles) foldLog(ctx context.Context, empty bool) (done bool, err error) {
	conn, err := f.writer.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	mode := "PASSIVE"
	if empty {
		// Writers wait while this does, and a backup can read for minutes.
		if _, err := conn.ExecContext(ctx, "PRAGMA busy_timeout(50)"); err != nil {
			return false, err
		}
		defer conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA "+sqlitePatience) //nolint:errcheck // it fails only with its connection
		mode = "TRUNCATE"
	}
	var blocked, pages, folded int
	err = conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint("+mode+")").Scan(&blocked, &pages, &folded)
	return err == nil && blocked == 0, err
}
