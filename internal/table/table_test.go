package table_test

import (
	"testing"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

func join(t *testing.T, parts ...*table.Table) *table.Table {
	t.Helper()
	whole := &table.Table{}
	for _, part := range parts {
		if err := whole.Append(part); err != nil {
			t.Fatal(err)
		}
	}
	return whole
}

func TestAppendRenumbersCategories(t *testing.T) {
	whole := join(t, numbers("c", nan), words("", "y", "x"), numbers("", nan), words("c", "x"))
	checkEqual(t, whole.Values, []float64{nan, 0, 1, nan, 2})
	checkEqual(t, whole.Columns[0].Categories, []string{"y", "x", "x"})
}

func TestAppendAndSelectCarryLabelsAndWeights(t *testing.T) {
	first, second, third := sparse([]float64{1, 5}), sparse(nil), sparse([]float64{2, 6, 3, 7})
	first.Labels, second.Labels, third.Labels, second.Weights = []string{"a"}, []string{"b"}, []string{"c"}, []float64{3}
	want := sparse([]float64{2, 6, 3, 7}, nil, []float64{1, 5})
	want.Labels, want.Weights, want.Columns = []string{"c", "b", "a"}, []float64{1, 3, 1}, []table.Column{}
	checkEqual(t, join(t, first, second, third).Select([]int32{2, 1, 0}), want)
	checkEqual(t, numbers("a,b", 1, 2, 3, 4).Select([]int32{1}), numbers("a,b", 3, 4))
}

func TestAppendRefusals(t *testing.T) {
	labelled := numbers("a", 1)
	labelled.Labels = []string{"x"}
	for want, more := range map[string]*table.Table{
		"row 3 has 2 features":                    numbers(",", 1, 2),
		`is now named "b"`:                        numbers("b", 1),
		"sparse and dense":                        sparse(nil),
		`row 4, column "a": the column mixes num`: words("a", "", "x"),
		"every row has a label":                   labelled,
	} {
		whole := numbers("a", 1, 2)
		checkError(t, whole.Append(more), problem.Invalid, want)
		checkEqual(t, whole, numbers("a", 1, 2))
	}
}
