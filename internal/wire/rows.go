package wire

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func fromRows(t *table.Table, rows []*svmtreev1.Row, names []string) (err error) {
	t.Rows = len(rows)
	var sparse, mixed bool
	for i, row := range rows {
		if min(len(row.GetFeatures()), 1)+min(len(row.GetValues()), 1)+min(len(row.GetSparse()), 1) > 1 {
			return problem.Invalid.Errorf("%v: set only one of features, values and sparse", problem.Row(i))
		}
		sparse = sparse || len(row.GetSparse()) > 0
		mixed = mixed || len(row.GetValues()) > 0
		takeLabelAndWeight(t, i, row)
	}
	if sparse {
		return fromSparseRows(t, rows)
	}
	width := denseWidth(rows[0])
	for i, row := range rows {
		if denseWidth(row) == 0 {
			return problem.Invalid.Errorf("%v has no features", problem.Row(i))
		}
		if denseWidth(row) != width {
			return problem.Invalid.Errorf("%v has %d features, but %v has %d", problem.Row(i), denseWidth(row), problem.Row(0), width)
		}
	}
	if t.Columns, err = newColumns(width, names, mixed); err != nil {
		return err
	}
	switch {
	case mixed:
		return fromMixedRows(t, rows)
	case len(rows) == 1:
		t.Values = slices.Clip(rows[0].GetFeatures())
	default:
		t.Values = make([]float64, 0, len(rows)*width)
		for _, row := range rows {
			t.Values = append(t.Values, row.GetFeatures()...)
		}
	}
	return nil
}

func denseWidth(row *svmtreev1.Row) int { return len(row.GetFeatures()) + len(row.GetValues()) }

func takeLabelAndWeight(t *table.Table, i int, row *svmtreev1.Row) {
	if row.GetLabel() != "" {
		if t.Labels == nil {
			t.Labels = make([]string, t.Rows)
		}
		t.Labels[i] = row.GetLabel()
	}
	if row != nil && row.Weight != nil {
		if t.Weights == nil {
			t.Weights = slices.Repeat([]float64{1}, t.Rows)
		}
		t.Weights[i] = row.GetWeight()
	}
}

func fromSparseRows(t *table.Table, rows []*svmtreev1.Row) error {
	s := &table.Sparse{}
	for i, row := range rows {
		if denseWidth(row) > 0 {
			return problem.Invalid.Errorf("%v: sparse and dense rows cannot be mixed", problem.Row(i))
		}
		for _, index := range slices.Sorted(maps.Keys(row.GetSparse())) {
			s.Indices, s.Values = append(s.Indices, index), append(s.Values, row.GetSparse()[index])
		}
		s.EndRow()
	}
	t.Sparse = s
	return nil
}

// fromMixedRows reads rows that may hold text, true/false and nulls.
func fromMixedRows(t *table.Table, rows []*svmtreev1.Row) error {
	t.Values = make([]float64, t.Rows*len(t.Columns))
	for j := range t.Columns {
		column := &t.Columns[j]
		var categories table.Dictionary
		var numeric bool
		for i, row := range rows {
			number, text, fault := readCell(row, j)
			numeric = numeric || !math.IsNaN(number)
			if text != "" {
				number, column.Text = float64(categories.Add(text)), true
			}
			if numeric && column.Text {
				fault = "the column mixes numbers and text"
			}
			if fault != "" {
				return problem.Invalid.Errorf("%v, %v: %s", problem.Row(i), table.DescribeColumn(j, column.Name), fault)
			}
			t.Row(i)[j] = number
		}
		column.Categories = categories.Words
	}
	return nil
}

// readCell returns NaN with a text, and NaN alone for a missing value.
func readCell(row *svmtreev1.Row, j int) (number float64, text, fault string) {
	if len(row.GetFeatures()) > 0 {
		return row.GetFeatures()[j], "", ""
	}
	switch kind := row.GetValues()[j].GetKind().(type) {
	case *structpb.Value_NumberValue:
		return kind.NumberValue, "", ""
	case *structpb.Value_StringValue:
		text = strings.TrimSpace(kind.StringValue)
	case *structpb.Value_BoolValue:
		text = strconv.FormatBool(kind.BoolValue)
	case *structpb.Value_ListValue, *structpb.Value_StructValue:
		fault = "a value must be a number, text, true, false or null"
	}
	return math.NaN(), text, fault
}
