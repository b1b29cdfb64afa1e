package table_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

var nan = math.NaN()

// numbers makes a table with the comma-separated names, each of which may be empty.
func numbers(names string, values ...float64) *table.Table {
	t := &table.Table{Values: values}
	for name := range strings.SplitSeq(names, ",") {
		t.Columns = append(t.Columns, table.Column{Name: name})
	}
	t.Rows = len(values) / len(t.Columns)
	return t
}

// words makes a table of one text column, in which "" is missing.
func words(name string, cells ...string) *table.Table {
	t := &table.Table{Columns: []table.Column{{Name: name, Text: true, Categories: cells}}, Rows: len(cells)}
	for i, cell := range cells {
		t.Values = append(t.Values, float64(i))
		if cell == "" {
			t.Values[i] = nan
		}
	}
	return t
}

// sparse makes a table from rows of index, value, index, value and so on.
func sparse(rows ...[]float64) *table.Table {
	s := &table.Sparse{}
	for _, row := range rows {
		for k := 0; k < len(row); k += 2 {
			s.Indices, s.Values = append(s.Indices, uint32(row[k])), append(s.Values, row[k+1])
		}
		s.EndRow()
	}
	return &table.Table{Rows: len(rows), Sparse: s}
}

func checkEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

func checkError(t *testing.T, err error, kind problem.Kind, want string) {
	t.Helper()
	if err == nil || problem.KindOf(err) != kind || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v of kind %d, want %q of kind %d", err, problem.KindOf(err), want, kind)
	}
}
