package store

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

func addVersion(t *testing.T, s *Store, name, alias string) int32 {
	t.Helper()
	number, err := s.AddVersion(t.Context(), NewVersion{Name: name, Alias: alias, File: []byte(name + alias)})
	check(t, err)
	return number
}

func changeAlias(t *testing.T, s *Store, alias string, change Change) error {
	state, err := s.AliasState(t.Context(), "m", alias)
	if err != nil {
		return err
	}
	return s.ChangeAlias(t.Context(), state, change)
}

func catalogOf(t *testing.T, s *Store) *Catalog {
	t.Helper()
	catalog, err := s.Catalog(t.Context(), nil)
	check(t, err)
	return catalog
}

func find(t *testing.T, s *Store, text string) Version {
	t.Helper()
	ref, err := ParseRef(text)
	check(t, err)
	v, err := catalogOf(t, s).Find(ref)
	check(t, err)
	return v
}

func versionNumbersAreNeverReused(t *testing.T, location string) {
	s := open(t, location)
	got := []int32{addVersion(t, s, "m", ""), addVersion(t, s, "m", "canary")}
	first := find(t, s, "m@1")
	check(t, changeAlias(t, s, "canary", Change{Action: RemoveAlias}))
	check(t, s.DeleteVersion(t.Context(), "m", 2))
	got = append(got, addVersion(t, s, "m", ""))
	check(t, s.DeleteModel(t.Context(), "m"))
	check(t, s.CleanUp(t.Context(), time.Hour))
	wantRows(t, s, "chunks", 0)
	wantRows(t, s, "datasets", 0)
	wantProblem(t, s.DeleteModel(t.Context(), "m"), problem.NotFound, `no model "m"`)
	_, err := s.ReadFile(t.Context(), first)
	wantProblem(t, err, problem.NotFound, "no version 1")
	got = append(got, addVersion(t, open(t, location), "m", ""), addVersion(t, s, "M", ""))
	if want := []int32{1, 2, 3, 4, 1}; !slices.Equal(got, want) {
		t.Errorf("versions %v, want %v", got, want)
	}
}

func aliasesProtectTheirVersions(t *testing.T, location string) {
	s, ctx := open(t, location), t.Context()
	addVersion(t, s, "m", "")
	addVersion(t, s, "m", "canary")
	if v := find(t, s, "m"); v.Number != 1 {
		t.Errorf("a canary took over the name: %v", v)
	}
	wantProblem(t, s.DeleteVersion(ctx, "m", 2), problem.Conflict, "alias canary")
	wantProblem(t, changeAlias(t, s, "stable", Change{Action: MoveAlias, Version: 3}), problem.NotFound, "no version 3")
	wantProblem(t, changeAlias(t, s, "2", Change{Action: MoveAlias, Version: 1}), problem.Invalid, "bad alias")
	check(t, changeAlias(t, s, "canary", Change{Action: MoveAlias, Version: 1}))
	check(t, s.DeleteVersion(ctx, "m", 2))
	if got := catalogOf(t, s).AliasesOf(find(t, s, "m@canary")); !slices.Equal(got, []string{"canary", "default"}) {
		t.Errorf("version 1 has aliases %v", got)
	}
}

func concurrentWritersGetDistinctVersions(t *testing.T, location string) {
	stores := []*Store{open(t, location), open(t, location)}
	numbers := make([]int32, 12)
	var writers errgroup.Group
	for i := range numbers {
		writers.Go(func() (err error) {
			numbers[i], err = stores[i%2].AddVersion(t.Context(), NewVersion{Name: "m", File: []byte{byte(i)}})
			return err
		})
	}
	check(t, writers.Wait())
	for i, number := range numbers {
		file, err := stores[0].ReadFile(t.Context(), find(t, stores[0], fmt.Sprint("m@", number)))
		if err != nil || !bytes.Equal(file, []byte{byte(i)}) {
			t.Errorf("writer %d got version %d, which holds %v (%v)", i, number, file, err)
		}
	}
	if v := find(t, stores[1], "m"); int(v.Number) != len(numbers) {
		t.Errorf("default is %d, not the last version", v.Number)
	}
}

func checksumIsImportedOnce(t *testing.T, location string) {
	stores := []*Store{open(t, location), open(t, location)}
	var importers errgroup.Group
	var sum atomic.Int32
	for i := range 6 {
		importers.Go(func() error {
			number, err := stores[i%2].ImportOnce(t.Context(), "sum", NewVersion{Name: "m", File: []byte("file")})
			sum.Add(number)
			return err
		})
	}
	check(t, importers.Wait())
	check(t, stores[0].DeleteModel(t.Context(), "m"))
	if imported, err := stores[1].WasImported(t.Context(), "m", "sum"); sum.Load() != 1 || !imported || err != nil {
		t.Errorf("versions sum to %d; imported %v, %v", sum.Load(), imported, err)
	}
}

func catalogPagesAndExplains(t *testing.T, location string) {
	s := open(t, location)
	for _, name := range []string{"b", "a.x", "a", "B", "a"} {
		addVersion(t, s, name, "stable")
	}
	catalog := catalogOf(t, s)
	var got []string
	for token := ""; len(got) == 0 || token != ""; {
		page, next, err := catalog.Page("", Page{Size: 2, Token: token})
		check(t, err)
		for _, v := range page {
			got = append(got, v.Ref().String())
		}
		token = next
	}
	if want := "B@1 a@1 a@2 a.x@1 b@1"; strings.Join(got, " ") != want {
		t.Errorf("pages hold %v, want %s", got, want)
	}
	if page, _, err := catalog.Page("a", Page{}); len(page) != 2 {
		t.Errorf("model a lists %v, %v", page, err)
	}
	_, _, err := catalog.Page("", Page{Token: "\x00"})
	wantProblem(t, err, problem.Invalid, "page_token")
	_, err = catalog.Find(Ref{Name: "a", Alias: DefaultAlias})
	wantProblem(t, err, problem.NotFound, "use a@stable or a@2")
	_, err = catalog.Find(Ref{Name: "a", Version: 9})
	wantProblem(t, err, problem.NotFound, "newest is a@2")
	if again, err := s.Catalog(t.Context(), catalog); again != catalog {
		t.Errorf("an unchanged catalog was read again (%v)", err)
	}
}

func noValueGrowsWithItsContent(t *testing.T, location string) {
	skipBulk(t)
	s := open(t, location)
	file := bytes.Repeat([]byte("0123456789"), chunkBytes/4)
	_, err := s.AddVersion(t.Context(), NewVersion{Name: "m", File: file})
	check(t, err)
	label := strings.Repeat("x", 2*chunkBytes)
	id := upload(t, s, UploadOptions{}, &table.Table{
		Columns: []table.Column{{Name: label}}, Rows: 1, Values: []float64{1}, Labels: []string{label}, LabelColumn: label,
	})
	if largest := count(t, s, `SELECT max(length(data)) FROM chunks`); largest != chunkBytes {
		t.Errorf("the largest value has %d bytes", largest)
	}
	if got, err := s.ReadFile(t.Context(), find(t, s, "m")); !bytes.Equal(got, file) {
		t.Errorf("the file changed (%v)", err)
	}
	if got, err := s.ReadDataset(t.Context(), id); err != nil || got.Labels[0] != label {
		t.Errorf("the label changed (%v)", err)
	}
	execute(t, s, `DELETE FROM chunks WHERE seq = 2`)
	_, err = s.ReadFile(t.Context(), find(t, s, "m"))
	wantProblem(t, err, problem.Corrupt, "missing")
	_, err = s.ReadDataset(t.Context(), id)
	wantProblem(t, err, problem.Corrupt, "missing")
}

func TestParseRef(t *testing.T) {
	for text, want := range map[string]Ref{
		"m":           {Name: "m", Alias: "default"},
		"7.a-b_c@12":  {Name: "7.a-b_c", Version: 12},
		"m@stable-v2": {Name: "m", Alias: "stable-v2"},
	} {
		if got, err := ParseRef(text); got != want {
			t.Errorf("%s is %v (%v), want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "@1", "../m", "a b", "m\n", "é", strings.Repeat("m", 65)} {
		_, err := ParseRef(text)
		wantProblem(t, err, problem.Invalid, "bad model name")
	}
	for _, text := range []string{"m@", "m@0", "m@-1", "m@+1", "m@01", "m@1x", "m@1@2", "m@2147483648"} {
		_, err := ParseRef(text)
		wantProblem(t, err, problem.Invalid, "as in m@3 or m@stable")
	}
}
