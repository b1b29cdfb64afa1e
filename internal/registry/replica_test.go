package registry

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

var modelFile = sync.OnceValue(func() []byte {
	rows := &table.Table{Columns: make([]table.Column, 1), Rows: 2, Values: []float64{-1, 1}, Labels: []string{"low", "high"}}
	m, err := tune.Train(context.Background(), rows, &modelv1.TrainOptions{Cost: new(1.0), Gamma: new(1.0)}, tune.Env{Budget: compute.New(1, 1<<20)})
	if err != nil {
		panic(err)
	}
	file, err := m.Marshal()
	if err != nil {
		panic(err)
	}
	return file
})

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newStore(tb testing.TB) *store.Store { return openStore(tb, filepath.Join(tb.TempDir(), "s.db")) }

func openStore(tb testing.TB, location string) *store.Store {
	s, err := store.Open(tb.Context(), location)
	check(tb, err)
	tb.Cleanup(func() { check(tb, s.Close()) })
	return s
}

// replica is a registry that knows, as telemetry does, what it has loaded.
type replica struct {
	*Registry
	tb       testing.TB
	observed []string // guarded by the registry's mu
}

type unloadFunc func()

func (f unloadFunc) Unload() { f() }

func newReplica(tb testing.TB, s *store.Store, config Config) *replica {
	r := &replica{tb: tb}
	config.Observe = func(l *Loaded) Observer {
		ref := fmt.Sprint(l.Name, "@", l.Version)
		r.observed = append(r.observed, ref)
		return unloadFunc(func() {
			i := slices.Index(r.observed, ref)
			r.observed = slices.Delete(r.observed, i, i+1)
		})
	}
	r.Registry = New(s, config)
	return r
}

func (r *replica) addVersion(name string) {
	r.tb.Helper()
	_, err := r.store.AddVersion(r.tb.Context(), store.NewVersion{Name: name, File: modelFile()})
	check(r.tb, err)
	r.Changed(r.tb.Context(), name)
}

func (r *replica) peek(ref string) error {
	return r.WithVersion(r.tb.Context(), ref, func(_ *store.Catalog, v store.Version) error {
		_, err := r.Peek(r.tb.Context(), v)
		return err
	})
}

func (r *replica) differs(want ...string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := slices.Sorted(slices.Values(r.observed)); !slices.Equal(got, want) || r.Stats().Loaded != len(want) {
		return fmt.Errorf("loaded %v (%+v), want %v", got, r.Stats(), want)
	}
	return nil
}

func (r *replica) wantLoaded(want ...string) {
	r.tb.Helper()
	check(r.tb, r.differs(want...))
}

func (r *replica) wantVersion(ref string, want int32) {
	r.tb.Helper()
	if l, err := r.Resolve(r.tb.Context(), ref); err != nil || l.Version != want {
		r.tb.Fatalf("%s is %v (%v), want version %d", ref, l, err, want)
	}
}

func (r *replica) wantProblem(ref string, want problem.Kind) {
	r.tb.Helper()
	if _, err := r.Resolve(r.tb.Context(), ref); problem.KindOf(err) != want {
		r.tb.Fatalf("%s gave %v, want a problem of kind %d", ref, err, want)
	}
}
