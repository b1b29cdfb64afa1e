package features_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestColumnsAreMatched(t *testing.T) {
	s := fit(t, numbers("Max,max,size", -1, -1, -1, 1, 1, 1), nil)
	checkScaled(t, s, numbers(" SIZE ,extra,max,Max", 0.3, nan, 0.2, 0.1), 0.1, 0.2, 0.3)
	checkScaled(t, s, numbers("MAX,max,size", 0.1, 0.2, 0.3), 0.1, 0.2, 0.3)
	checkScaled(t, fit(t, numbers("column 1,column 3", -1, -1, 1, 1), nil), numbers("p,q", 0.1, 0.2), 0.1, 0.2)
	for want, rows := range map[string]*table.Table{
		"row 1 has 2 features, but the model needs 3": numbers(",", 1, 2),
		`missing column "size"`:                       numbers("Max,max,mass", 1, 2, 3),
		"more than one choice":                        numbers("MAX,mAX,size", 1, 2, 3),
		`row 1, column "size": the value is infinite`: numbers(",,", 1, 1, math.Inf(1)),
		"row 1, index 0: the model was trained on a":  sparse([]float64{0, 1}),
		"row 1, index 4":                              sparse([]float64{4, 1}),
	} {
		_, err := s.Transform(rows)
		checkError(t, err, problem.Invalid, want)
	}
}

func TestCategories(t *testing.T) {
	s := fit(t, words("c", "TRUE", "cafe\u0301", "4", "true"), nil)
	checkEqual(t, s.Features()[0].GetCategories(), []string{"4", "café", "true"})
	cells, outOfRange := encode(t, s, words("c", "True", " café", "tea"))
	checkEqual(t, cells, []float32{0, 0, 1, 0, 1, 0, 0, 0, 0})
	checkEqual(t, outOfRange, []bool{false, false, true})
	checkScaled(t, s, numbers("c", 4), 1, 0, 0)

	_, err := s.Transform(numbers("c", 1))
	checkError(t, err, problem.Invalid, `row 1, column "c": the model needs text`)
	_, err = s.Transform(sparse([]float64{1, 1}))
	checkError(t, err, problem.Invalid, "text features")
	_, err = fit(t, numbers("c", 1, 2), mean).Transform(words("c", "", "x"))
	checkError(t, err, problem.Invalid, `row 2, column "c": the model needs a number`)
}

func TestCategoriesAreReadAsInTraining(t *testing.T) {
	rows := words("c", "true", "false", "", "true", "false", "")
	rows.Reading = &modelv1.Reading{}
	s := fit(t, rows, nil)
	want, _ := encode(t, s, words("c", "", "", "true", "true", "false"))
	cells, outOfRange := encode(t, s, words("c", "NA", " ?", "1", "1.0", "0"))
	checkEqual(t, cells, want)
	checkEqual(t, outOfRange, make([]bool, 5))
}

func TestSparseRows(t *testing.T) {
	oneBased := fit(t, sparse([]float64{3, 4, 1, 2}, nil), nil)
	cells, outOfRange := encode(t, oneBased, sparse([]float64{1, 1}, []float64{9, 5}, []float64{0, 1}, []float64{3, 40}))
	checkEqual(t, cells, []float32{0, 0, -1, -1, 0, -1, -1, 0, -1, -1, 0, 19})
	checkEqual(t, outOfRange, []bool{false, false, true, true})
	checkScaled(t, oneBased, numbers("p,q,r", 2, 0, 2), 1, 0, 0)

	zeroBased := fit(t, sparse([]float64{0, 2}, []float64{1, 2}), nil)
	checkScaled(t, zeroBased, sparse([]float64{1, 2}), -1, 1)

	table := fit(t, numbers("a,b", 100, 0, 102, 2), nil)
	cells, outOfRange = encode(t, table, sparse([]float64{1, 102}, []float64{2, 1}))
	checkEqual(t, cells, []float32{1, -1, -101, 0})
	checkEqual(t, outOfRange, []bool{false, true})
}

func TestRemainder(t *testing.T) {
	s, err := features.IndexedSchema(1, []*modelv1.Feature{{Factor: 1}}, true)
	if err != nil {
		t.Fatal(err)
	}
	checkScaled(t, s, sparse([]float64{1, 2, 5, 3, 6, -4}), 2, 5)
	checkScaled(t, s, numbers("", 2, 1e300), 2, 0, 2e6, 0)
}

func TestEnormousValuesStayFinite(t *testing.T) {
	for _, scale := range scales {
		s := fit(t, numbers("a,tiny,constant", 1, 1e-100, 5, 2, 2e-100, 5), &modelv1.TrainOptions{Scale: scale})
		cells, outOfRange := encode(t, s, numbers(",,", 1e300, 0, 5, 1, -math.MaxFloat64, 5, 1, 1e-100, -math.MaxFloat64))
		checkEqual(t, outOfRange, []bool{true, true, false}) // a constant is not read
		for _, cell := range cells {
			if !(math.Abs(float64(cell)) <= 1e6) {
				t.Errorf("%v: a cell is %v", scale, cell)
			}
		}
	}
}

func TestOutOfRangeOnReferenceSets(t *testing.T) {
	for _, set := range data.Sets {
		train, test := set.Train(), set.Test()
		for _, scale := range scales {
			s := fit(t, train, &modelv1.TrainOptions{Scale: scale})
			if share := flaggedShare(t, s, test, 1); share > 0.001 {
				t.Errorf("%s, %v: %v of ordinary rows are flagged", set.Name, scale, share)
			}
			units := []float64{100}
			if set == data.Letter {
				units = append(units, 0.01, 0.001)
			}
			if set == data.Vehicle || set == data.Satimage {
				units = append(units, 0.01, 2.54)
			}
			for _, unit := range units {
				if share := flaggedShare(t, s, test, unit); share < 0.95 {
					t.Errorf("%s, %v: only %v of rows times %v are flagged", set.Name, scale, share, unit)
				}
			}
		}
	}
}

func TestShrunkRows(t *testing.T) {
	var values []float64
	for i := range 100 { // each feature is 0 at times, but never all at once
		values = append(values, float64(i%2*20), float64((i+1)%2*20), float64(i%5), float64(i%7))
	}
	s := fit(t, numbers("a,b,c,d", values...), mean)
	for _, rows := range []*table.Table{
		numbers(",,,", 0.2, 0, 0.03, 0.01, 10, 0, 0, 0, nan, 0, 0, 0),
		numbers("d,c,b,a,id", 0.01, 0.03, 0, 0.2, 900, 0, 0, 0, 10, 901, 0, 0, 0, nan, 902),
		sparse([]float64{1, 0.2}, []float64{1, 10}, []float64{1, nan}),
	} {
		_, outOfRange := encode(t, s, rows)
		checkEqual(t, outOfRange, []bool{true, false, false})
	}
	values[0] = -20
	_, outOfRange := encode(t, fit(t, numbers("a,b,c,d", values...), nil), numbers(",,,", 0, 0, 0, 0))
	checkEqual(t, outOfRange, []bool{false})
}

func flaggedShare(t *testing.T, s *features.Schema, rows *table.Table, unit float64) float64 {
	converted := &table.Table{Columns: rows.Columns, Rows: rows.Rows, Values: make([]float64, len(rows.Values))}
	for i, value := range rows.Values {
		converted.Values[i] = value * unit
	}
	_, outOfRange := encode(t, s, converted)
	var flagged float64
	for _, is := range outOfRange {
		if is {
			flagged++
		}
	}
	return flagged / float64(rows.Rows)
}

func TestPlainRowsAllocateNothing(t *testing.T) {
	table := numbers("a,b", 1, 2, 3, 4)
	s, scaled := fit(t, table, rank), kernel.NewMatrix(1, 2)
	allocations := testing.AllocsPerRun(10, func() {
		if e, err := s.Bind(table); err != nil || e.Encode(1, scaled, nil) != nil {
			t.Fatal("refused")
		}
	})
	checkEqual(t, allocations, 0)
	checkEqual(t, scaled.Data, []float32{2, 2})
}

func BenchmarkEncode(b *testing.B) {
	for _, set := range []data.Set{data.Shuttle, data.Satimage} {
		for name, o := range map[string]*modelv1.TrainOptions{"minmax": nil, "rank": rank} {
			s, test := fit(b, set.Train(), o), set.Test()
			for _, rows := range []int{1, 256} {
				b.Run(fmt.Sprintf("%s/%s/%d", set.Name, name, rows), func(b *testing.B) {
					scaled, outOfRange := kernel.NewMatrix(rows, s.Width()), make([]bool, rows)
					for b.Loop() {
						if e, err := s.Bind(test); err != nil || e.Encode(0, scaled, outOfRange) != nil {
							b.Fatal("refused")
						}
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows*len(test.Columns)), "ns/cell")
				})
			}
		}
	}
}
