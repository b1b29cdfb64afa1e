package features_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestUnusedColumnsMayBeSentOrNot(t *testing.T) {
	rows := beside(series("id", 30, func(i int) float64 { return float64(i) }), series("x", 30, func(i int) float64 { return float64(i % 2) }),
		series("same", 30, func(int) float64 { return 5 }), series("empty", 30, func(int) float64 { return nan }))
	for o, want := range map[*modelv1.TrainOptions][]float32{nil: {1, 0}, rank: {2}} {
		s := fit(t, rows, o)
		for _, row := range []*table.Table{numbers(",,,", 99, 1, nan, 3), numbers("x", 1), numbers("", 1), beside(words("id", "a"), numbers("x", 1))} {
			checkScaled(t, s, row, want...)
			checkEqual(t, blamed(t, s, row), []string{""})
		}
	}
}

func TestInOrder(t *testing.T) {
	s, err := fit(t, numbers("a,b,c", 0, 0, 0, 2, 4, 8), nil).InOrder([]string{"c", "a", "b"})
	if err != nil {
		t.Fatal(err)
	}
	s = reload(t, s)
	checkEqual(t, s.Features()[0].GetName(), "c")
	for _, row := range []*table.Table{numbers(",,", 8, 0, 2), numbers("a,b,c", 0, 2, 8), sparse([]float64{1, 8, 3, 2})} {
		checkScaled(t, s, row, -1, 0, 1)
	}
	_, err = s.InOrder([]string{"c", "a"})
	checkError(t, err, problem.Invalid, "each feature once")
}

func TestRareCategoriesShareALevel(t *testing.T) {
	var cells []string
	for i := range 8000 {
		cells = append(cells, "rare-"+strconv.Itoa(i), strconv.Itoa(101+i%3))
	}
	s := fit(t, words("shop", cells...), nil)
	rows := words("shop", "101.0", "rare-7", "new")
	checkScaled(t, s, rows, 1, 0, 0, 0 /**/, 0, 0, 0, 1 /**/, 0, 0, 0, 1)
	checkEqual(t, blamed(t, s, rows), []string{"", "", ""})
}

func TestDatesHaveTheirCalendar(t *testing.T) {
	monday := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	var days []string
	for i := range 365 {
		days = append(days, monday.AddDate(0, 0, i).Format("02.01.2006"))
	}
	s := reload(t, fit(t, words("day", days...), nil))
	checkEqual(t, s.Features()[0].GetKind(), modelv1.ColumnKind_COLUMN_KIND_DATE)
	checkEqual(t, s.Features()[0].GetCategories(), []string{"(any text)"})
	for _, row := range []*table.Table{numbers("day", float64(monday.Unix())), words("day", "2024-01-01"), words("", "1 Jan 2024")} {
		checkScaled(t, s, row, -1, -1, -1)
	}
	laterSunday := words("day", "01.12.2030")
	checkScaled(t, s, laterSunday, 1.2, 1, 1)
	checkEqual(t, blamed(t, s, laterSunday), []string{""})
	checkEqual(t, blamed(t, s, numbers("day", float64(monday.UnixMilli()), 45292)), []string{"day", "day"})
	_, err := s.Transform(words("day", "soon"))
	checkError(t, err, problem.Invalid, `row 1, column "day": the model needs a date`)
}

func TestACalendarIsHeldToWhatTrainingSaw(t *testing.T) {
	var workdays []string
	for day := time.Date(2022, 6, 1, 0, 0, 0, 0, time.UTC); day.Year() < 2024; day = day.AddDate(0, 0, 1) {
		if summer := day.Month() == time.June || day.Month() == time.July; summer && day.Weekday() != time.Saturday && day.Weekday() != time.Sunday {
			workdays = append(workdays, day.Format(time.DateOnly))
		}
	}
	s := reload(t, fit(t, words("day", workdays...), nil))
	const monday, friday, june, july = -1, 1.0 / 3, -1.0 / 11, 1.0 / 11
	checkScaled(t, s, words("day", "2024-12-01", "2021-01-09"), 1.2, monday, july, -1.2, friday, june)

	// One row in many is enough to widen the range.
	many := slices.Repeat(workdays, 200)
	many[1234] = "2023-06-11"
	checkEqual(t, fit(t, words("day", many...), nil).Proto().GetFeatures()[0].GetCalendarRanges(), []int32{0, 6, 5, 6})

	// One summer says nothing of the months.
	checkEqual(t, fit(t, words("day", workdays[:40]...), nil).Proto().GetFeatures()[0].GetCalendarRanges(), []int32{0, 4})
}

func TestAmountsMayBeSentAsText(t *testing.T) {
	s := fit(t, words("price", "$1,000.50", "$2,000.50", "$3,000.50"), nil)
	checkScaled(t, s, words("price", "$2,500.50", "1000.5"), 0.5, -1)
	_, err := s.Transform(words("price", "€2,500.50"))
	checkError(t, err, problem.Invalid, "unit")
}

func TestOnlyColumnsThatMatterPutRowsOutOfRange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	grams := func(int) float64 { return 100 + 1900*random.Float64() }
	s := fit(t, beside(series("mass", 300, grams), series("noise", 300, grams)), rank)
	rows := numbers(",", 500, 500, 0.5, 500, 5e5, 500, 500, 0.5, 500, 5e5)
	checkEqual(t, blamed(t, s, rows), []string{"", "mass", "mass", "noise", "noise"})
	checkEqual(t, blamed(t, reload(t, s.WithImportance([]float64{0.99, 0.01})), rows), []string{"", "mass", "mass", "", ""})
}

func TestGroups(t *testing.T) {
	rows := beside(words("who", "a", "b", " a", "", ""), numbers("x", 1, 2, 3, 4, 6))
	c, err := features.Survey(t.Context(), nil, rows, &modelv1.TrainOptions{GroupColumn: "Who"}, table.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	checkEqual(t, c.Groups(), []int32{0, 1, 0, 2, 3})
	checkEqual(t, fit(t, rows, &modelv1.TrainOptions{GroupColumn: "who"}).Sources(), []int32{1})
	_, err = features.Survey(t.Context(), nil, rows, &modelv1.TrainOptions{GroupColumn: "whom"}, table.Limits{})
	checkError(t, err, problem.Invalid, `missing column "whom"`)
}
