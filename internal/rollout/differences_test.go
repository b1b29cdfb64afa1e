package rollout

import (
	"math"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// second fills the second of two columns.
func second(column table.Column, cell func(row int) float64) func(*table.Table) {
	return func(rows *table.Table) {
		column.Name = rows.Columns[1].Name
		rows.Columns[1] = column
		for i := range rows.Rows {
			rows.Row(i)[1] = cell(i)
		}
	}
}

func TestDifferences(t *testing.T) {
	read := func(reading *modelv1.Reading) func(*table.Table) {
		return func(rows *table.Table) { rows.Reading = reading }
	}
	in := func(unit string) *model.Model {
		return customers("spend visits", read(&modelv1.Reading{Columns: []*modelv1.ColumnReading{{Name: "spend", Unit: unit}}}))
	}
	dated := func(order string) *model.Model {
		days := second(table.Column{Kind: modelv1.ColumnKind_COLUMN_KIND_DATE, Stated: true}, func(i int) float64 { return 1.7e9 + 86400*float64(i*i%11) })
		return customers("spend visits", days, read(&modelv1.Reading{DateOrder: order}))
	}
	text := func(categories ...string) *model.Model {
		return customers("spend visits", second(table.Column{Text: true, Categories: categories}, func(i int) float64 { return float64(i % 2) }))
	}
	unnamed := func(rows *table.Table) { clear(rows.Columns) }
	plain, twoClasses := customers("spend visits"), customers("spend visits", relabel("silver", "gold"))
	constant := customers("spend visits", second(table.Column{}, func(int) float64 { return 1 }))
	gappy := customers("spend visits", func(rows *table.Table) { rows.Row(3)[1], rows.Row(8)[1] = math.NaN(), math.NaN() })
	strict, schema := *plain, proto.CloneOf(plain.Schema.Proto())
	for _, f := range schema.GetFeatures() {
		f.GapFill = nil
	}
	calibrated := *plain
	calibrated.Calibration = &modelv1.Calibration{}
	decimal := func(mark string) *model.Model {
		return customers("spend visits", read(&modelv1.Reading{Decimal: mark}))
	}
	var err error
	words, notes := *plain, &table.Table{Rows: 2, Values: []float64{1, 0, 2, 1}, Labels: []string{"gold", "basic"}, Columns: []table.Column{
		{Name: "spend"}, {Name: "visits", Text: true, Categories: []string{"came in twice", "never came in"}, Kind: modelv1.ColumnKind_COLUMN_KIND_WORDS, Stated: true},
	}}
	words.Schema, err = features.Fit(t.Context(), notes, &modelv1.TrainOptions{Kernel: modelv1.Kernel_KERNEL_LINEAR}, table.Limits{})
	check(t, err)
	strict.Schema, err = features.SchemaFromProto(schema)
	check(t, err)

	for name, c := range map[string]struct {
		old, next *model.Model
		want      string
	}{
		"the same":                {plain, plain, ""},
		"a gained class":          {twoClasses, plain, ""},
		"other categories":        {text("a", "b"), text("c", "d"), ""},
		"a column falls unused":   {plain, constant, ""},
		"names in another case":   {plain, customers("spend Visits"), ""},
		"no names on either side": {customers("spend visits", unnamed), customers("spend visits", unnamed), ""},
		"an unnamed one is used":  {customers("spend visits", second(table.Column{}, func(int) float64 { return 1 }), unnamed), customers("spend visits", unnamed), ""},
		"gaps were never met":     {plain, &strict, ""},
		"gained probabilities":    {plain, &calibrated, ""},
		"no decimal mark was met": {plain, decimal(","), ""},

		"lost probabilities":     {&calibrated, plain, "it gives no probabilities"},
		"another decimal mark":   {decimal("."), decimal(","), `its decimal mark is ",", not "."`},
		"a lost class":           {plain, twoClasses, `it lacks the classes "silver"`},
		"a respelled class":      {plain, customers("spend visits", relabel("gold", "Gold")), `it lacks the classes "gold"`},
		"another label":          {plain, customers("spend visits", func(rows *table.Table) { rows.LabelColumn = "region" }), `the label is "region", not "tier"`},
		"a new column":           {plain, customers("spend visits age"), `it adds the columns "age"`},
		"a lost column":          {plain, customers("spend"), `it lacks the columns "visits"`},
		"a renamed column":       {plain, customers("spend calls"), `it adds the columns "calls"; it lacks the columns "visits"`},
		"another order":          {plain, customers("visits spend"), `its columns are in the order "visits", "spend", not "spend", "visits"`},
		"names are lost":         {plain, customers("spend visits", unnamed), "its columns have no names"},
		"names are new":          {customers("spend visits", unnamed), plain, "its columns have names"},
		"another width":          {customers("spend visits", unnamed), customers("spend visits age", unnamed), "it takes 3 columns, not 2"},
		"free text for numbers":  {plain, &words, `column "visits" holds free text, not numbers`},
		"text for numbers":       {plain, text("a", "b"), `column "visits" holds categories, not numbers`},
		"dates for numbers":      {plain, dated("dmy"), `column "visits" holds dates, not numbers`},
		"another order of dates": {dated("dmy"), dated("mdy"), `column "visits" reads dates as mdy, not dmy`},
		"another unit":           {in("$"), in("€"), `column "spend" is in "€", not "$"`},
		"an unused one is used":  {constant, plain, `column "visits" is now needed`},
		"gaps are refused":       {gappy, &strict, "it does not accept missing values"},
	} {
		if got := strings.Join(differences(c.old, c.next), "; "); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
