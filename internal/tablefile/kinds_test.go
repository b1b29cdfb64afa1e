package tablefile_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tablefile"
)

// column is a file of one feature, whose cells are separated by bars.
func column(cells string) string {
	return "a,class\n\"" + strings.ReplaceAll(cells, "|", "\",x\n\"") + "\",x\n"
}

// measurements is n cells that are all different.
func measurements(n int) string {
	cells := make([]string, n)
	for i := range cells {
		cells[i] = fmt.Sprint(i, ".5")
	}
	return strings.Join(cells, "|")
}

func TestWhatAColumnHolds(t *testing.T) {
	for _, c := range []struct{ cells, want, finding string }{
		{"$8,525|$625|($1,200.50)|70", "8525|625|-1200.5|70", "unit"},
		{"13.5%|0|7 %", "0.135|0|0.07", "unit"},
		{"36 months|1 month", "36|1", "unit"},
		{"1.234,5 €|900 €", "1234.5|900", "unit"},
		{"0:30|1 days 00:00:01", "1800|86401", "unit"},
		{"2|4|more|2|4|more", "2|4|more|2|4|more", "mixed"},
		{"2|3|5more|2|3|5more", "2|3|5more|2|3|5more", "mixed"},
		{"5 kg|6 kg|11 lb|12 lb", "5 kg|6 kg|11 lb|12 lb", "mixed"},
		{"11|12|13|14|15|A 1|B 2|C 3|D 4", "11|12|13|14|15|A 1|B 2|C 3|D 4", "mixed"},
		{measurements(30) + "|-|-|-", measurements(30) + "|NaN|NaN|NaN", "gap_word"},
		{"2/1/1970|13/1/1970|NA", "86400|1.0368e+06|NaN", "date"},
		{"1/2/1970|1/13/1970", "86400|1.0368e+06", "date"},
		{"1.2.10|1.3.11", "1.2.10|1.3.11", ""},
	} {
		data := mustRead(t, column(c.cells), options{})
		got := swap(strings.TrimPrefix(render(data), "a>class: "), ">x; ", "|", ">x", "")
		var kinds []string
		for _, finding := range data.Reading.GetFindings() {
			kinds = append(kinds, finding.GetKind())
		}
		if got != c.want || strings.Join(kinds, ",") != c.finding {
			t.Errorf("%s: got %s with the findings %q", c.cells, got, kinds)
		}
	}
	checkReadings(t, []reading{
		{"a stated order", column("2/1/1970"), options{DateOrder: "dmy"}, "86400>x"},
		{"an order that another column shows", "a,b,class\n2/1/1970,13/1/1970,x\n", options{}, "86400 1.0368e+06>x"},
		{"stated dates", column("19700102|1700000000"), options{Date: []string{"a"}}, "86400>x; 1.7e+09>x"},
		{"stated text", column("$5|2024-01-01"), options{Text: []string{"a"}}, "$5>x; 2024-01-01>x"},
	})
	checkRefusals(t, []reading{
		{"one stray word", column("2|4|2|4|more"), options{}, `line 6…"more" is not a number`},
		{"a bound", column(measurements(30) + "|<5|<5|<5"), options{}, `"<5" is not a number…likewise f line 33 and 1 more`},
		{"a stray unit", column("5.5 kg|6 kg|7 kg|11 lb"), options{}, `line 5…another unit`},
		{"a bare number among percentages", column("5%|6%|7"), options{}, `line 4…another unit`},
		{"day or month", column("01/02/2024|03/04/2024"), options{}, "line 2…--date-order dmy"},
		{"both orders", column("13/02/2024|14/02/2024|02/15/2024"), options{}, "line 4…--date-order"},
		{"no such day", column("2024-02-28|2024-02-29|2024-02-30"), options{}, "line 4…not a date"},
		{"stated numbers", column("2|4|2|4|more|more"), options{Number: []string{"a"}}, `"more" is not a number`},
		{"two kinds", column("1"), options{Number: []string{"a"}, Text: []string{"1"}}, "another kind"},
	})
}

// pipe hides all that would let a reader go back.
type pipe struct{ io.Reader }

func TestTheOrderOfRowsChangesNoKind(t *testing.T) {
	for name, parts := range map[string][2]string{
		"a word that recurs": {"2|4", "more|more"},
		"the date order":     {"01/02/2024", "13/02/2024"},
		"the decimal mark":   {"1.200", "2,5"},
		"a unit":             {"0", "5%|6%"},
		"dates after gaps":   {"", "2024-01-01"},
		"values after words": {"none", measurements(300)},
	} {
		early := strings.Repeat(parts[0]+"|", 1200)
		rows := func(data *table.Table) []string {
			return slices.Sorted(strings.SplitSeq(strings.TrimPrefix(render(data), "a>class: "), "; "))
		}
		want := rows(mustRead(t, column(parts[1]+"|"+strings.TrimSuffix(early, "|")), options{}))
		for _, batchRows := range []int{400, 5000} {
			r, err := tablefile.NewReader("f", pipe{strings.NewReader(column(early + parts[1]))}, options{BatchRows: batchRows})
			must(t, err)
			data, err := r.ReadAll()
			must(t, err)
			if got := rows(data); !slices.Equal(got, want) {
				t.Errorf("%s: got %q, want %q", name, slices.Compact(got), slices.Compact(want))
			}
		}
	}
}

func TestLaterFilesAreReadAsTheFirstWas(t *testing.T) {
	european := against(t, "day;mass;class\n13/01/1970;1,5;x\n14/01/1970;-999;y\n", options{Missing: []string{"-999"}}, options{})
	words := against(t, "text,class\nrefund my order 1,x\nreset my password 2,y\n", options{}, options{})
	unnamed := against(t, "near,fast,target\nfar,slow,clutter\n", options{Header: "no"}, options{})
	amounts := against(t, column("5 kg|6 kg"), options{}, options{})
	unused := against(t, "id,a,class\n1,2,x\n", options{}, options{})
	unused.Model.Features[0].Unused = true
	checkReadings(t, []reading{
		{"the order, the mark and the gaps", "day;mass\n02/01/1970;1.200\n03/01/1970;-999\n", european, "86400 1200; 172800 NaN"},
		{"unless it shows others", "day,mass\n01/02/1970,1.200\n01/13/1970,3\n", european, "86400 1.2; 1.0368e+06 3"},
		{"one column of words", "text\nrefund my order 5\nreset my password 6\n", words, ": refund my order 5; reset my password 6"},
		{"and a gap", "text\n\"\"\nhello\n", words, ": NaN; hello"},
		{"no header, and new words", "close,quick\nfar,slow\n", unnamed, ": close quick; far slow"},
		{"no header, and a first row of gaps", "NA,\nfar,slow\nfar,slow\n", unnamed, ": NaN NaN; far slow; far slow"},
		{"a unit, or none", "a\n7 kg\n8\n", amounts, ": 7; 8"},
		{"an unused column is not needed", "a\n5\n", unused, ": NaN 5"},
		{"nor read", "a,id\n5,k-1\n", unused, ": NaN 5"},
	})
	checkRefusals(t, []reading{
		{"words under another name, or none", "message\nrefund my order 5\n", words, `missing column "text"…--header no`},
		{"another unit", "a\n7 lb\n", amounts, `"7 lb" has another unit`},
		{"a percentage for a number", "day,mass\n1970-01-01,5%\n", european, `"5%" has another unit`},
	})
}

// remedied returns the options with a refusal's remedies.
func remedied(t *testing.T, o options, err error) options {
	t.Helper()
	refusal, ok := errors.AsType[*tablefile.Refusal](err)
	if !ok || len(refusal.Remedies) == 0 {
		t.Fatalf("no remedy comes with %v", err)
	}
	for _, remedy := range refusal.Remedies {
		if list := map[string]*[]string{"missing": &o.Missing, "text": &o.Text, "ignore": &o.Ignore}[string(remedy.Option)]; list != nil {
			*list = append(*list, remedy.Value)
		} else if one := map[string]*string{"decimal": &o.Decimal, "date_order": &o.DateOrder, "encoding": &o.Encoding}[string(remedy.Option)]; one != nil {
			*one = remedy.Value
		} else {
			for text := range strings.SplitSeq(remedy.Value, ",") {
				line, err := strconv.Atoi(text)
				must(t, err)
				o.SkipLines = append(o.SkipLines, line)
			}
		}
	}
	return o
}

func TestOneRefusalHasEveryFaultAndAWayPast(t *testing.T) {
	var rows strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&rows, "01/02/2024,%d.5,NA,u,v,x\n", i)
	}
	file := "day,mass,gap,note,note,class\n" + rows.String() +
		"01/02/2024,heavy,1,u,v,x\n01/02/2024,1,inf,caf\xe9,v,x\n01/02/2024,1,1,\"two\nlines\",v,\nTotal,3\n"
	checkRefusals(t, []reading{{"all", file, options{}, `both named "note"…line 2, column 1…--date-order…line 1502, column 2…"heavy"…` +
		`line 1503, column 3…infinite…line 1503, column 4…--encoding…line 1504, column 6…missing label…the last column…line 1506: the row has 2 cells`}})
	_, err := read(file, options{})
	if data := mustRead(t, file, remedied(t, options{}, err)); data.Rows != 1502 || len(data.Columns) != 4 {
		t.Errorf("the remedies leave %d rows of %d columns", data.Rows, len(data.Columns))
	}

	strays := column(measurements(200) + "|a|b|c|d|e|f|g|h|i")
	_, err = read(strays, options{})
	if !mustRead(t, strays, remedied(t, options{}, err)).Columns[0].Text {
		t.Error("a column with many strays is not left as text")
	}
	_, err = read(strays+"1,\"open\n", options{})
	if refusal, ok := errors.AsType[*tablefile.Refusal](err); ok && refusal.Remedies != nil || !strings.Contains(err.Error(), "never closed") {
		t.Errorf("a file that no option mends: %v", err)
	}
}

func readFiles(t *testing.T, contents ...string) (*table.Table, error) {
	t.Helper()
	var paths []string
	for k, content := range contents {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint("part", k+1)))
		must(t, os.WriteFile(paths[k], []byte(content), 0o600))
	}
	r, err := tablefile.OpenAll(paths, options{})
	must(t, err)
	defer r.Close()
	return r.ReadAll()
}

func TestNoRemedySkipsMostOfAFile(t *testing.T) {
	_, err := read("a,b,class\n1,2,x\n"+strings.Repeat("1,2,\n", 5), options{})
	if refusal, ok := errors.AsType[*tablefile.Refusal](err); !ok || refusal.Remedies != nil {
		t.Errorf("got %#v", err)
	}
}

func TestSeveralFiles(t *testing.T) {
	for _, c := range []struct {
		files []string
		want  string
	}{
		{[]string{clean, "class;colour;mass;size\ntea;red;2,5;1\n", withoutHeader(clean), parquetOf(t, drinks)}, cleanRead + "; 1 2.5 red>tea; " + cleanRows + "; " + cleanRows},
		{[]string{column("2/1/1970"), column("13/1/1970")}, ": 86400>x; 1.0368e+06>x"},
		{[]string{"a;class\n1,5;x\n", "a;class\n1.200;x\n"}, ": 1.5>x; 1200>x"},
		{[]string{column("2|4|2|4"), column("more|more")}, "4>x; more>x; more>x"},
		{[]string{"1 1:2\n", "2 3:4\n"}, ": 1:2>1; 3:4>2"},
		{[]string{clean, swap(clean, "900.5", "heavy")}, `part2 line 4, column 2 ("mass"): "heavy"`},
		{[]string{clean, "size,class\n1,tea\n"}, `part2: the file does not fit the model: missing column "mass", "colour"`},
		{[]string{column("1"), "a,b,class\n1,2,x\n"}, `part2: column "b" is not in the first file`},
		{[]string{column("1"), "1 1:2\n"}, "part2: LIBSVM data and tables cannot"},
		{[]string{column("1"), "a,class\n"}, "part2: there are no rows"},
	} {
		data, err := readFiles(t, c.files...)
		got := fmt.Sprint(err)
		if err == nil {
			got = render(data)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

// TestFormsThatProgramsWrite reads the files of testdata/forms/write.py.
func TestFormsThatProgramsWrite(t *testing.T) {
	want := render(mustRead(t, fileContent(t, "testdata/forms/reference.csv"), options{}))
	model := against(t, fileContent(t, "testdata/forms/pandas-shown.csv"), options{}, options{NeedLabels: true})
	paths, _ := filepath.Glob("testdata/forms/*")
	paths = slices.DeleteFunc(paths, func(path string) bool { return filepath.Ext(path) == ".py" })
	if len(paths) < 10 || !strings.Contains(want, "when|day|amount|rate|wait|at|region|doors|visits|unknown>class: 1.715062411e+09 NaN ") {
		t.Fatalf("the reference is %s, beside %q", want, paths)
	}
	for _, path := range paths {
		checkReadings(t, []reading{{path, fileContent(t, path), options{}, want}})
		if filepath.Base(path) == "polars.xlsx" { // whose durations do not say whether they are seconds or days
			checkRefusals(t, []reading{{path + " to evaluate", fileContent(t, path), model, `("wait")…bare number`}})
		} else {
			checkReadings(t, []reading{{path + " to evaluate", fileContent(t, path), model, want}})
		}
	}
}

func fileContent(t testing.TB, path string) string {
	t.Helper()
	whole, err := os.ReadFile(path)
	must(t, err)
	return string(whole)
}
