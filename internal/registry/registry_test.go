package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/testenv"
)

func TestMissLooksInTheStore(t *testing.T) {
	s := newStore(t)
	writer, reader := newReplica(t, s, Config{Lazy: true}), newReplica(t, s, Config{})
	reader.wantProblem("m", problem.NotFound)
	writer.addVersion("m")
	reader.wantVersion("m", 1)
	writer.addVersion("m")
	reader.wantVersion("m@2", 2)
	writer.wantLoaded()
}

func TestReplicaFollowsWithoutFailingACall(t *testing.T) {
	s := newStore(t)
	writer, reader := newReplica(t, s, Config{}), newReplica(t, s, Config{})
	writer.addVersion("m")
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
		writer.addVersion("m")
		if old%2 == 0 {
			reader.wantProblem("other", problem.NotFound) // so it learns of a version that is about to go
		}
		check(t, s.DeleteVersion(ctx, "m", old))
	}
	writer.addVersion("unasked")
	testenv.Eventually(t, func() error { return reader.differs("m@21", "unasked@1") })
	stop()
	check(t, background.Wait())
}

func TestVersionsOnDemandStayWithinTheBudget(t *testing.T) {
	r := newReplica(t, newStore(t), Config{})
	for range 5 {
		r.addVersion("m")
	}
	r.wantLoaded("m@5")
	r.config.MemoryBytes = 3 * r.Stats().Bytes
	for _, number := range []int32{1, 2, 1, 3} {
		r.wantVersion(fmt.Sprint("m@", number), number)
	}
	r.wantLoaded("m@1", "m@3", "m@5")

	check(t, r.peek("m@2"))
	r.wantLoaded("m@1", "m@3", "m@5")

	r.config.MemoryBytes = 1
	r.wantVersion("m@4", 4)
	r.wantLoaded("m@4")

	r.config.MemoryBytes = DefaultMemoryBytes
	r.start = r.start.Add(-2 * idleLimit)
	r.addVersion("m")
	r.wantLoaded("m@6")
}

func TestAliasedVersionsStayWithinTheBudget(t *testing.T) {
	s := newStore(t)
	writer := newReplica(t, s, Config{})
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		writer.addVersion(name)
	}
	r := newReplica(t, s, Config{MemoryBytes: writer.Stats().Bytes / 2})
	check(t, r.Refresh(t.Context()))
	<-r.Complete()
	if loaded := r.Stats().Loaded; loaded != 2 {
		t.Errorf("%d versions were loaded at the start", loaded)
	}
	for _, name := range []string{"a", "b", "c", "d", "e", "a", "e"} {
		r.wantVersion(name, 1)
	}
	r.wantLoaded("a@1", "e@1")
	r.addVersion("a") // a busy alias moves although the budget is full
	r.wantLoaded("a@2", "e@1")
	if missing := r.missing(); len(missing) > 0 {
		t.Errorf("%v would be loaded, only to be unloaded", missing)
	}
}

func TestCallersShareOneLoad(t *testing.T) {
	r := newReplica(t, newStore(t), Config{Lazy: true})
	r.addVersion("m")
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
	running.addVersion("m")
	running.addVersion("other")
	_, err := s.AddVersion(ctx, store.NewVersion{Name: "m", File: modelFile()[:50]})
	check(t, err)

	check(t, running.Refresh(ctx))
	running.wantVersion("m", 1)
	running.wantProblem("m@2", problem.Corrupt)
	if failed := running.Stats().Failed; failed != 1 {
		t.Errorf("%d versions count as failed", failed)
	}

	started := newReplica(t, s, Config{})
	check(t, started.Refresh(ctx))
	started.wantLoaded("other@1")
	started.wantProblem("m", problem.Corrupt)
	select {
	case <-started.Complete():
		t.Error("a replica with a broken alias is complete")
	default:
	}
	started.addVersion("m")
	<-started.Complete()
}

func TestOutageKeepsServing(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves PostgreSQL out")
	}
	postgres := testenv.StartPostgres(t)
	r := newReplica(t, openStore(t, postgres.NewDatabase(t)), Config{})
	r.addVersion("m")
	r.addVersion("m")

	postgres.Stop()
	r.wantProblem("m@1", problem.Unavailable)
	r.wantVersion("m", 2)
	check(t, r.peek("m"))
	postgres.Start()
	r.wantVersion("m@1", 1)
}

func TestRouteNeitherLocksNorAllocates(t *testing.T) {
	r, ctx := newReplica(t, newStore(t), Config{}), t.Context()
	r.addVersion("m")
	r.addVersion("m")
	alias, err := r.store.AliasState(ctx, "m", store.DefaultAlias)
	check(t, errors.Join(err, r.store.ChangeAlias(ctx, alias, store.Change{Action: store.SplitAlias, Version: 1, Share: 0.5})))
	r.Changed(ctx, "m")
	r.mu.Lock() // which a call must not need
	defer r.mu.Unlock()
	for _, ref := range []string{"m", "m@1", "m@default"} {
		if allocations := testing.AllocsPerRun(100, func() { _, _, _ = r.Route(ctx, ref) }); allocations > 0 {
			t.Errorf("resolving %s allocates %v times", ref, allocations)
		}
	}
}

func BenchmarkResolve(b *testing.B) {
	r, ctx := newReplica(b, newStore(b), Config{}), b.Context()
	for i := range 50 {
		r.addVersion(fmt.Sprint("model", i))
	}
	for b.Loop() {
		if _, err := r.Resolve(ctx, "model7"); err != nil {
			b.Fatal(err)
		}
	}
}
