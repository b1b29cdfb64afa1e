package tablefile_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/svmtree/svmtree/internal/tablefile"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// typed splits simple CSV into numbers, truth values and text.
func typed(content string) (rows [][]any) {
	for line := range strings.Lines(content) {
		var row []any
		for text := range strings.SplitSeq(strings.TrimSpace(line), ",") {
			if number, err := strconv.ParseFloat(text, 64); err == nil {
				row = append(row, number)
			} else if text == "true" || text == "false" {
				row = append(row, text == "true")
			} else {
				row = append(row, text)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// workbook has a sheet for each CSV, named Sheet1 and so on, whose numbers are
// shown rounded and with thousands separators.
func workbook(t testing.TB, sheets ...string) string {
	t.Helper()
	book := excelize.NewFile()
	rounded, err := book.NewStyle(&excelize.Style{NumFmt: 3})
	must(t, err)
	for k, content := range sheets {
		sheet := "Sheet" + strconv.Itoa(k+1)
		_, err := book.NewSheet(sheet)
		must(t, err)
		must(t, book.SetColStyle(sheet, "A:F", rounded))
		for i, row := range typed(content) {
			must(t, book.SetSheetRow(sheet, "A"+strconv.Itoa(i+1), &row))
		}
	}
	saved, err := book.WriteToBuffer()
	must(t, err)
	return saved.String()
}

func jsonLines(t testing.TB, content string) string {
	t.Helper()
	rows := typed(content)
	var lines strings.Builder
	for _, row := range rows[1:] {
		var members []string
		for j, value := range row {
			text, err := json.Marshal(value)
			must(t, err)
			members = append(members, strconv.Quote(rows[0][j].(string))+":"+string(text))
		}
		lines.WriteString("{" + strings.Join(members, ",") + "}\n")
	}
	return lines.String()
}

func parquetOf[T any](t testing.TB, rows []T, o ...parquet.WriterOption) string {
	t.Helper()
	var saved bytes.Buffer
	must(t, parquet.Write(&saved, rows, o...))
	return saved.String()
}

type drink struct {
	Size   float32 `parquet:"size"`
	Mass   float64 `parquet:"mass"`
	Colour string  `parquet:"colour,dict"`
	Class  string  `parquet:"class"`
}

var drinks = []drink{{1.5, 1200.25, "red", "café"}, {2.5, -1300, "blue", "tea"}, {3.25, 900.5, "red", "tea"}, {4, 1000, "blue", "café"}}

func TestEachFormatByPathAndGzipped(t *testing.T) {
	for name, content := range map[string]string{
		"a.CSV": clean, "a.XLSX": workbook(t, clean), "a.JsonL": jsonLines(t, clean),
		"a.Parquet": parquetOf(t, drinks, parquet.MaxRowsPerRowGroup(3), parquet.Compression(&parquet.Snappy)),
	} {
		checkReadings(t, []reading{{name, content, options{}, cleanRead}, {name + ".gz", gzipped(t, content), options{}, cleanRead}})
		path := filepath.Join(t.TempDir(), name)
		must(t, os.WriteFile(path, []byte(content), 0o600))
		r, err := tablefile.Open(path, options{})
		must(t, err)
		table, err := r.ReadAll()
		must(t, err)
		must(t, r.Close())
		if got := render(table); got != cleanRead {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestWorkbooks(t *testing.T) {
	const other = "a,ok,class\n0.1,true,x\n2,false,y\n"
	checkReadings(t, []reading{
		{"title and margins", workbook(t, "Drinks\n\n,"+swap(clean, "\n", "\n,")), options{}, cleanRead},
		{"no header", workbook(t, withoutHeader(clean)), options{}, cleanRows},
		{"a cover sheet", workbook(t, "Notes\nby the lab\n", clean), options{}, cleanRead},
		{"a chosen sheet", workbook(t, clean, other), options{Sheet: "sheet2"}, "a|ok>class: 0.1 TRUE>x; 2 FALSE>y"},
		{"empty last cells", workbook(t, "class,a,b\nx,1,2\ny,3\nx,5\n"), options{Label: "class"}, "1 2>x; 3 NaN>y; 5 NaN>x"},
	})
	whole := workbook(t, clean)
	checkRefusals(t, []reading{
		{"a stray word", workbook(t, swap(clean, "900.5", "x"), other), options{}, `f (sheet "Sheet1") row 4, column 2 ("mass")`},
		{"an unknown sheet", whole, options{Sheet: "Data"}, `"Data"…"Sheet1"`},
		{"cut short", whole[:len(whole)/2], options{}, "cannot be read as an .xlsx workbook"},
		{"the old format", "\xd0\xcf\x11\xe0\xa1\xb1", options{}, "save it as"},
	})
}

func TestParquetTypes(t *testing.T) {
	type row struct {
		Price int64    `parquet:"price,decimal(2:10)"`
		Debt  [2]byte  `parquet:"debt,decimal(1:4)"`
		Count uint32   `parquet:"count"`
		When  int64    `parquet:"when,timestamp(millisecond)"`
		Day   int32    `parquet:"day,date"`
		OK    bool     `parquet:"ok"`
		Maybe *float64 `parquet:"maybe,optional"`
		Tags  []string `parquet:"tags,list"`
		Class int64    `parquet:"class"`
		Key   string   `parquet:"key"`
	}
	content := parquetOf(t, []row{{1250, [2]byte{0xff, 0xf1}, math.MaxUint32, 1500, 2, true, nil, []string{"a", "b"}, 1<<53 + 1, "k"}},
		parquet.KeyValueMetadata("pandas", `{"index_columns":["key"]}`))
	checkReadings(t, []reading{{
		"all", content, options{Ignore: []string{"tags"}},
		">class: 12.5 -1.5 4.294967295e+09 1.5 172800 true NaN>9007199254740993",
	}})
	checkRefusals(t, []reading{
		{"list", content, options{}, `("tags")…--ignore`},
		{"cut short", content[:len(content)-9], options{}, "cannot be read as Parquet"},
	})
}

func TestJSONLines(t *testing.T) {
	const first = `{"a":1,"b":true,"class":"x"}` + "\n"
	late := strings.Repeat(first, 1100) + `{"a":2,"c":[1],"b":false,"class":"y"}`
	checkReadings(t, []reading{
		{"any order", first + "\r\n" + `{"class":"\u00e9", "b":false, "a":2e1}`, options{}, "a|b>class: 1 true>x; 20 false>é"},
		{"gaps", `{"a":NaN,"class":"NaNs"}` + "\n" + `{"a":null,"b":3,"class":"y"}`, options{}, "a|b>class: NaN NaN>NaNs; NaN 3>y"},
		{"an empty object is a row", first + "{}\n", against(t, first, options{}, options{}), "1 true; NaN NaN"},
		{"a late key that the model lacks", late, against(t, first, options{}, options{}), "1 true; 2 false"},
	})
	checkRefusals(t, []reading{
		{"a late key", late, options{}, `line 1101: the key "c"`},
		{"a key twice", first + `{"a":1,"a":2}`, options{}, `line 2: the key "a" occurs twice`},
		{"no keys", "{}\n", against(t, "1,x\n2,x\n3,y\n", options{}, options{Format: "jsonl"}), "the model needs 1"},
		{"broken", first + `{"a":1,`, options{}, "line 2: JSON Lines needs"},
		{"an array", "[" + first + "]", options{}, "line 1…jq"},
		{"nested", `{"a":{"b":1},"class":"x"}`, options{}, `("a")…--ignore`},
		{"deeply nested", `{"a":` + strings.Repeat("[", 20000), options{}, "line 1…max depth"},
	})
}

func TestLIBSVMData(t *testing.T) {
	model := against(t, "1 1:2\n2 3:1\n", options{}, options{})
	checkReadings(t, []reading{
		{"as people write it", "# made by hand\r\n+1 qid:3 3:0.5\t1:-2e1 # why\r\n\r\n-1\r\n 2  0:7 \r\n", options{}, ">: 3:0.5 1:-20>+1; >-1; 0:7>2"},
		{"labels alone", "1\n2\n", options{Format: "libsvm"}, ": >1; >2"},
		{"no labels, to classify", "1:5 4000000000:6\n", model, ": 1:5 4000000000:6"},
		{"missing", "1 1:nan\n", options{}, "1:NaN>1"},
	})
	const sound = "1 1:2 2:3 3:4\n"
	checkRefusals(t, []reading{
		{"an index twice", sound + "2 2:1 1:1 2:3\n", options{}, "line 2: index 2 occurs twice"},
		{"no index", sound + "2 1:1 7\n", options{}, `line 2, column 3: "7" is not index:value`},
		{"no value", sound + "2 1:\n", options{}, "is not index:value"},
		{"a negative index", sound + "2 -1:1\n", options{}, "is not index:value"},
		{"a word", "1 1:abc\n", options{}, "line 1, column 2…not a number"},
		{"infinity", "1 1:inf\n", options{}, "infinite"},
		{"too wide", "1 2000000000:1\n", options{}, "limit of 1048576 features"},
		{"no label", sound + "1:2\n", options{}, "line 2: the label is missing"},
		{"two labels", "1,2 1:2\n", options{}, "several labels"},
		{"a column flag", sound, options{Ignore: []string{"1"}}, "do not apply"},
	})
}
