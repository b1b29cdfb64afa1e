package wire_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// fromJSON converts a request as it would be typed for grpcurl.
func fromJSON(t *testing.T, text string) (*table.Table, error) {
	t.Helper()
	var request svmtreev1.ClassifyRequest
	if err := protojson.Unmarshal([]byte("{"+text+"}"), &request); err != nil {
		t.Fatal(err)
	}
	return wire.Table(request.GetRows(), request.GetPacked(), request.GetFeatureNames())
}

func checkTable(t *testing.T, got *table.Table, err error, want *table.Table) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

func TestRowsAndTheirPackedForm(t *testing.T) {
	for request, want := range map[string]*table.Table{
		`"rows":[{"features":[1,0.1]}]`: {Columns: make([]table.Column, 2), Rows: 1, Values: []float64{1, 0.1}},
		`"rows":[{"features":[1],"label":"x"},{"features":[2],"label":"y","weight":0}],"feature_names":["a"]`: {
			Columns: []table.Column{{Name: "a"}}, Rows: 2, Values: []float64{1, 2}, Labels: []string{"x", "y"}, Weights: []float64{1, 0},
		},
		`"rows":[{"values":[null,"red",true]},{"values":[2,"",false]}]`: {
			Columns: []table.Column{{}, {Text: true, Categories: []string{"red"}}, {Text: true, Categories: []string{"true", "false"}}},
			Rows:    2, Values: []float64{math.NaN(), 0, 0, 2, math.NaN(), 1},
		},
		`"rows":[{},{"sparse":{"7":1,"2":3}}]`: {
			Rows: 2, Sparse: &table.Sparse{RowEnds: []uint32{0, 2}, Indices: []uint32{2, 7}, Values: []float64{3, 1}},
		},
	} {
		got, err := fromJSON(t, request)
		checkTable(t, got, err, want)
		got, err = wire.Table(nil, proto.CloneOf(wire.Packed(want)), want.Names())
		checkTable(t, got, err, want)
	}
}

func TestUnalignedDoubles(t *testing.T) {
	want := &table.Table{Columns: make([]table.Column, 1), Rows: 2, Values: []float64{0.1, 1.7e9 + 1}}
	shifted := append(make([]byte, 1, 32), wire.Packed(want).GetFloat64S()...)[1:]
	got, err := wire.Table(nil, &svmtreev1.PackedRows{Width: 1, Cells: &svmtreev1.PackedRows_Float64S{Float64S: shifted}}, nil)
	checkTable(t, got, err, want)
}

func TestRefusals(t *testing.T) {
	const one = `"float32s":"AACAPw=="`
	for _, c := range [][2]string{
		{``, "no rows"},
		{`"packed":{"width":3}`, "no rows"},
		{`"rows":[{}],"packed":{}`, "not both"},
		{`"rows":[{}]`, "row 1 has no features"},
		{`"rows":[{"features":[1]},{"features":[1,2]}]`, "row 2 has 2 features, but row 1 has 1"},
		{`"rows":[{"features":[1],"values":[1]}]`, "only one of"},
		{`"rows":[{"sparse":{"1":1}},{"features":[1]}]`, "row 2: sparse and dense"},
		{`"rows":[{"sparse":{"1":1}}],"feature_names":["a"]`, "leave out feature_names"},
		{`"rows":[{"features":[1]}],"feature_names":["a","b"]`, "2 feature names"},
		{`"rows":[{"values":[1]},{"values":["x"]}]`, "row 2, column 1: the column mixes"},
		{`"rows":[{"values":[[1]]}]`, "row 1, column 1: a value must be"},
		{`"packed":{` + one + `}`, "width of 1 or more"},
		{`"packed":{"width":2147483647,` + one + `}`, "whole rows"},
		{`"packed":{"width":1,"labels":["a","b"],` + one + `}`, "2 labels for 1 rows"},
		{`"packed":{"width":1,"text_columns":[{"column":1}],` + one + `}`, "text column 1"},
		{`"packed":{"width":1,"text_columns":[{"categories":["a"]}],` + one + `}`, "row 1, column 1: the cell is not a position"},
		{`"packed":{"sparse":{"row_ends":[2,1],"indices":[1],"values":[1]}}`, "must rise"},
		{`"packed":{"sparse":{"row_ends":[1],"indices":[1]}}`, "1 indices but 0 values"},
	} {
		if _, err := fromJSON(t, c[0]); problem.KindOf(err) != problem.Invalid || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v, want %s", c[0], err, c[1])
		}
	}
}
