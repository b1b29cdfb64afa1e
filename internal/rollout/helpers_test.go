package rollout

import (
	"context"
	"path/filepath"
	"sync"
	"testing"

	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/registry"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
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

// replica is the manager of one process.
type replica struct {
	*Manager
	tb testing.TB
}

func newReplica(tb testing.TB, s *store.Store) *replica {
	return &replica{&Manager{Store: s, Registry: registry.New(s, registry.Config{}), Log: zap.NewNop()}, tb}
}

func (r *replica) importModel(name, alias string) {
	r.tb.Helper()
	_, err := r.Import(r.tb.Context(), &svmtreev1.ImportModelRequest{Name: name, Alias: alias, Data: modelFile()})
	check(r.tb, err)
}

func (r *replica) wantVersion(ref string, want int32) {
	r.tb.Helper()
	if l, err := r.Registry.Resolve(r.tb.Context(), ref); err != nil || l.Version != want {
		r.tb.Fatalf("%s is %v (%v), want version %d", ref, l, err, want)
	}
}

func (r *replica) wantProblem(ref string, want problem.Kind) {
	r.tb.Helper()
	if _, err := r.Registry.Resolve(r.tb.Context(), ref); problem.KindOf(err) != want {
		r.tb.Fatalf("%s gave %v, want a problem of kind %d", ref, err, want)
	}
}
