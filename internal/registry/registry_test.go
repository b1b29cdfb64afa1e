package registry

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestWriterReadsItsWrites(t *testing.T) {
	r, ctx := newReplica(t, newStore(t), Config{}), t.Context()
	r.importModel("m", "")
	r.importModel("m", "canary")
	r.wantLoaded("m@1", "m@2")
	r.wantVersion("m", 1)
	r.wantVersion("m@canary", 2)

	moved, err := r.SetAlias(ctx, &svmtreev1.SetAliasRequest{Name: "m", Alias: "default", Version: 2})
	if err != nil || !slices.Equal(moved.GetAliases(), []string{"canary", "default"}) || moved.GetSummary() == nil {
		t.Fatalf("got %v, %v", moved, err)
	}
	r.wantVersion("m@default", 2)
	r.wantLoaded("m@2")

	check(t, r.DeleteAlias(ctx, &svmtreev1.DeleteAliasRequest{Name: "m", Alias: "canary"}))
	r.wantProblem("m@canary", problem.NotFound)
	for _, unclear := range []*svmtreev1.DeleteModelRequest{{Name: "m"}, {Name: "m", Version: 1, All: true}} {
		if err := r.Delete(ctx, unclear); problem.KindOf(err) != problem.Invalid {
			t.Errorf("deleting %v gave %v", unclear, err)
		}
	}
	check(t, r.Delete(ctx, &svmtreev1.DeleteModelRequest{Name: "m", All: true}))
	r.wantProblem("m", problem.NotFound)
	r.wantLoaded()
}

func TestMissLooksInTheStore(t *testing.T) {
	s := newStore(t)
	writer, reader := newReplica(t, s, Config{Lazy: true}), newReplica(t, s, Config{})
	reader.wantProblem("m", problem.NotFound)
	writer.importModel("m", "")
	reader.wantVersion("m", 1)
	writer.importModel("m", "")
	reader.wantVersion("m@2", 2)
	writer.wantLoaded()
}

func TestReplicaFollowsWithoutFailingACall(t *testing.T) {
	s := newStore(t)
	writer, reader := newReplica(t, s, Config{}), newReplica(t, s, Config{})
	writer.importModel("m", "")
	check(t, reader.Refresh(t.Context()))
	reader.wantLoaded("m@1")

	ctx, stop := context.WithCancel(t.Context())
	var background errgroup.Group
	background.Go(func() error { reader.Run(ctx); return nil })
	background.Go(func() error {
		for newest := int32(0); ctx.Err() == nil; time.Sleep(100 * time.Microsecond) {
			l, err := reader.Resolve(t.Context(), "m")
			if err != nil || l.Version < newest {
				return fmt.Errorf("after version %d came %v: %w", newest, l, err)
			}
			newest = l.Version
		}
		return nil
	})
	for old := int32(1); old <= 20; old++ {
		writer.importModel("m", "")
		if old%2 == 0 {
			reader.wantProblem("other", problem.NotFound) // so it learns of a version that is about to go
		}
		check(t, writer.Delete(ctx, &svmtreev1.DeleteModelRequest{Name: "m", Version: old}))
	}
	writer.importModel("unasked", "")
	testenv.Eventually(t, func() error { return reader.differs("m@21", "unasked@1") })
	stop()
	check(t, background.Wait())
}

func TestVersionsOnDemandStayWithinTheBudget(t *testing.T) {
	r := newReplica(t, newStore(t), Config{})
	for range 5 {
		r.importModel("m", "")
	}
	r.wantLoaded("m@5")
	r.config.MemoryBytes = 2 * r.Stats().Bytes
	for _, number := range []int32{1, 2, 1, 3} {
		r.wantVersion(fmt.Sprint("m@", number), number)
	}
	r.wantLoaded("m@1", "m@3", "m@5")

	_, err := r.Get(t.Context(), "m@2")
	check(t, err)
	r.wantLoaded("m@1", "m@3", "m@5")

	r.config.MemoryBytes = 1
	r.wantVersion("m@4", 4)
	r.wantLoaded("m@4", "m@5")

	r.start = r.start.Add(-2 * idleLimit)
	r.importModel("m", "")
	r.wantLoaded("m@6")
}

func TestCallersShareOneLoad(t *testing.T) {
	r := newReplica(t, newStore(t), Config{Lazy: true})
	r.importModel("m", "")
	got := make([]*Loaded, 32)
	var callers errgroup.Group
	for i := range got {
		callers.Go(func() (err error) {
			got[i], err = r.Resolve(t.Context(), []string{"m", "m@1"}[i%2])
			return err
		})
	}
	check(t, callers.Wait())
	if distinct := len(slices.Compact(got)); distinct != 1 {
		t.Errorf("callers got %d copies", distinct)
	}
}

func TestMissesShareALookup(t *testing.T) {
	r := newReplica(t, newStore(t), Config{})
	gaveUp, cancel := context.WithCancel(t.Context())
	cancel()
	r.lookups.turn.Lock() // as if a query were running
	waiting := map[*lookup]bool{}
	for i := range 100 {
		if _, err := r.Resolve(gaveUp, fmt.Sprint("unknown", i)); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
		waiting[r.lookups.next] = true
	}
	r.lookups.turn.Unlock()
	r.wantProblem("unknown", problem.NotFound)
	if len(waiting) != 1 {
		t.Errorf("100 misses queued %d queries", len(waiting))
	}
}

func TestDamagedVersionHarmsNoOther(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	running := newReplica(t, s, Config{})
	running.importModel("m", "")
	running.importModel("other", "")
	_, err := s.AddVersion(ctx, store.NewVersion{Name: "m", File: modelFile()[:50]})
	check(t, err)

	check(t, running.Refresh(ctx))
	running.wantVersion("m", 1)
	running.wantProblem("m@2", problem.Corrupt)
	list, err := running.List(ctx, &svmtreev1.ListModelsRequest{Name: "m"})
	if err != nil || !strings.Contains(list.GetModels()[1].GetLoadError(), "m@2 cannot be loaded") || running.Stats().Failed != 1 {
		t.Errorf("listed %v, %v; stats %+v", list, err, running.Stats())
	}
	if _, err := running.SetAlias(ctx, &svmtreev1.SetAliasRequest{Name: "m", Alias: "stable", Version: 2}); problem.KindOf(err) != problem.Conflict {
		t.Errorf("an alias was pointed at it: %v", err)
	}

	started := newReplica(t, s, Config{})
	check(t, started.Refresh(ctx))
	started.wantLoaded("other@1")
	started.wantProblem("m", problem.Corrupt)
}

func TestOutageKeepsServing(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves PostgreSQL out")
	}
	postgres := testenv.StartPostgres(t)
	r := newReplica(t, openStore(t, postgres.NewDatabase(t)), Config{})
	r.importModel("m", "")
	r.importModel("m", "")

	postgres.Stop()
	r.wantProblem("m@1", problem.Unavailable)
	r.wantVersion("m", 2)
	if described, err := r.Get(t.Context(), "m"); described.GetSummary() == nil {
		t.Errorf("a loaded model cannot be described: %v", err)
	}
	postgres.Start()
	r.wantVersion("m@1", 1)
}

func TestImportDirTakesEachFileOnce(t *testing.T) {
	s, dir, ctx := newStore(t), t.TempDir(), t.Context()
	for name, content := range map[string][]byte{
		"a.svmtree": modelFile(), "b.SVMTREE": modelFile(), "cut.svmtree": modelFile()[:50], "bad name.svmtree": modelFile(), "notes.txt": nil,
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	var starters errgroup.Group
	for range 3 {
		starters.Go(func() error { return New(s, Config{}).ImportDir(ctx, dir) })
	}
	check(t, starters.Wait())
	r := newReplica(t, s, Config{})
	check(t, r.Refresh(ctx))
	r.wantLoaded("a@1", "b@1")
	if file, err := r.Export(ctx, "a"); !slices.Equal(file, modelFile()) {
		t.Errorf("the exported file differs (%v)", err)
	}

	check(t, r.Delete(ctx, &svmtreev1.DeleteModelRequest{Name: "a", All: true}))
	check(t, r.ImportDir(ctx, dir))
	r.wantProblem("a", problem.NotFound)
	if failed := r.Stats().Failed; failed != 2 {
		t.Errorf("%d of the 2 bad files count as failed", failed)
	}
	if err := r.ImportDir(ctx, filepath.Join(dir, "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing directory gave %v", err)
	}
}

func TestResolveDoesNotAllocate(t *testing.T) {
	r, ctx := newReplica(t, newStore(t), Config{}), t.Context()
	r.importModel("m", "")
	for _, ref := range []string{"m", "m@1", "m@default"} {
		if allocations := testing.AllocsPerRun(100, func() { _, _ = r.Resolve(ctx, ref) }); allocations > 0 {
			t.Errorf("resolving %s allocates %v times", ref, allocations)
		}
	}
}

func BenchmarkResolve(b *testing.B) {
	r, ctx := newReplica(b, newStore(b), Config{}), b.Context()
	for i := range 50 {
		r.importModel(fmt.Sprint("model", i), "")
	}
	for b.Loop() {
		if _, err := r.Resolve(ctx, "model7"); err != nil {
			b.Fatal(err)
		}
	}
}
