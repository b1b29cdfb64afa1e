package rollout

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/table"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func reorderedColumnsKeepTheOldOrder(t *testing.T, r *replica) {
	swapped := customers("visits spend")
	check(t, r.add(customers("spend visits"), "", false))
	check(t, r.add(swapped, "", false))
	check(t, r.add(swapped, "canary", false))
	check(t, r.point("default", 3))
	byName := &table.Table{Columns: []table.Column{{Name: "visits"}, {Name: "spend"}}, Rows: 1, Values: []float64{5, 80}}
	for _, ref := range []string{"m@1", "m@2", "m@3"} {
		r.wantLabel(ref, byPosition(80, 5), "gold")
		r.wantLabel(ref, byName, "gold")
	}

	// A version that an earlier release stored in its own order.
	_, err := r.Store.AddVersion(t.Context(), store.NewVersion{Name: "m", Alias: "old", File: fileOf(swapped)})
	check(t, err)
	wantError(t, r.point("default", 4), problem.Conflict, "in the order")
}

func changedVersionIsStoredWithoutTheAlias(t *testing.T, r *replica) {
	wider := customers("spend visits age")
	r.importModel("m", "")
	err := r.add(wider, "", false)
	wantError(t, err, problem.Conflict, `m@2 is stored, but m@default stays at version 1, whose callers it could break: it adds the columns "age"`)
	if option := problem.PartsOf(err).Named().Option; option != "replace" {
		t.Errorf("the remedy is %q", option)
	}
	r.wantVersion("m@2", 2)
	wantError(t, r.point("default", 2), problem.Conflict, `adds the columns "age"`)
	wantError(t, r.split(2, 0.5), problem.Conflict, `adds the columns "age"`)
	check(t, r.point("next", 2)) // a new alias has no callers
	r.wantVersion("m", 1)

	check(t, r.add(wider, "", true))
	r.wantVersion("m", 3)
	check(t, r.rollBack())
	r.wantVersion("m", 1)
	_, err = r.SetAlias(t.Context(), &svmtreev1.SetAliasRequest{Name: "m", Alias: "default", FromAlias: "next", Replace: true})
	check(t, err)
	r.wantVersion("m", 2)
}

func versionIsJudgedAgainIfTheAliasMovesMeanwhile(t *testing.T, r *replica) {
	twoClasses := customers("spend visits", relabel("silver", "gold"))
	check(t, r.add(twoClasses, "", false))
	overtaken := false
	verdict, err := r.Publish(t.Context(), NewModel{Name: "m", Model: twoClasses}, func(v store.NewVersion, _ Verdict) (int32, error) {
		if !overtaken {
			overtaken = true
			r.importModel("m", "")
		}
		return r.Store.AddVersion(t.Context(), v)
	})
	check(t, err)
	wantError(t, verdict.Refusal(), problem.Conflict, "m@3 is stored, but m@default stays at version 2")

	var importers errgroup.Group
	for range 6 {
		importers.Go(func() error { return r.add(customers("spend visits"), "", false) })
	}
	check(t, importers.Wait())
	r.wantVersion("m", 9)
}

func TestDamagedVersionCanBeReplaced(t *testing.T) {
	r := newReplica(t, newStore(t))
	_, err := r.Store.AddVersion(t.Context(), store.NewVersion{Name: "m", File: modelFile()[:50]})
	check(t, err)
	r.importModel("m", "")
	r.wantVersion("m", 2)
	wantError(t, r.rollBack(), problem.Conflict, "m@1 cannot be loaded")
}

func importDirFollowsTheFile(t *testing.T, r *replica) {
	dir := t.TempDir()
	start := func(m *model.Model, want int32) {
		t.Helper()
		check(t, os.WriteFile(filepath.Join(dir, "m.svmtree"), fileOf(m), 0o600))
		check(t, r.ImportDir(t.Context(), dir))
		check(t, r.Registry.Refresh(t.Context()))
		r.wantVersion("m", want)
	}
	a := customers("spend visits")
	b := customers("spend visits", func(rows *table.Table) { slices.Reverse(rows.Labels) })
	start(a, 1)
	start(b, 2)
	start(a, 3)
	r.wantLabel("m", byPosition(80, 5), "gold")
	check(t, r.rollBack())
	start(a, 2) // a restart undoes no rollback
	start(customers("spend"), 2)
	if stored := r.stored("m"); len(stored) != 4 || r.Stats().Failed != 1 {
		t.Errorf("versions %v, with %+v", stored, r.Stats())
	}
}
