package tablefile_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

func TestParquetWithFalseSizesIsRefusedUnread(t *testing.T) {
	const huge = "\xfe\xff\xff\xff\x07"
	content, footer := parquetOf(t, drinks), "\x15\x02\x19\xfc"+huge
	checkRefusals(t, []reading{
		{"a list in the footer", "PAR1" + footer + "\x09\x00\x00\x00PAR1", options{}, "footer is damaged"},
		{"a page", content[:7] + huge + content[8:], options{}, "a size that it cannot have"},
	})
}

func TestParquetPagesOfEachEncoding(t *testing.T) {
	type row struct {
		A     *float64 `parquet:"a,optional"`
		B     *int64   `parquet:"b,optional,dict"`
		C     int32    `parquet:"c,delta"`
		D     float32  `parquet:"d,split"`
		Class int64    `parquet:"class,dict"`
	}
	var rows []row
	text := "a,b,c,d,class\n"
	for i := range 3000 {
		r := row{C: int32(-i), D: float32(i) / 4, Class: int64(i%2) + int64(i/2999)<<60}
		cells := ","
		if i%7 != 0 && i/500 != 3 {
			r.A, r.B, cells = new(float64(i)/3), new(int64(i%11)), fmt.Sprint(float64(i)/3, ",", i%11)
		}
		rows, text = append(rows, r), text+fmt.Sprintf("%s,%v,%v,%v\n", cells, r.C, r.D, r.Class)
	}
	content := parquetOf(t, rows, parquet.PageBufferSize(1000), parquet.MaxRowsPerRowGroup(1300))
	checkReadings(t, []reading{{"as text", content, options{}, render(mustRead(t, text, options{}))}})
	rows[2500].A = new(math.Inf(1))
	checkRefusals(t, []reading{{"infinity", parquetOf(t, rows), options{}, `row 2501, column 1 ("a"): "+Inf" is infinite`}})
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
		{"too wide", "1 2000000000:1\n", options{}, "limit of 16777216"},
		{"no label", sound + "1:2\n", options{}, "line 2: the label is missing"},
		{"two labels", "1,2 1:2\n", options{}, "several labels"},
		{"a column flag", sound, options{Ignore: []string{"1"}}, "do not apply"},
	})
}

func TestWorkbookDatesAndFormulas(t *testing.T) {
	saved := func(change func(book *excelize.File) error) string {
		book, err := excelize.OpenReader(strings.NewReader(workbook(t, "a,b,class\n25570.5,1,x\n25571,2,y\n")))
		must(t, err)
		must(t, change(book))
		content, err := book.WriteToBuffer()
		must(t, err)
		return content.String()
	}
	shownAs := func(code string) string {
		return saved(func(book *excelize.File) error {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
			must(t, err)
			return book.SetCellStyle("Sheet1", "A2", "A3", style)
		})
	}
	knowsNoDates := against(t, "a,b,class\n1,2,x\n", options{}, options{})
	knowsNoDates.Model.Reading = nil
	times := against(t, shownAs("[h]:mm"), options{}, options{})
	checkReadings(t, []reading{
		{"a date", shownAs(`[$-409]d\-mmm;@`), options{}, "129600 1>x; 172800 2>y"},
		{"a duration", shownAs("[h]:mm"), options{}, "2.2092912e+09 1>x; 2.2093344e+09 2>y"},
		{"letters that are no date", shownAs(`[Red]0.0 "days"`), options{}, "25570.5 1>x; 25571 2>y"},
		{"a date as text", shownAs("yyyy"), options{Text: []string{"a"}}, "1970-01-02 12:00:00 1>x; 1970-01-03 2>y"},
		{"a model of day numbers", shownAs("yyyy"), knowsNoDates, "25570.5 1; 25571 2"},
	})
	uncalculated := saved(func(book *excelize.File) error { return book.SetCellValue("Sheet1", "B3", nil) })
	checkReadings(t, []reading{
		{"a stored result", withSheetXML(t, uncalculated, `<c r="B3"`, `<c r="B3"><f>1+2</f><v>3</v></c>`), options{}, "25571 3>y"},
		{"a result of no text", withSheetXML(t, uncalculated, `<c r="B3"`, `<c r="B3" t="str"><f>""</f><v></v></c>`), options{}, "25571 NaN>y"},
	})
	checkRefusals(t, []reading{
		{"a duration as bare days", workbook(t, "a,b\n0.5,1\n"), times, `row 2, column 1 ("a")…[h]:mm:ss`},
		{"no stored result", withSheetXML(t, uncalculated, `<c r="B3"`, `<c r="B3"><f>1+2</f><v></v></c>`), options{}, `row 3, column 2 ("b")…formula with no stored value`},
	})
}

// rezipped returns a workbook with each of its parts changed.
func rezipped(t testing.TB, book string, change func(name, content string) string) string {
	t.Helper()
	parts, err := zip.NewReader(strings.NewReader(book), int64(len(book)))
	must(t, err)
	var saved bytes.Buffer
	w := zip.NewWriter(&saved)
	for _, part := range parts.File {
		content, err := fs.ReadFile(parts, part.Name)
		must(t, err)
		to, err := w.CreateHeader(&zip.FileHeader{Name: part.Name})
		must(t, err)
		_, err = io.WriteString(to, change(part.Name, string(content)))
		must(t, err)
	}
	must(t, w.Close())
	return saved.String()
}

// withSheetXML replaces the cell whose element starts with from.
func withSheetXML(t testing.TB, book, from, cell string) string {
	return rezipped(t, book, func(_, content string) string {
		return regexp.MustCompile(from+`[^>]*></c>`).ReplaceAllLiteralString(content, cell)
	})
}

type embedded struct {
	Zip    string           `parquet:"zip"`
	Class  float32          `parquet:"class"`
	Vector []float32        `parquet:"v,list"`
	Tags   map[string]int32 `parquet:"tags"`
	Place  struct {
		X, Y float64
	} `parquet:"place"`
}

func TestListsOfNumbers(t *testing.T) {
	rows := []embedded{{Zip: "007", Class: 0.1}, {Zip: "010", Class: 0.7, Vector: []float32{1, 2}}}
	flat := options{Ignore: []string{"tags,place"}}
	const lines = `{"v":null,"class":"x"}` + "\n" + `{"v":[1,2e0],"class":"y"}` + "\n"
	long := slices.Repeat([]embedded{{Zip: "1", Vector: slices.Repeat([]float32{3}, 300)}}, 200)
	checkReadings(t, []reading{
		{"Parquet", parquetOf(t, rows), flat, "zip|v[0]|v[1]>class: 007 NaN NaN>0.1; 010 1 2>0.7"},
		{"a struct", parquetOf(t, rows), options{Label: "class", Ignore: []string{"tags", "v"}, Number: []string{"zip"}}, "zip|place.X|place.Y>class: 7 0 0>0.1; 10 0 0>0.7"},
		{"over many pages", parquetOf(t, long, parquet.PageBufferSize(5000), parquet.MaxRowsPerRowGroup(90)), flat, "; 1" + strings.Repeat(" 3", 300) + ">0"},
		{"JSON Lines", lines, options{}, "v[0]|v[1]>class: NaN NaN>x; 1 2>y"},
		{"the label is no list", `{"class":"x","v":[1,2]}`, options{}, "v[0]|v[1]>class: 1 2>x"},
	})
	checkRefusals(t, []reading{
		{"a map", parquetOf(t, rows), options{Label: "class"}, `("tags")…--ignore`},
		{"a short list in Parquet", parquetOf(t, append(rows, embedded{Zip: "1", Vector: []float32{1}})), flat, `row 3…("v")…not as long`},
		{"a long list in JSON", lines + `{"v":[1,2,3],"class":"y"}`, options{}, `line 3…("v")…not as long`},
		{"longer than the model's", `{"v":[1,2,3]}`, against(t, lines, options{}, options{}), "longer than the model's"},
	})
}

const arffHeader = `% A comment, with a comma.
@RELATION 'some parts'
@attribute 'the size' REAL
@attribute	grade{1,2, NA}
@attribute made date "yyyy-MM-dd"
@attribute note string
@attribute class {ok,'not ok'} % the label

@data
`

func TestARFF(t *testing.T) {
	const names = "the size|grade|made|note>class: "
	checkReadings(t, []reading{
		{"dense", arffHeader + "1.5, 2, 1970-01-02, 'it\\'s, 5%', ok % why\n%\n?,NA,?,\"007\",'not ok'\n", options{}, names + "1.5 2 86400 it's, 5%>ok; NaN NA NaN 007>not ok"},
		{"sparse", arffHeader + "{2 1970-01-02, 3 a}\n{0 7,1 2,2 ?,4 'not ok'}\n", options{}, names + "0 1 86400 a>ok; 7 2 NaN NaN>not ok"},
	})
	checkRefusals(t, []reading{
		{"a short row", arffHeader + "1,2\n", options{}, "line 10: the row has 2 cells"},
		{"a weight", arffHeader + "1,2,?,a,ok,{3}\n", options{}, "line 10…--weight"},
		{"an index", arffHeader + "{5 1}\n", options{}, "line 10…from 0 to 4"},
		{"a relation", swap(arffHeader, "string", "relational"), options{}, `line 6…"relational"`},
		{"no data", swap(arffHeader, "@data", ""), options{}, "no @data"},
	})
}
