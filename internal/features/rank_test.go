package features_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestRankScalingRisesWithUnitVariance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, draw := range map[string]func(i int) float64{
		"normal":     func(int) float64 { return random.NormFloat64() },
		"long tail":  func(int) float64 { return math.Exp(3 * random.NormFloat64()) },
		"timestamps": func(int) float64 { return 1.7e9 + random.Float64() },
		"mostly 0":   func(int) float64 { return max(0, random.Float64()-0.8) },
		"one wild":   func(i int) float64 { return random.Float64() + 1e100*float64(1-min(i, 1)) },
	} {
		rows := series("x", 1000, draw)
		slices.Sort(rows.Values)
		cells, _ := encode(t, fit(t, rows, rank), rows)
		var sum, squares float64
		for _, cell := range cells {
			sum, squares = sum+float64(cell), squares+float64(cell*cell)
		}
		if !slices.IsSorted(cells) || math.Abs(sum) > 50 || math.Abs(squares-1000) > 100 || cells[990]-cells[850] < 0.3 {
			t.Errorf("%s: sum %v, squares %v, top %v to %v", name, sum, squares, cells[850], cells[990])
		}
	}
}

func TestTwoValuesAreOneColumnUnderRanks(t *testing.T) {
	rows := beside(words("two", "n", "y", "y"), words("three", "a", "b", ""), numbers("flag", 7, 9, 7), numbers("present", 1, nan, 1))
	s := fit(t, rows, rank)
	checkEqual(t, s.Sources(), []int32{2, 3, 0, 1, 1, 1, 3})
	checkScaled(t, s, rows, 0, 0, 0, 1.4, 0, 0, 0 /**/, 2, 0, 2, 0, 1.4, 0, 1.4 /**/, 0, 0, 2, 0, 0, 1.4, 0)
	checkScaled(t, s, beside(words("", "?"), words("", "d"), numbers(",", 1e9, 1)), 2, 0, 1, 0, 0, 0, 0)
}

func TestGapsAreFilledAndFlagged(t *testing.T) {
	s := fit(t, beside(numbers("gappy,whole", 0, 0, 1, 1, nan, 1, 4, 4), words("c", "x", "y", "x", "y")), nil)
	rows := beside(numbers(",", nan, 0, 0, nan, 0, 0), words("", "x", "x", ""))
	checkScaled(t, s, rows, -0.5, 1, -1, 1, 0 /**/, -1, 0, -0.5, 1, 0 /**/, -1, 0, -1, 0, 0)
	checkEqual(t, blamed(t, s, rows), []string{"", "whole", "c"})

	old, err := features.SchemaFromProto(&modelv1.Schema{Features: []*modelv1.Feature{{Name: "a", Factor: 1, Max: 1}}})
	if err == nil {
		_, err = old.Transform(numbers("a", 0, nan))
	}
	checkError(t, err, problem.Invalid, `row 2, column "a": the value is missing`)
}

func TestWeightsScaleAndDropColumns(t *testing.T) {
	rows := beside(numbers("a,b,c", 1, 5, 2, 2, nan, 4, 4, 7, 3), words("d", "x", "y", "z"))
	rapid.Check(t, func(r *rapid.T) {
		s := fit(t, rows, rapid.SampledFrom([]*modelv1.TrainOptions{nil, rank}).Draw(r, "options"))
		for range 2 {
			weights := rapid.SliceOfN(rapid.SampledFrom([]float32{0, 0.5, 3}), s.Width(), s.Width()).Draw(r, "weights")
			weights[rapid.IntRange(0, len(weights)-1).Draw(r, "kept")] = 1
			cells, _ := encode(t, s, rows)
			var want []float32
			for i, cell := range cells {
				if weight := weights[i%len(weights)]; weight != 0 {
					want = append(want, weight*cell)
				}
			}
			s = reload(t, s.Weighted(weights))
			checkScaled(t, s, rows, want...)
		}
	})
}

func TestRowsEncodeAlikeAloneAndTogether(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, width := range []int{3, 19} {
		draw := func(spread float64) *table.Table {
			rows := &table.Table{Columns: make([]table.Column, width), Rows: 70}
			for range rows.Rows * width {
				rows.Values = append(rows.Values, spread*random.NormFloat64())
			}
			return rows
		}
		rows := draw(2)
		rows.Values[40] = nan
		for _, o := range []*modelv1.TrainOptions{nil, rank} {
			s := fit(t, draw(1), o)
			together, marked := encode(t, s, rows)
			for i := range rows.Rows {
				alone, mark := encode(t, s, rows.Select([]int32{int32(i)}))
				checkEqual(t, alone, together[i*width:(i+1)*width])
				checkEqual(t, mark[0], marked[i])
			}
		}
	}
}
