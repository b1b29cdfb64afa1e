package store

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// flipBit changes one bit of a blob's first chunk. Flipping it again mends it.
func flipBit(t *testing.T, s *Store, blob string, at int) {
	t.Helper()
	check(t, s.write(t.Context(), func(c *session) error {
		var data []byte
		if err := c.row(`SELECT data FROM chunks WHERE blob_id = $1 AND seq = 0`, blob).Scan(&data); err != nil {
			return err
		}
		data[at] ^= 1 << (at % 8)
		return c.exec(`UPDATE chunks SET data = $2 WHERE blob_id = $1 AND seq = 0`, blob, data)
	}))
}

func flippedBitIsFound(t *testing.T, location string) {
	s := open(t, location)
	id := upload(t, s, UploadOptions{Keep: true}, mixedRows())
	size, err := s.DatasetSize(t.Context(), id)
	check(t, err)
	for at := 0; at < int(size); at += 5 {
		flipBit(t, s, id, at)
		_, err := s.ReadDataset(t.Context(), id)
		wantProblem(t, err, problem.Corrupt, id+" is damaged")
		flipBit(t, s, id, at)
	}
	wantDataset(t, s, id, mixedRows())
}

func damageIsNotMoved(t *testing.T, location string) {
	_, err := Move(t.Context(), fixture(t), location)
	check(t, err)
	s, backup := open(t, location), filepath.Join(t.TempDir(), "backup.db")
	blobs := []string{find(t, s, "m@2").blob, datasetIDs(t, s)[0]}
	for _, blob := range blobs {
		flipBit(t, s, blob, 40)
	}
	_, err = Move(t.Context(), location, backup)
	wantProblem(t, err, problem.Corrupt, "m@2 is damaged")
	wantProblem(t, err, problem.Corrupt, blobs[1]+" is damaged")
	_, err = Open(t.Context(), backup)
	wantProblem(t, err, problem.Conflict, "has not finished")

	for _, blob := range blobs {
		flipBit(t, s, blob, 40)
	}
	_, err = Move(t.Context(), location, backup)
	check(t, err)
	wantFixtureContent(t, open(t, backup))
}

func interruptedMoveLeavesNoStore(t *testing.T, location string) {
	target, err := openAs(t.Context(), location, true)
	check(t, err)
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, err := open(t, fixture(t)).copyTo(interrupted, target); err == nil {
		t.Fatal("the move went on")
	}
	check(t, target.Close())
	_, err = Open(t.Context(), location)
	wantProblem(t, err, problem.Conflict, "run it again")

	_, err = Move(t.Context(), fixture(t), location)
	check(t, err)
	wantFixtureContent(t, open(t, location))
}

func sizeFollowsTheContent(t *testing.T, location string) {
	s, file := open(t, location), make([]byte, chunkBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(file) // PostgreSQL would compress zeros
	before, err := s.Size(t.Context())
	check(t, err)
	check(t, s.write(t.Context(), func(c *session) error { _, err := c.putChunks("blob", 0, file); return err }))
	if after, err := s.Size(t.Context()); before <= 0 || after < before+chunkBytes {
		t.Errorf("the size went from %d to %d (%v)", before, after, err)
	}
}

func TestSQLiteNoticesThatItsFileIsGone(t *testing.T) {
	for name, c := range map[string]struct {
		disturb  func(path, backup string) error
		datasets int // that the next start finds
	}{
		"removed":     {func(path, _ string) error { return os.Remove(path) }, 0},
		"replaced":    {func(path, backup string) error { return os.Rename(backup, path) }, 1},
		"log removed": {func(path, _ string) error { return os.Remove(path + "-wal") }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "s.db")
			s := open(t, path)
			upload(t, s, UploadOptions{}, mixedRows())
			_, err := Move(t.Context(), path, path+".backup")
			check(t, err)
			upload(t, s, UploadOptions{}, mixedRows())

			check(t, c.disturb(path, path+".backup"))
			wantProblem(t, s.Probe(t.Context()), problem.Unavailable, "removed or replaced")
			if _, _, err := s.ListDatasets(t.Context(), Page{}); err == nil || s.Reachable() {
				t.Error("the store still counts as reachable")
			}
			if ids := datasetIDs(t, open(t, path)); len(ids) != c.datasets {
				t.Errorf("the next start finds %d datasets, want %d", len(ids), c.datasets)
			}
		})
	}
}

func TestSQLiteRefusesAWriteThatLosesItsFileHalfway(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.db")
	err := open(t, path).write(t.Context(), func(*session) error { return os.Remove(path) })
	wantProblem(t, err, problem.Unavailable, "removed or replaced")
}

func TestSQLiteOpensThroughALink(t *testing.T) {
	path, link := fixture(t), filepath.Join(t.TempDir(), "link.db")
	check(t, os.Symlink(path, link))
	check(t, open(t, link).Probe(t.Context()))
}

func TestSQLiteFlushesTheDrivesCache(t *testing.T) {
	var full bool
	err := open(t, filepath.Join(t.TempDir(), "s.db")).writer.QueryRowContext(t.Context(), "PRAGMA fullfsync").Scan(&full)
	if !full {
		t.Errorf("fullfsync is off (%v)", err)
	}
}

// Datasets of many sizes share pages, which SQLite rearranges as they come and go.
func TestSQLiteKeepsNoTraceOfDeletedRows(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	s := open(t, filepath.Join(dir, "s.db"))
	readable := func(secret string) bool {
		// The files stay open: closing one would drop SQLite's locks on it.
		for _, name := range []string{"s.db", "s.db-wal"} {
			file, err := os.Open(filepath.Join(dir, name))
			check(t, err)
			t.Cleanup(func() { file.Close() })
			var content bytes.Buffer
			_, err = content.ReadFrom(file)
			check(t, err)
			if bytes.Contains(content.Bytes(), []byte(secret)) {
				return true
			}
		}
		return false
	}
	var secrets, ids []string
	for i := range 120 {
		secrets = append(secrets, fmt.Sprintf("person-%03d@example.com", i))
		rows := &table.Table{Columns: make([]table.Column, 1), Rows: 1, Values: []float64{1}, Labels: []string{strings.Repeat(secrets[i], 1+random.IntN(10))}}
		ids = append(ids, upload(t, s, UploadOptions{}, rows.Select(make([]int32, 1+random.IntN(1+i%5*i%5*20)))))
	}
	for turn, i := range random.Perm(len(ids)) {
		if !readable(secrets[i]) {
			t.Fatalf("%s is not to be found while it is stored", secrets[i])
		}
		if turn%2 == 0 {
			check(t, s.DeleteDataset(t.Context(), ids[i]))
		} else {
			execute(t, s, `UPDATE datasets SET expires_at = 1 WHERE id = '`+ids[i]+`'`)
			check(t, s.CleanUp(t.Context(), time.Hour))
		}
		if readable(secrets[i]) {
			t.Errorf("%s can still be read", secrets[i])
		}
	}
}
