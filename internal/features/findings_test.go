package features_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// findings returns the kind and column of each finding under rank scaling.
func findings(t *testing.T, rows *table.Table) (found []string) {
	t.Helper()
	c, err := features.Survey(t.Context(), nil, rows, nil, table.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	s, err := c.Fit(modelv1.Scale_SCALE_RANK)
	if err != nil {
		t.Fatal(err)
	}
	classes, class, err := table.Classes(rows.Labels, table.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range c.Findings(s, classes, class) {
		found = append(found, f.GetKind()+" "+f.GetColumn())
	}
	return found
}

func TestFindingsNameTheOddColumnsAlone(t *testing.T) {
	for _, n := range []int{300, 20000} {
		for _, rare := range []int{2, 15} {
			random := rand.New(rand.NewPCG(1, 1))
			class := func(i int) float64 { return float64(min(1, i*rare/n)) } // sorted by label
			var statuses, labels []string
			for i := range n {
				labels = append(labels, strconv.Itoa(int(class(i))))
				statuses = append(statuses, labels[i]+"-"+string(rune('a'+i%3)))
			}
			shuffled := random.Perm(24)
			rows := beside(
				series("telling", n, func(i int) float64 { return 2*class(i) + random.NormFloat64() }),
				series("noise", n, func(int) float64 { return float64(random.IntN(20)) }),
				series("tail", n, func(int) float64 { return random.ExpFloat64() * random.ExpFloat64() }),
				series("rating", n, func(i int) float64 { return 6*class(i) + float64(random.IntN(12)) }),
				series("wild", n, func(i int) float64 { return random.Float64() - 999*float64(1-min(1, i)) }),
				series("refund", n, func(i int) float64 { return class(i) * (1 + random.Float64()) }),
				words("status", statuses...),
				series("depot", n, func(i int) float64 { return float64(shuffled[10*int(class(i))+random.IntN(14)]) }),
			)
			rows.Labels = labels
			want := []string{"wild_value wild", "label_leak refund", "label_leak status", "codes depot"}
			got := findings(t, rows)
			if n/rare < 100 { // too few rows to tell codes
				want, got = want[:3], slices.DeleteFunc(got, func(f string) bool { return f == "codes depot" })
			}
			checkEqual(t, got, want)
		}
	}
}

func TestCleanSetsHaveNoFindings(t *testing.T) {
	for _, set := range []data.Set{data.Vehicle, data.Satimage, data.Letter} {
		checkEqual(t, findings(t, set.Train()), nil)
	}
}

func TestManyFindingsAreAbridged(t *testing.T) {
	rows := numbers("x", 1, 2)
	for j := range 500 {
		rows = beside(rows, numbers(strconv.Itoa(j), 0, 0))
	}
	rows.Labels = []string{"a", "b"}
	checkEqual(t, len(findings(t, rows)), 11)
}

func TestMeasurementsAreNotTakenForClasses(t *testing.T) {
	for _, c := range []struct {
		rows    int
		label   func(i int) float64
		refused bool
	}{
		{50, func(i int) float64 { return float64(i) / 7 }, true},
		{50, func(i int) float64 { return float64(i * i) }, true},
		{151, func(i int) float64 { return float64(i%24+i/150*19) / 10 }, true},
		{200, func(i int) float64 { return float64(i) }, false},
		{600, func(i int) float64 { return float64(i % 200 * 37) }, false},
		{2000, func(i int) float64 { return float64(i%200) / 10 }, false},
		{502, func(i int) float64 { return float64(min(i, 2+i%10)) + 0.1 }, false},
	} {
		rows := series("x", c.rows, c.label)
		for _, value := range rows.Values {
			rows.Labels = append(rows.Labels, fmt.Sprint(value))
		}
		if c.refused {
			_, err := features.Fit(t.Context(), rows, nil, table.Limits{})
			checkError(t, err, problem.Invalid, "continuous")
			rows.Reading = &modelv1.Reading{LabelsAreClasses: true}
		}
		fit(t, rows, nil)
	}
}

func TestAmountsAndDatesAreNotTakenForClasses(t *testing.T) {
	for _, format := range []string{"$%d,525", "%d,5", "2024-03-%02d"} {
		rows := series("x", 28, func(i int) float64 { return float64(i % 2) })
		for i := range rows.Rows {
			rows.Labels = append(rows.Labels, fmt.Sprintf(format, i+1))
		}
		_, err := features.Fit(t.Context(), rows, nil, table.Limits{})
		checkError(t, err, problem.Invalid, "continuous")
	}
}

func TestNamesInAFileAreNotTakenForClasses(t *testing.T) {
	rows := series("x", 28, func(i int) float64 { return float64(i % 2) })
	for i := range rows.Rows {
		rows.Labels = append(rows.Labels, fmt.Sprint("guest ", i))
	}
	rows.Reading = &modelv1.Reading{Format: "csv"}
	_, err := features.Fit(t.Context(), rows, nil, table.Limits{})
	checkError(t, err, problem.Invalid, "names or ids, with 28 different ones in 28 rows: choose the column of classes with `label`")
	rows.Reading.LabelsAreClasses = true
	if _, err := features.Fit(t.Context(), rows, nil, table.Limits{}); err != nil {
		t.Error(err)
	}
}
