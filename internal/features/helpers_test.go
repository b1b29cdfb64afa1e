package features_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

var (
	nan    = math.NaN()
	scales = []modelv1.Scale{modelv1.Scale_SCALE_MINMAX, modelv1.Scale_SCALE_STANDARD, modelv1.Scale_SCALE_NONE}
	rank   = &modelv1.TrainOptions{Scale: modelv1.Scale_SCALE_RANK}
	mean   = &modelv1.TrainOptions{Impute: modelv1.Impute_IMPUTE_MEAN}
)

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

func fit(t testing.TB, rows *table.Table, o *modelv1.TrainOptions) *features.Schema {
	t.Helper()
	s, err := features.Fit(t.Context(), rows, o, table.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// encode writes over stale cells, as routing's reused buffers hold.
func encode(t *testing.T, s *features.Schema, table *table.Table) (cells []float32, outOfRange []bool) {
	t.Helper()
	scaled, outOfRange := kernel.NewMatrix(table.Rows, s.Width()), make([]bool, table.Rows)
	for i := range scaled.Data {
		scaled.Data[i] = 99
	}
	e, err := s.Bind(table)
	if err == nil {
		err = e.Encode(0, scaled, outOfRange)
	}
	if err != nil {
		t.Fatal(err)
	}
	return scaled.Data, outOfRange
}

func checkScaled(t *testing.T, s *features.Schema, table *table.Table, want ...float32) {
	t.Helper()
	got, _ := encode(t, s, table)
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-6, 1e-6)); diff != "" {
		t.Error(diff)
	}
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

// series makes a table of one numeric column.
func series(name string, rows int, value func(i int) float64) *table.Table {
	values := make([]float64, rows)
	for i := range values {
		values[i] = value(i)
	}
	return numbers(name, values...)
}

// beside joins the columns of tables with the same number of rows.
func beside(parts ...*table.Table) *table.Table {
	whole := &table.Table{Rows: parts[0].Rows}
	for _, part := range parts {
		whole.Columns = append(whole.Columns, part.Columns...)
	}
	for i := range whole.Rows {
		for _, part := range parts {
			whole.Values = append(whole.Values, part.Row(i)...)
		}
	}
	return whole
}

// blamed returns the column that puts each row out of range, or "".
func blamed(t *testing.T, s *features.Schema, rows *table.Table) []string {
	t.Helper()
	_, outOfRange := encode(t, s, rows)
	columns := make([]string, rows.Rows)
	for _, mark := range s.Marks(rows, outOfRange) {
		columns[mark.Row] = "all"
		if mark.Column != "" {
			columns[mark.Row] = mark.Column
		}
	}
	return columns
}

func reload(t *testing.T, s *features.Schema) *features.Schema {
	t.Helper()
	loaded, err := features.SchemaFromProto(proto.CloneOf(s.Proto()))
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}
