package store

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/testenv"
)

func processesMigrateTogether(t *testing.T, location string) {
	var starters errgroup.Group
	for range 4 {
		starters.Go(func() error {
			s, err := Open(t.Context(), location)
			if err != nil {
				return err
			}
			defer s.Close()
			_, err = s.AddVersion(t.Context(), NewVersion{Name: "m", File: []byte("file")})
			return err
		})
	}
	check(t, starters.Wait())
	wantRows(t, open(t, location), "versions", 4)
}

func newerSchemaIsRefused(t *testing.T, location string) {
	execute(t, open(t, location), `INSERT INTO svmtree_migration (version_id, is_applied) VALUES (999, TRUE)`)
	_, err := Open(t.Context(), location)
	wantProblem(t, err, problem.Conflict, "newer release")
}

func TestSQLiteFilesArePrivateAndKeepTheirName(t *testing.T) {
	dir, name := t.TempDir(), "a b?c=d#e%41&'模.db"
	wantPrivate := func() {
		t.Helper()
		for _, suffix := range []string{"", "-wal", "-shm", "-lock"} {
			info, err := os.Stat(filepath.Join(dir, name+suffix))
			check(t, err)
			if info.Mode() != 0o600 {
				t.Errorf("%s has mode %v", info.Name(), info.Mode())
			}
		}
	}
	t.Chdir(dir)
	s, err := Open(t.Context(), name)
	check(t, err)
	wantPrivate()
	check(t, s.Close())
	check(t, os.Chmod(name, 0o644))
	addVersion(t, open(t, name), "m", "")
	wantPrivate()
}

func TestSQLiteGivesSpaceBack(t *testing.T) {
	skipBulk(t)
	s := open(t, filepath.Join(t.TempDir(), "s.db"))
	empty := count(t, s, "PRAGMA page_count")
	check(t, s.DeleteDataset(t.Context(), upload(t, s, UploadOptions{}, bulkRows(), bulkRows(), bulkRows(), bulkRows())))
	check(t, s.CleanUp(t.Context(), time.Hour))
	if pages := count(t, s, "PRAGMA page_count"); pages != empty {
		t.Errorf("the file has %d pages, and had %d when empty", pages, empty)
	}
}

// SQLite moves the pages behind a deleted file into its place, through the log.
func TestDeletingAModelFitsInTheReserve(t *testing.T) {
	skipBulk(t)
	path := filepath.Join(t.TempDir(), "s.db")
	s := open(t, path)
	for _, name := range []string{"old", "new"} {
		_, err := s.AddVersion(t.Context(), NewVersion{Name: name, File: make([]byte, diskReserve+chunkBytes)})
		check(t, err)
	}
	execute(t, s, "PRAGMA wal_checkpoint(TRUNCATE)")
	check(t, s.DeleteModel(t.Context(), "old"))
	log, err := os.Stat(path + "-wal")
	check(t, err)
	if log.Size() > diskReserve {
		t.Errorf("deleting wrote %d bytes of log", log.Size())
	}
	if ids := datasetIDs(t, s); len(ids) > 0 {
		t.Errorf("the deleted file is listed as a dataset: %v", ids)
	}
}

func TestFullSQLiteIsALimit(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "s.db"))
	execute(t, s, "PRAGMA max_page_count = 100")
	_, err := s.AddVersion(t.Context(), NewVersion{Name: "m", File: make([]byte, 2*chunkBytes)})
	wantProblem(t, err, problem.Limit, "disk is full")
	if number := addVersion(t, s, "m", ""); number != 1 || !s.Reachable() {
		t.Errorf("the next version is %d; reachable: %v", number, s.Reachable())
	}
}

func TestBadLocationsAreNamedWithoutPasswords(t *testing.T) {
	t.Chdir(t.TempDir())
	text := bytes.Repeat([]byte("a,b,label\n"), 100)
	check(t, os.WriteFile("data.csv", text, 0o644))
	for location, want := range map[string]string{
		"":                                       "must be the path",
		":memory:":                               "must be the path",
		".":                                      "is a directory",
		"absent/s.db":                            "no such file",
		"data.csv":                               "not a store",
		"mysql://u:hunter2@127.0.0.1/db":         "must be the path",
		"postgres:/u:hunter2@127.0.0.1/db":       "must be the path",
		"host=127.0.0.1 password=hunter2":        "must be the path",
		"host=127.0.0.1 dbname=svmtree":          "must be the path",
		"u:hunter2@127.0.0.1/db":                 "must be the path",
		"postgres://u:x@hunter2@127.0.0.1/db":    "%40",
		"postgres://u:1/hunter2@127.0.0.1/db":    "%2F",
		"postgres://u:hunter2%zz@127.0.0.1/db":   "%25",
		"postgres://u:hunter2@127.0.0.1:port/db": "not valid",
	} {
		_, err := Open(t.Context(), location)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want %q", location, err, want)
		}
	}
	if after, err := os.ReadFile("data.csv"); !bytes.Equal(after, text) {
		t.Errorf("a file that is no store was changed (%v)", err)
	}
}

func TestPostgres(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves PostgreSQL out")
	}
	postgres := testenv.StartPostgres(t)

	t.Run("an outage is Unavailable and passes", func(t *testing.T) {
		location := postgres.NewDatabase(t)
		s := open(t, location)
		addVersion(t, s, "m", "")
		postgres.Stop()
		_, writeErr := s.AddVersion(t.Context(), NewVersion{Name: "m", File: []byte("file")})
		_, readErr := s.Catalog(t.Context(), nil)
		_, openErr := Open(t.Context(), location)
		reachable := s.Reachable()
		postgres.Start()
		for _, err := range []error{writeErr, readErr, openErr} {
			wantProblem(t, err, problem.Unavailable, "unavailable")
			if strings.Contains(err.Error()+s.String(), testenv.PostgresPassword) {
				t.Errorf("the password shows in %v or %s", err, s)
			}
		}
		if number := addVersion(t, s, "m", ""); number != 2 || reachable || !s.Reachable() {
			t.Errorf("version %d; reachable %v, then %v", number, reachable, s.Reachable())
		}
	})

	t.Run("a refusal is one line", func(t *testing.T) {
		// With and then without TLS, which gives two causes.
		location := strings.NewReplacer(testenv.PostgresPassword, "wrong", "sslmode=disable", "sslmode=prefer").Replace(postgres.NewDatabase(t))
		_, err := Open(t.Context(), location)
		wantProblem(t, err, problem.Unavailable, "password authentication failed")
		if strings.Contains(err.Error(), "\n") {
			t.Errorf("got %q", err)
		}
	})

	t.Run("silence is Unavailable", func(t *testing.T) {
		s := open(t, postgres.NewDatabase(t))
		s.patience = 50 * time.Millisecond
		err := s.read(t.Context(), func(c *session) error { return c.exec("SELECT pg_sleep(5)") })
		wantProblem(t, err, problem.Unavailable, "did not answer")
	})

	t.Run("a paused process loses the lock", func(t *testing.T) {
		location := postgres.NewDatabase(t)
		paused, other := open(t, location), open(t, location)
		paused.patience, other.patience = time.Minute, time.Minute
		err := paused.writeAlone(t.Context(), func(c *session) error {
			addVersion(t, other, "m", "")
			return c.exec("DELETE FROM aliases")
		})
		wantProblem(t, err, problem.Unavailable, "unavailable")
	})

	t.Run("a full disk and damage are told apart", func(t *testing.T) {
		s := open(t, postgres.NewDatabase(t))
		raise := func(condition string) error {
			return s.write(t.Context(), func(c *session) error { return c.exec("DO 'BEGIN RAISE " + condition + "; END'") })
		}
		wantProblem(t, raise("disk_full"), problem.Limit, "disk is full")
		wantProblem(t, raise("data_corrupted"), problem.Corrupt, "damaged")
	})

	t.Run("a dump restores", func(t *testing.T) {
		live, restored, dump := postgres.NewDatabase(t), postgres.NewDatabase(t), filepath.Join(t.TempDir(), "dump")
		_, err := Move(t.Context(), fixture(t), live)
		check(t, err)
		for _, cmd := range []*exec.Cmd{
			exec.Command(postgres.Program("pg_dump"), "--format", "custom", "--file", dump, live),
			exec.Command(postgres.Program("pg_restore"), "--no-owner", "--dbname", restored, dump),
		} {
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", cmd.Path, err, output)
			}
		}
		wantFixtureContent(t, open(t, restored))
	})
}
