package store

import (
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
)

// Every later release must open the stores in testdata. They are never rewritten:
// a new schema adds a file of its own.
const newestSchema = 2

var writeFixture = flag.String("write-fixture", "", "write a gzipped fixture of the present schema to this file")

func fixtureRows() *table.Table {
	return &table.Table{
		Columns: []table.Column{{Name: "x"}, {Name: "y"}}, Rows: 3,
		Values: []float64{0, 0.5, 4, 0.25, 2, 3}, Labels: []string{"a", "b", "c"}, LabelColumn: "kind",
	}
}

func fixtureJob(dataset, requestID string) NewJob {
	n := jobOn(dataset)
	n.RequestID = requestID
	return n
}

func TestWriteFixture(t *testing.T) {
	if *writeFixture == "" {
		t.Skip("-write-fixture is not set")
	}
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "s.db")
	s, err := Open(ctx, path)
	check(t, err)
	first := open(t, fixture(t))
	file, err := first.ReadFile(ctx, find(t, first, "m"))
	check(t, err)

	j, rows := jobsOf(t, s), upload(t, s, UploadOptions{Keep: true}, fixtureRows())
	_, err = claim(t, j, addJob(t, j, fixtureJob(rows, "ended"))).Finish(ctx, &NewVersion{Name: "m", File: file}, succeeded)
	check(t, err)
	claim(t, j, addJob(t, j, fixtureJob(rows, "running")))
	execute(t, s, `UPDATE jobs SET lease_ends_at = 1 WHERE ended_at IS NULL`)
	_, err = s.ImportOnce(ctx, Checksum([]byte("imported")), NewVersion{Name: "m", Alias: "canary", File: file})
	check(t, err)
	addVersion(t, s, "m", "dropped")
	check(t, changeAlias(t, s, "dropped", Change{Action: RemoveAlias}))
	check(t, s.DeleteVersion(ctx, "m", 3))
	check(t, changeAlias(t, s, DefaultAlias, Change{Action: SplitAlias, Version: 2, Share: 0.1}))
	addVersion(t, s, "gone", "")
	check(t, s.DeleteModel(ctx, "gone"))
	check(t, s.Close())

	content, err := os.ReadFile(path)
	check(t, err)
	out, err := os.Create(*writeFixture)
	check(t, err)
	zipped := gzip.NewWriter(out)
	_, err = zipped.Write(content)
	check(t, errors.Join(err, zipped.Close(), out.Close()))
}

func fixture(t *testing.T) string { return fixtureOf(t, 1) }

// fixtureOf returns the path of a copy of a schema's fixture.
func fixtureOf(t *testing.T, schema int) string {
	t.Helper()
	file, err := os.Open(fmt.Sprintf("testdata/schema%d.db.gz", schema))
	check(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	check(t, err)
	content, err := io.ReadAll(unzipped)
	check(t, err)
	path := filepath.Join(t.TempDir(), "fixture.db")
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

func wantFixtureContent(t *testing.T, s *Store) {
	t.Helper()
	ctx := t.Context()
	for ref, number := range map[string]int32{"m": 1, "m@canary": 2} {
		v := find(t, s, ref)
		file, err := s.ReadFile(ctx, v)
		check(t, err)
		m, err := model.Unmarshal(file)
		check(t, err)
		answers, err := routing.New(m).Classify(ctx, fixtureRows(), routing.Options{})
		if err != nil || v.Number != number || !slices.Equal(answers.Class, []int32{0, 1, 2}) {
			t.Errorf("%s is version %d and answers %v, %v", ref, v.Number, answers, err)
		}
	}
	if m, gone := addVersion(t, s, "m", ""), addVersion(t, s, "gone", ""); m != 4 || gone != 2 {
		t.Errorf("the next versions are %d and %d, want 4 and 2", m, gone)
	}
	wantRows(t, s, "imports", 1)
	wantDataset(t, s, datasetIDs(t, s)[0], fixtureRows())

	j, again := jobsOf(t, s), upload(t, s, UploadOptions{}, fixtureRows())
	if job, err := j.Add(ctx, fixtureJob(again, "ended")); err != nil || job.State != Succeeded {
		t.Errorf("a retry of the ended job gave %v, %v", job, err)
	}
	if requeue(t, j) != 1 {
		t.Error("the running job was not queued again")
	}
	check(t, claim(t, j, addJob(t, j, fixtureJob(again, "running"))).Renew(ctx, nil))
	wantRows(t, s, "jobs", 2)
}

func TestFixturesOpen(t *testing.T) {
	for schema := 1; schema <= newestSchema; schema++ {
		wantFixtureContent(t, open(t, fixtureOf(t, schema)))
	}
}

func rolloutsMoveInWhole(t *testing.T, location string) {
	_, err := Move(t.Context(), fixtureOf(t, 2), location)
	check(t, err)
	s := open(t, location)
	if splits := catalogOf(t, s).Splits; len(splits) != 1 || splits[0].Candidate.Number != 2 || splits[0].Share != 0.1 {
		t.Errorf("the splits are %v", splits)
	}
	if history, _, err := s.History(t.Context(), "m", Page{}); len(history) != 6 || history[0].Action != SplitAlias {
		t.Errorf("the history is %v (%v)", history, err)
	}
	wantFixtureContent(t, s)
}

func waitingJobsOfSchema1KeepTheirOrder(t *testing.T, location string) {
	b, err := connect(location)
	check(t, err)
	files, err := fs.Sub(migrations, "migrations")
	check(t, err)
	schema, err := goose.NewProvider(b.dialect, b.writer, files, goose.WithTableName("svmtree_migration"))
	check(t, err)
	check(t, b.migrate(t.Context(), func() error {
		_, err := schema.UpTo(t.Context(), 1)
		return err
	}))
	old := &Store{backend: b}
	execute(t, old, `INSERT INTO models VALUES ('m', 7)`)
	execute(t, old, `INSERT INTO jobs (id, model, created_at, state, data_digest, train_dataset, test_dataset, discard_train, discard_test) VALUES
		('a', 'm', 20, 1, '', '', '', 0, 0), ('b', 'm', 10, 1, '', '', '', 0, 0), ('c', 'new', 30, 1, '', '', '', 0, 0)`)
	check(t, old.Close())

	s := open(t, location)
	version := addVersion(t, s, "m", "")
	alias, err := s.AliasState(t.Context(), "m", DefaultAlias)
	check(t, err)
	numbers := func(id string) int { return count(t, s, `SELECT request_number FROM jobs WHERE id = '`+id+`'`) }
	if got := []int{numbers("b"), numbers("a"), int(alias.ChangedBy), numbers("c"), int(version)}; !slices.Equal(got, []int{1, 2, 3, 1, 8}) {
		t.Errorf("the requests and the next version are numbered %v", got)
	}
}

func fixtureMovesInWhole(t *testing.T, location string) {
	source, back := fixture(t), filepath.Join(t.TempDir(), "back.db")
	for _, step := range [][2]string{{source, location}, {location, back}} {
		moved, err := Move(t.Context(), step[0], step[1])
		if want := (Moved{Models: 1, Versions: 2, Aliases: 2, Datasets: 1}); moved != want {
			t.Fatalf("moved %+v (%v), want %+v", moved, err, want)
		}
	}
	_, err := Move(t.Context(), source, location)
	wantProblem(t, err, problem.Conflict, "used before")
	_, err = Move(t.Context(), source+".typo", location)
	wantProblem(t, err, problem.NotFound, "no store to move")
	for _, each := range []string{source, location, back} {
		wantFixtureContent(t, open(t, each))
	}
}
