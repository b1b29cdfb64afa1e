package svmtree

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/train"
	"github.com/svmtree/svmtree/internal/tune"
)

func plain(t *table.Table) Table {
	return Table{Names: t.Names(), Width: len(t.Columns), Numbers: t.Values}
}

func trainSet(tb testing.TB, set data.Set, o TrainOptions) *Model {
	tb.Helper()
	rows := set.Train()
	m, err := Train(tb.Context(), plain(rows), rows.Labels, o)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func textbook(set data.Set, structure string) TrainOptions {
	return TrainOptions{Cost: set.Cost, Gamma: set.Gamma, Structure: structure}
}

func TestARowAloneIsAnsweredAsInABatch(t *testing.T) {
	test := data.Vehicle.Test()
	test.Values[0] = 1e4 // far out of range
	for _, o := range []TrainOptions{{}, textbook(data.Vehicle, ""), textbook(data.Vehicle, "one-vs-one"), {Kernel: "linear", Cost: 1}} {
		trained := trainSet(t, data.Vehicle, o)
		batch, err := trained.Classify(t.Context(), plain(test), ClassifyOptions{Cores: 2})
		var file bytes.Buffer
		if err = errors.Join(err, trained.Save(&file)); err != nil || batch.Len() != test.Rows {
			t.Fatal(batch.Len(), err)
		}
		loaded, err := Load(&file)
		if err != nil {
			t.Fatal(err)
		}
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				right := 0
				for i := range test.Rows {
					alone, err := loaded.ClassifyRow(test.Row(i))
					if err != nil || !reflect.DeepEqual(alone, batch.At(i)) {
						t.Errorf("%+v, row %d: %+v alone (%v), %+v in a batch", o, i, alone, err, batch.At(i))
					}
					if alone.Label == test.Labels[i] {
						right++
					}
				}
				if right < test.Rows*7/10 {
					t.Errorf("%+v: %d of %d right", o, right, test.Rows)
				}
			})
		}
		callers.Wait()
	}
}

func TestProbabilitiesAndThresholds(t *testing.T) {
	o, test := textbook(data.Vehicle, ""), plain(data.Vehicle.Test())
	if _, err := trainSet(t, data.Vehicle, o).Classify(t.Context(), test, ClassifyOptions{Probabilities: true}); err == nil {
		t.Error("a model that is not calibrated gave probabilities")
	}
	o.Calibrate = "on"
	m := trainSet(t, data.Vehicle, o)
	answers, err := m.Classify(t.Context(), test, ClassifyOptions{Probabilities: true, Thresholds: map[string]float64{"saab": 0.2}})
	if err != nil {
		t.Fatal(err)
	}
	for row := range answers.Len() {
		p := answers.Probabilities(row)
		if label := answers.At(row).Label; math.Abs(p[0]+p[1]+p[2]+p[3]-1) > 1e-9 || (label == "saab") != (p[2] >= 0.2) {
			t.Errorf("row %d is %s with %v", row, label, p)
		}
	}
	for _, o := range []ClassifyOptions{
		{Explain: -1}, {Explain: math.MaxInt}, {Thresholds: map[string]float64{"tram": 0.2}}, {Thresholds: map[string]float64{"van": math.NaN()}},
	} {
		if _, err := m.Classify(t.Context(), test, o); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}

func TestARowNeedsNoAllocation(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector, which runs the short tests, empties pools at random")
	}
	test := data.Satimage.Test()
	for _, o := range []TrainOptions{{}, textbook(data.Satimage, ""), textbook(data.Satimage, "one-vs-one")} {
		m := trainSet(t, data.Satimage, o)
		allocations := testing.AllocsPerRun(3, func() {
			for i := range test.Rows {
				if _, err := m.ClassifyRow(test.Row(i)); err != nil {
					t.Fatal(err)
				}
			}
		})
		if allocations > 0 {
			t.Errorf("%+v: %v allocations for %d rows", o, allocations, test.Rows)
		}
	}
}

func TestAWideModelTakesARowWithItsZeros(t *testing.T) {
	const width = 2000
	rows := &table.Table{Rows: 8, Sparse: &table.Sparse{}, Labels: slices.Repeat([]string{"first", "last"}, 4)}
	for i := range rows.Rows {
		rows.Sparse.AppendRow([]uint32{1 + uint32(i%2)*(width-1)}, []float64{1})
	}
	m, err := newModel(tune.Train(t.Context(), rows, nil, tune.Env{Budget: compute.New(1, compute.DefaultMemory)}))
	if err != nil || m.model.Schema.WideFeatures() != width {
		t.Fatalf("no wide model: %v", err)
	}
	if answer, err := m.ClassifyRow(append(make([]float64, width-1), 1)); answer.Label != "last" {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestBadInputIsAnError(t *testing.T) {
	ctx := t.Context()
	good, labels := Table{Width: 2, Numbers: []float64{0, 0, 0, 1, 5, 5, 5, 7}}, []string{"a", "a", "b", "b"}
	m, err := Train(ctx, good, labels, TrainOptions{Cost: 1, Gamma: 1, Cores: math.MaxInt})
	if err != nil {
		t.Fatal(err)
	}
	refused := func(name string, err error) {
		t.Helper()
		if _, ok := errors.AsType[*Error](err); !ok {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for name, rows := range map[string]Table{
		"empty":       {},
		"no width":    {Numbers: good.Numbers},
		"negative":    {Width: -2, Numbers: good.Numbers},
		"huge":        {Width: math.MaxInt},
		"ragged":      {Width: 3, Numbers: good.Numbers},
		"few names":   {Width: 2, Names: []string{"x"}, Numbers: good.Numbers},
		"short text":  {Width: 2, Numbers: good.Numbers, Text: []TextColumn{{Cells: []string{"x"}}}},
		"latin-1":     {Text: []TextColumn{{Cells: []string{"\xe9", "\xe9", "x", "x"}}}},
		"infinite":    {Width: 2, Numbers: append(slices.Clone(good.Numbers[1:]), math.Inf(1))},
		"other shape": {Width: 4, Numbers: good.Numbers},
	} {
		_, err := Train(ctx, rows, labels, TrainOptions{})
		refused("training on "+name, err)
		_, err = m.Classify(ctx, rows, ClassifyOptions{})
		refused("classifying "+name, err)
	}
	for name, o := range map[string]TrainOptions{
		"cores": {Cores: -1}, "memory": {MemoryBytes: -1}, "kernel": {Kernel: "round"}, "cost": {Cost: math.NaN()},
		"gamma": {Gamma: -1}, "folds": {Folds: math.MinInt}, "degree": {Kernel: "poly", Degree: math.MaxInt}, "tree": {Structure: "((a"},
		"weights": {Weights: []float64{1}}, "class": {ClassWeights: map[string]float64{"c": 2}}, "group": {Group: "absent"},
	} {
		_, err := Train(ctx, good, labels, o)
		refused(name, err)
	}
	for _, labels := range [][]string{nil, {"a", "a", "a", "a"}, {"a", "", "b", "b"}, {"a", "a", "\xff", "\xff"}} {
		_, err := Train(ctx, good, labels, TrainOptions{})
		refused("labels", err)
	}
	for _, m := range []*Model{nil, {}, m} {
		_, err := m.ClassifyRow([]float64{1})
		refused("a short row", err)
		refused("no writer", m.Save(nil))
	}
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		t.Fatal(err)
	}
	for size := range file.Len() {
		_, err := Load(io.LimitReader(bytes.NewReader(file.Bytes()), int64(size)))
		refused("a cut file", err)
	}

	if answer, err := m.ClassifyRow([]float64{5, 6}); answer.Label != "b" {
		t.Errorf("after the errors: %+v, %v", answer, err)
	}
	if _, err := LoadFile("absent.svmtree"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file: %v", err)
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := Train(cancelled, good, labels, TrainOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

// BenchmarkSatimage sets one row and a batch beside the engine's batch, on one core.
func BenchmarkSatimage(b *testing.B) {
	test := data.Satimage.Test()
	for name, o := range map[string]TrainOptions{"default": {}, "textbook": textbook(data.Satimage, "")} {
		m := trainSet(b, data.Satimage, o)
		measure := func(route string, classifyAll func() error) {
			b.Run(name+"/"+route, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := classifyAll(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*test.Rows), "ns/row")
			})
		}
		measure("engine", func() error {
			_, err := m.classifier.Classify(b.Context(), test, routing.Options{})
			return err
		})
		for route, o := range map[string]ClassifyOptions{"batch": {}, "probabilities": {Probabilities: true}, "explain": {Explain: 3}} {
			if m.Calibrated() || !o.Probabilities {
				measure(route, func() error {
					_, err := m.Classify(b.Context(), plain(test), o)
					return err
				})
			}
		}
		measure("row", func() (err error) {
			for i := 0; i < test.Rows && err == nil; i++ {
				_, err = m.ClassifyRow(test.Row(i))
			}
			return err
		})
	}
}

// BenchmarkImportance gives the share of training time that importance takes.
func BenchmarkImportance(b *testing.B) {
	for _, set := range data.Sets {
		b.Run(set.Name, func(b *testing.B) {
			m, rows := trainSet(b, set, textbook(set, "")).model, set.Train()
			x, err := m.Schema.Transform(rows)
			_, class, classErr := table.Classes(rows.Labels, table.Limits{})
			for b.Loop() {
				if err := errors.Join(err, classErr, train.RecordImportance(b.Context(), nil, m, x, class)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(100*b.Elapsed().Seconds()/float64(b.N)/m.Training.GetSeconds(), "%training")
		})
	}
}
