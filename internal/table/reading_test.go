package table_test

import (
	"fmt"
	"testing"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func twoStrings(first, second string) *table.Table {
	return &table.Table{Rows: 2, Values: []float64{0, 1}, Columns: []table.Column{{Name: "a", Text: true, Categories: []string{first, second}}}}
}

func TestStringsAreReadAsInAFile(t *testing.T) {
	stated := twoStrings("$5", "$6")
	stated.Columns[0].Kind, stated.Columns[0].Stated = modelv1.ColumnKind_COLUMN_KIND_CATEGORY, true
	for sent, want := range map[*table.Table]string{
		twoStrings("$8,525", "NA"):          "[8525 NaN] false",
		twoStrings("2/1/1970", "13/1/1970"): "[86400 1.0368e+06] false",
		twoStrings("007", "010"):            "[0 1] true",
		twoStrings("5 kg", "heavy"):         "[0 1] true",
		stated:                              "[0 1] true",
	} {
		read, err := sent.ReadStrings()
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(read.Values, read.Columns[0].Text); got != want || !sent.Columns[0].Text || sent.Values[1] != 1 {
			t.Errorf("%q: got %s, and left %+v", sent.Columns[0].Categories, got, sent)
		}
	}
	_, err := twoStrings("1/2/1970", "3/4/1970").ReadStrings()
	if named := problem.PartsOf(err).Named(); named != (problem.Part{Row: 1, Column: "a", Option: "date_order"}) {
		t.Errorf("dates in no clear order: %v", err)
	}
}

func TestLaterStringsFollowTheReading(t *testing.T) {
	reading := &modelv1.Reading{Decimal: ",", DateOrder: "dmy", Columns: []*modelv1.ColumnReading{{Name: "mass", Unit: "kg", Gap: "-"}}}
	mass, day := table.CellReader(reading, "mass", false), table.CellReader(reading, "day", true)
	for text, want := range map[string]string{"1.200 kg": "1200 true", "2.5": "2.5 true", "-": "NaN true", "5 lb": "5 false"} {
		if got := fmt.Sprint(mass(text)); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
	for text, want := range map[string]string{"2/1/1970": "86400 true", "1970-01-02": "86400 true", "1/13/1970": "NaN false"} {
		if got := fmt.Sprint(day(text)); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
}
