package features_test

import (
	"math"
	"strconv"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestScaling(t *testing.T) {
	table := numbers("a,constant,time", 2, 7, 1.7e9, 4, 7, 1.7e9+1, 6, 7, 1.7e9+2)
	z := float32(math.Sqrt(1.5))
	checkScaled(t, fit(t, table, nil), table, -1, 0, -1, 0, 0, 0, 1, 0, 1)
	checkScaled(t, fit(t, table, nil), numbers(",,", 10, 8, 1.7e9), 3, 0, -1)
	checkScaled(t, fit(t, table, &modelv1.TrainOptions{Scale: modelv1.Scale_SCALE_STANDARD}), table, -z, 0, -z, 0, 0, 0, z, 0, z)
}

func TestUnscaledFeaturesMoveOnlyWhereTheKernelCannotTell(t *testing.T) {
	table := numbers("mixed,constant,time,debt", -2, 7, 1.7e9, -1e9, 4, 7, 1.7e9+1, -1e9-1)
	unscaled := func(k modelv1.Kernel) *features.Schema {
		return fit(t, table, &modelv1.TrainOptions{Kernel: k, Scale: modelv1.Scale_SCALE_NONE})
	}
	for _, k := range []modelv1.Kernel{modelv1.Kernel_KERNEL_RBF, modelv1.Kernel_KERNEL_LINEAR} {
		checkScaled(t, unscaled(k), table, -2, 0, 0, 0, 4, 0, 1, -1)
	}
	for _, k := range []modelv1.Kernel{modelv1.Kernel_KERNEL_POLY, modelv1.Kernel_KERNEL_SIGMOID} {
		checkScaled(t, unscaled(k), table, -2, 0, 1.7e9, -1e9, 4, 0, 1.7e9, -1e9)
	}
}

func TestImputation(t *testing.T) {
	table := numbers("a", 0, 1, nan, 3, 12)
	for impute, want := range map[modelv1.Impute]float32{modelv1.Impute_IMPUTE_MEAN: 4, modelv1.Impute_IMPUTE_MEDIAN: 2} {
		checkScaled(t, fit(t, table, &modelv1.TrainOptions{Impute: impute, Scale: modelv1.Scale_SCALE_NONE}), numbers("a", nan), want)
	}
	colours := fit(t, words("c", "red", "", "blue", "red "), mean)
	checkScaled(t, colours, words("c", ""), 0, 1)
	checkScaled(t, colours, numbers("c", nan), 0, 1)
}

func TestFitRefusals(t *testing.T) {
	for _, c := range []struct {
		table   *table.Table
		options *modelv1.TrainOptions
		want    string
	}{
		{numbers("a"), nil, "no rows"},
		{numbers(",", 1, math.Inf(-1)), mean, "row 1, column 2: the value is infinite"},
		{numbers("a", 1, 1e300), nil, `row 2, column "a": the value is too large`},
		{numbers("a", 1, 1e30), &modelv1.TrainOptions{Scale: modelv1.Scale_SCALE_NONE}, "`scale`"},
		{numbers("b", nan, nan), mean, `no column is left to train on: column "b" has no values`},
		{numbers("a,a", 1, 2), nil, "both named"},
		{numbers("a,", 1, 2), nil, "column 2 has no name"},
		{sparse([]float64{1, 1}, []float64{7, math.Inf(1)}), nil, "row 2, index 7"},
		{sparse([]float64{2, 1, 1, 1, 2, 3}), nil, "row 1: index 2 occurs twice"},
		{sparse(nil), nil, "no features"},
	} {
		_, err := features.Fit(t.Context(), c.table, c.options, table.Limits{})
		checkError(t, err, problem.Invalid, c.want)
	}
}

func TestSizeLimits(t *testing.T) {
	for _, c := range []struct {
		table  *table.Table
		limits table.Limits
		want   string
	}{
		{numbers("a,b,c", 1, 2, 3), table.Limits{Features: 2}, "3 features, over the limit of 2"},
		{words("c", "x", "y", "z"), table.Limits{Features: 2}, "after one-hot encoding"},
		{sparse([]float64{math.MaxUint32, 1}), table.Limits{}, "the index 4294967295, over the limit"},
		{numbers("a", make([]float64, 200)...), table.Limits{Bytes: 1024}, "limit of 1.0 KiB"},
	} {
		_, err := features.Fit(t.Context(), c.table, nil, c.limits)
		checkError(t, err, problem.Limit, c.want)
	}
}

func TestIdentifiers(t *testing.T) {
	for _, c := range []struct {
		name    string
		start   float64
		rows    int
		leftOut bool
	}{
		{"n", 1, 20, true}, {"n", 0, 20, true}, {"n", 5001, 100, true}, {"Customer ID", 7, 5, true}, {"PassengerId", 1, 5, true},
		{"x", 1, 6, false}, {"year", 1990, 30, false}, {"time", 1.7e9, 500, false}, {"acid", 1, 6, false},
	} {
		var values []float64
		for i := range c.rows {
			values = append(values, c.start+float64(i), float64(i%3))
		}
		rows := numbers(c.name+",other", values...)
		checkEqual(t, fit(t, rows, nil).Features()[0].GetUnused(), c.leftOut)
		rows.Columns[0].Stated = true
		checkEqual(t, fit(t, rows, nil).Width(), 2)
	}
	var names []string
	for i := range 12 {
		names = append(names, "person-"+strconv.Itoa(i))
	}
	_, err := features.Fit(t.Context(), words("name", names...), nil, table.Limits{})
	checkError(t, err, problem.Invalid, "keep it with `text`")
	checkEqual(t, fit(t, words("name", names[:4]...), nil).Width(), 4)
}

func TestShuffledIdentifiers(t *testing.T) {
	var values []float64
	for i := range 30 {
		values = append(values, float64(i*37%101), float64(i%3))
	}
	for _, name := range []string{"index", "PassengerId", "user_id"} {
		checkEqual(t, fit(t, numbers(name+",other", values...), nil).Sources(), []int32{1})
	}
	checkEqual(t, fit(t, numbers("price index,shop id", values...), nil).Width(), 2)
}

func TestStoredSchemas(t *testing.T) {
	rows := numbers("a,c", 1, 0, 5, 1)
	rows.Columns[1] = table.Column{Name: "c", Text: true, Categories: []string{"x", "y"}}
	stored := fit(t, rows, mean).Proto()
	loaded, err := features.SchemaFromProto(proto.CloneOf(stored))
	if err != nil {
		t.Fatal(err)
	}
	checkScaled(t, loaded, rows, -1, 1, 0, 1, 0, 1)
	for name, damage := range map[string]func(*modelv1.Schema){
		"no features":     func(s *modelv1.Schema) { s.Features = nil },
		"NaN factor":      func(s *modelv1.Schema) { s.Features[0].Factor = nan },
		"huge factor":     func(s *modelv1.Schema) { s.Features[0].Factor = 1e300 },
		"infinite centre": func(s *modelv1.Schema) { s.Features[0].Center = math.Inf(1) },
		"backward range":  func(s *modelv1.Schema) { s.Features[0].Min = 9 },
		"unsorted":        func(s *modelv1.Schema) { s.Features[1].Categories = []string{"y", "x"} },
		"stray fill":      func(s *modelv1.Schema) { s.Features[1].Fill = new(2.0) },
		"indexed text":    func(s *modelv1.Schema) { s.FirstIndex = new(uint32(1)) },
		"no curve":        func(s *modelv1.Schema) { s.Ranked = true },
		"few weights":     func(s *modelv1.Schema) { s.Weights = []float32{1} },
		"no weight":       func(s *modelv1.Schema) { s.Weights = []float32{0, 0, 0} },
		"repeated order":  func(s *modelv1.Schema) { s.Order = []int32{1, 1} },
		"remainder":       func(s *modelv1.Schema) { s.Remainder = true },
	} {
		damaged := proto.CloneOf(stored)
		damage(damaged)
		if _, err := features.SchemaFromProto(damaged); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
