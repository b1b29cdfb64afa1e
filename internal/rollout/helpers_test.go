package rollout

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/registry"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// customers returns rows whose label follows their spend, with the named columns.
// Each change alters them before training.
func customers(names string, changes ...func(*table.Table)) *model.Model {
	rows := &table.Table{Rows: 30, LabelColumn: "tier"}
	for name := range strings.FieldsSeq(names) {
		rows.Columns = append(rows.Columns, table.Column{Name: name})
	}
	for i := range rows.Rows {
		for _, column := range rows.Columns {
			if value := float64(i*7%30) + 0.5; column.Name == "spend" {
				rows.Values = append(rows.Values, 3*value)
			} else {
				rows.Values = append(rows.Values, float64(i*i%11)+0.25)
			}
		}
		rows.Labels = append(rows.Labels, []string{"basic", "silver", "gold"}[i*7%30/10])
	}
	for _, change := range changes {
		change(rows)
	}
	m, err := tune.Train(context.Background(), rows, &modelv1.TrainOptions{Cost: new(100.0), Gamma: new(1.0)}, tune.Env{Budget: compute.New(1, 1<<20)})
	if err != nil {
		panic(err)
	}
	return m
}

// relabel gives the rows of one label another.
func relabel(from, to string) func(*table.Table) {
	return func(rows *table.Table) {
		for i, label := range rows.Labels {
			if label == from {
				rows.Labels[i] = to
			}
		}
	}
}

func fileOf(m *model.Model) []byte {
	file, err := m.Marshal()
	if err != nil {
		panic(err)
	}
	return file
}

var modelFile = sync.OnceValue(func() []byte { return fileOf(customers("spend visits")) })

func wantError(tb testing.TB, err error, kind problem.Kind, text string) {
	tb.Helper()
	if err == nil || problem.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		tb.Fatalf("got %v of kind %d, want %q of kind %d", err, problem.KindOf(err), text, kind)
	}
}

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

func (r *replica) add(m *model.Model, alias string, replace bool) error {
	_, err := r.Import(r.tb.Context(), &svmtreev1.ImportModelRequest{Name: "m", Alias: alias, Data: fileOf(m), Replace: replace})
	return err
}

func (r *replica) point(alias string, version int32) error {
	_, err := r.SetAlias(r.tb.Context(), &svmtreev1.SetAliasRequest{Name: "m", Alias: alias, Version: version})
	return err
}

func (r *replica) split(version int32, share float64) error {
	_, err := r.Split(r.tb.Context(), &svmtreev1.SplitAliasRequest{Name: "m", Alias: "default", Version: version, Share: share})
	return err
}

func (r *replica) rollBack() error {
	_, err := r.RollBack(r.tb.Context(), &svmtreev1.RollBackRequest{Name: "m"})
	return err
}

// start runs the replica's background work until the test ends.
func (r *replica) start() {
	ctx, stop := context.WithCancel(r.tb.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.tb.Cleanup(func() { stop(); running.Wait() })
}

// stored returns the numbers of a model's versions.
func (r *replica) stored(name string) (numbers []int32) {
	r.tb.Helper()
	list, err := r.List(r.tb.Context(), &svmtreev1.ListModelsRequest{Name: name})
	check(r.tb, err)
	for _, m := range list.GetModels() {
		numbers = append(numbers, m.GetVersion())
	}
	return numbers
}

// byPosition returns rows of two unnamed columns.
func byPosition(values ...float64) *table.Table {
	return &table.Table{Columns: make([]table.Column, 2), Rows: len(values) / 2, Values: values}
}

func (r *replica) wantLabel(ref string, row *table.Table, want string) {
	r.tb.Helper()
	l, err := r.Registry.Resolve(r.tb.Context(), ref)
	check(r.tb, err)
	result, err := l.Classifier.Classify(r.tb.Context(), row, routing.Options{})
	check(r.tb, err)
	if got := l.Model.Classes[result.Class[0]]; got != want {
		r.tb.Errorf("%s answers %s, want %s", ref, got, want)
	}
}
