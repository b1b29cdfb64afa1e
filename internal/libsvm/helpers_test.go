package libsvm_test

import (
	"bytes"
	"compress/gzip"
	"runtime"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gzipped(file []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write(file))
	must(0, w.Close())
	return out.Bytes()
}

func wantError(t *testing.T, err error, kind problem.Kind, text string) {
	t.Helper()
	if problem.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v (kind %d), want %q (kind %d)", err, problem.KindOf(err), text, kind)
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
