package tablefile_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tablefile"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// fuzzFormat checks that a file is refused with a reason or gives a valid
// table, and that a schema fitted to that table scales it to finite numbers.
func fuzzFormat(f *testing.F, format string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, uint8(0))
	}
	models := []*modelv1.Summary{
		nil, tablefile.SummaryOf(mustRead(f, clean, options{})),
		tablefile.SummaryOf(mustRead(f, "1,a,2\n3,b,4\n", options{Label: "2"})),
		tablefile.SummaryOf(mustRead(f, "1 1:1\n2 2:1\n", options{})),
	}
	f.Fuzz(func(t *testing.T, content string, flags uint8) {
		o := options{Format: format, Model: models[flags&3], NeedLabels: flags&8 != 0, BatchRows: 3}
		if flags&16 != 0 {
			o.Keep = []string{"1"}
		}
		if flags&32 != 0 {
			o.Weight = "2"
		}
		o.Header = []string{"", "", "yes", "no"}[flags>>6]
		rows, err := read(content, o)
		if err != nil {
			if problem.KindOf(err) == problem.Internal {
				t.Fatalf("an error of no kind: %v", err)
			}
			return
		}
		must(t, rows.Validate())
		schema, err := features.Fit(rows, &modelv1.TrainOptions{Impute: modelv1.Impute_IMPUTE_MEAN, Scale: modelv1.Scale(flags & 3)}, table.Limits{Features: 1000})
		if err != nil {
			return
		}
		scaled, err := schema.Transform(rows)
		must(t, err)
		for _, value := range scaled.Data {
			if !(math.Abs(float64(value)) <= 1e16) {
				t.Fatalf("a cell is scaled to %v", value)
			}
		}
	})
}

func FuzzDelimited(f *testing.F) {
	fuzzFormat(f, "csv", clean, withoutHeader(clean), "sep=;\nTitle\n;a;class\n0;1,5;\"x\"\"\ny\"\r1;NA;z;\r\n", "# a b\n1 000  \"2\" x\n", "\xff\xfea\x00,\x00")
}

func FuzzJSONLines(f *testing.F) {
	fuzzFormat(f, "jsonl", jsonLines(f, clean), `{"a":NaN,"b":[{}],"c":"\u00e9"}`+"\n{}")
}

func FuzzLIBSVMData(f *testing.F) {
	fuzzFormat(f, "libsvm", "+1 qid:1 1:0.5 3:1e3 # c\r\n\n-1\n2 0:nan\n")
}

// FuzzNumbers checks the quick ways to read a number against strconv, on a row
// that the reader's sample does not hold.
func FuzzNumbers(f *testing.F) {
	for _, seed := range []string{"0", "-0", "7", "12345678", "123456789", "0.1", "-12.5", ".5", "5.", "1e-320", "0.30000000000000004", "9007199254740993", "1:"} {
		f.Add(seed)
	}
	sample := "a,b,class\n" + strings.Repeat("1.5,1,x\n", 1000)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Trim(text, "0123456789+-.eE:/") != "" {
			t.Skip()
		}
		want, refusal := strconv.ParseFloat(text, 64)
		table, err := read(sample+text+","+text+",a long label\n", options{Delimiter: ","})
		if (err != nil) != (refusal != nil) {
			t.Fatalf("%q: got error %v, but strconv has %v", text, err, refusal)
		}
		if err == nil && math.Float64bits(table.Row(1000)[1]) != math.Float64bits(want) {
			t.Fatalf("%q: got %v", text, table.Row(1000))
		}
	})
}
