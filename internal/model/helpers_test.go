package model_test

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

var trainEnv = tune.Env{Budget: compute.New(1, 16<<20)}

// must panics, so that it can wrap a call in tests, properties and fuzz seeds alike.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func testdata(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", name))) }

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if problem.KindOf(err) != problem.Invalid || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v (kind %d), want a refusal that says %q", err, problem.KindOf(err), text)
	}
}

// allocatedBy returns the bytes that f allocates, kept or not.
func allocatedBy(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// rowsOf returns a table of numbers whose columns are known by position.
func rowsOf(width int, values ...float64) *table.Table {
	return &table.Table{Columns: make([]table.Column, width), Rows: len(values) / width, Values: values}
}

func classify(tb testing.TB, m *model.Model, rows *table.Table) (labels []string, result *routing.Result) {
	result = must(routing.New(m).Classify(tb.Context(), rows, routing.Options{Trace: true}))
	for _, class := range result.Class {
		labels = append(labels, m.Classes[class])
	}
	return labels, result
}

// cornersOf returns rows at the ends of a schema's ranges, and far beyond them.
func cornersOf(schema *modelv1.Schema) *table.Table {
	t := &table.Table{Rows: 3, Values: make([]float64, 3*len(schema.GetFeatures()))}
	for j, f := range schema.GetFeatures() {
		t.Columns = append(t.Columns, table.Column{Text: len(f.GetCategories()) > 0, Categories: f.GetCategories()})
		if !t.Columns[j].Text {
			for i, value := range []float64{f.GetMin(), f.GetMax(), -1e300} {
				t.Values[i*len(schema.GetFeatures())+j] = value
			}
		}
	}
	return t
}

// exercise uses a model that was accepted in every way that a server would.
func exercise(t *testing.T, m *model.Model) {
	if again := must(model.Unmarshal(must(m.Marshal()))); again.Summary().GetMachines() != m.Summary().GetMachines() || m.MemoryBytes() <= 0 {
		t.Fatal("the model changed when saved again, or claims no memory")
	}
	for _, rule := range []routing.Rule{routing.Membership, routing.Hard, routing.Piecewise} {
		result, err := routing.New(m).Classify(t.Context(), cornersOf(m.Schema.Proto()), routing.Options{Rule: rule, TopK: 3, Trace: true})
		if err != nil {
			wantError(t, err, "the kernel overflows")
			continue
		}
		for _, membership := range result.Membership {
			if math.IsNaN(membership) || membership <= 0 || membership > 1+1e-9 {
				t.Fatalf("a membership of %g", membership)
			}
		}
	}
}
