package tablefile_test

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tablefile"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// checker returns a check that a file is refused with a reason or gives a valid
// table, and that a schema fitted to that table scales it to finite numbers.
func checker(f *testing.F) func(t *testing.T, format, content string, flags uint8) {
	models := []*modelv1.Summary{
		nil, tablefile.SummaryOf(mustRead(f, "size,mass,colour,class\n13/1/2024,$5,red,tea\n", options{})),
		tablefile.SummaryOf(mustRead(f, "1,a,2\n3,b,4\n", options{Label: "2"})),
		tablefile.SummaryOf(mustRead(f, "1 1:1\n2 2:1\n", options{})),
	}
	return func(t *testing.T, format, content string, flags uint8) {
		o := options{Format: format, Model: models[flags&3], NeedLabels: flags&8 != 0, BatchRows: 3}
		if flags&4 != 0 {
			o.Date = []string{"1"}
		}
		if flags&16 != 0 {
			o.Keep = []string{"1"}
		}
		if flags&32 != 0 {
			o.Weight = "2"
		}
		o.Header = []string{"", "", "yes", "no"}[flags>>6]
		data, err := read(content, o)
		if err != nil {
			if problem.KindOf(err) == problem.Internal {
				t.Fatalf("an error of no kind: %v", err)
			}
			return
		}
		must(t, data.Validate())
		schema, err := features.Fit(t.Context(), data, &modelv1.TrainOptions{Scale: modelv1.Scale(flags & 3), Kernel: modelv1.Kernel_KERNEL_RBF}, table.Limits{Features: 1000})
		if err != nil {
			return
		}
		scaled, err := schema.Transform(data)
		must(t, err)
		for _, value := range scaled.Data {
			if !(math.Abs(float64(value)) <= 1e16) {
				t.Fatalf("a cell is scaled to %v", value)
			}
		}
	}
}

func FuzzDelimited(f *testing.F) {
	for _, seed := range []string{
		clean, withoutHeader(clean), "sep=;\nTitle\n;a;class\n0;1,5;\"x\"\"\ny\"\r1;NA;z;\r\n", "# a b\n1 000  \"2\" x\n", "\xff\xfea\x00,\x00",
		"a\tb\tc\n13/1/24\t$5\t\"x\n\n1/2/24\t5%\t\"y\nz\"\n",
	} {
		f.Add(seed, uint8(0))
	}
	check := checker(f)
	f.Fuzz(func(t *testing.T, content string, flags uint8) {
		if before, after, found := strings.Cut(content, "\n*\n"); found && len(before) < 40 { // rows past the sample
			content = strings.Repeat(before+"\n", 1001) + after
		}
		check(t, "csv", content, flags)
	})
}

// FuzzRecords covers JSON Lines, ARFF and LIBSVM data.
func FuzzRecords(f *testing.F) {
	formats := []string{"jsonl", "arff", "libsvm"}
	f.Add(uint8(0), jsonLines(f, clean), uint8(0))
	f.Add(uint8(0), `{"a":NaN,"v":null,"b":[{}],"c":"\u00e9"}`+"\n{}\n"+`{"v":[1,null]}`, uint8(0))
	f.Add(uint8(1), arffHeader+"1,2,1970-01-02,'a\\'',ok\n{0 7,4 'not ok'}\n", uint8(0))
	f.Add(uint8(2), "+1 qid:1 1:0.5 3:1e3 # c\r\n\n-1\n2 0:nan\n", uint8(0))
	check := checker(f)
	f.Fuzz(func(t *testing.T, format uint8, content string, flags uint8) {
		check(t, formats[int(format)%len(formats)], content, flags)
	})
}

func FuzzParquet(f *testing.F) {
	f.Add(parquetOf(f, drinks), uint8(0))
	f.Add(parquetOf(f, []embedded{{Zip: "1", Vector: []float32{1, 2}}, {}}), uint8(0))
	f.Add(fileContent(f, "testdata/forms/polars.parquet"), uint8(0))
	check := checker(f)
	f.Fuzz(func(t *testing.T, content string, flags uint8) { check(t, "parquet", content, flags) })
}

// FuzzWorkbook changes a sheet's rows and a number format, since a changed archive fails its checksum.
func FuzzWorkbook(f *testing.F) {
	f.Add(`<row r="1"><c r="A1" s="1"><v>45000.5</v></c><c r="B1"><f>1</f><v></v></c><c t="inlineStr"><is><t>x</t></is></c></row>`+
		`<row><c s="2" t="d"><v>2024-01-01T00:00:00Z</v></c><c t="b"><v>1</v></c><c><v>-1e3</v></c></row>`, "yyyy-mm-dd", uint8(0))
	book, check := fileContent(f, "testdata/forms/openpyxl-1904.xlsx"), checker(f)
	sheetData := regexp.MustCompile(`<sheetData>.*</sheetData>`)
	f.Fuzz(func(t *testing.T, rows, format string, flags uint8) {
		check(t, "xlsx", rezipped(t, book, func(_, part string) string {
			return strings.ReplaceAll(sheetData.ReplaceAllLiteralString(part, "<sheetData>"+rows+"</sheetData>"), "yyyy-mm-dd", format)
		}), flags)
	})
}

// FuzzCell checks the quick ways to read a number against strconv, on a row that
// the reader's sample does not hold, and that any cell that trains as a number or
// a date has the same value when it is sent as a string.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{
		"0", "-0", "7", "12345678", "123456789", "0.1", "-12.5", ".5", "5.", "1e-320", "0.30000000000000004", "9007199254740993", "1:",
		"($1,200.50)", "1 234,5 €", "13.5%", "36 months", "USD 5", "13/1/24 1:05 PM", "Mon, 2 Jan 2006 15:04:05.5 -0700", "2024年1月5日", "-1 days +23:00:00", "P2DT1H",
	} {
		f.Add(seed)
	}
	sample := "a,b,class\n" + strings.Repeat("1.5,1,x\n", 1000)
	f.Fuzz(func(t *testing.T, text string) {
		if want, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text, "0123456789+-.eE") == "" {
			data := mustRead(t, sample+text+","+text+",a long label\n", options{Delimiter: ","})
			if math.Float64bits(data.Row(1000)[1]) != math.Float64bits(want) {
				t.Fatalf("%q: got %v", text, data.Row(1000))
			}
		}
		if text != table.Normalise(text) || strings.ContainsAny(text, "\"\x00\x1a\ufeff\u200b") {
			return
		}
		data, err := read("a,class\n\""+text+"\",x\n", options{Delimiter: ",", Header: "yes"})
		if err != nil || data.Columns[0].Text {
			return
		}
		got, ok := table.CellReader(data.Reading, "a", data.Columns[0].Kind == modelv1.ColumnKind_COLUMN_KIND_DATE)(text)
		if want := data.Values[0]; !ok || (got != want && !math.IsNaN(want)) {
			t.Fatalf("%q is %v in a file, and %v, %v as a string", text, want, got, ok)
		}
	})
}
