package tablefile_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func encoded(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	saved, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func TestFormsOfOneFile(t *testing.T) {
	forms := map[string]func(string) string{
		"clean":              func(s string) string { return s },
		"semicolons":         func(s string) string { return swap(s, ",", ";") },
		"tabs":               func(s string) string { return swap(s, ",", "\t") },
		"bars":               func(s string) string { return swap(s, ",", "|") },
		"runs of spaces":     func(s string) string { return swap(s, ",", "   ", "\n", " \n  ") },
		"byte-order mark":    func(s string) string { return "\ufeff" + s },
		"CRLF":               func(s string) string { return swap(s, "\n", "\r\n") },
		"CR":                 func(s string) string { return swap(s, "\n", "\r") },
		"no last line end":   strings.TrimSpace,
		"quotes":             func(s string) string { return `"` + swap(strings.TrimSpace(s), ",", `" , "`, "\n", "\"\n\"") + `"` },
		"padding":            func(s string) string { return swap(s, ",", " ,\u00a0 ") },
		"empty rows":         func(s string) string { return swap(s, "\n", "\n\n  \n") + ",,,\n,\n" },
		"trailing separator": func(s string) string { return swap(s, "\n", ",\n") },
		"one in rows alone":  func(s string) string { return swap(s, "tea\n", "tea,\n", "é\n", "é,\n") },
		"exponents":          func(s string) string { return swap(s, "1200.25", "1.20025E+3", "1.5", "+15e-1") },
		"decimal commas":     func(s string) string { return swap(s, ",", ";", ".", ",") },
		"those, with spaces": func(s string) string { return swap(s, ",", " ", ".", ",") },
		"spaced thousands":   func(s string) string { return swap(s, "1200", "1\u202f200", "-1300", "−1'300") },
		"title":              func(s string) string { return "Drinks, by size\n\n" + s },
		"padded title":       func(s string) string { return "Drinks 2024,,,\nRows,4,,\n,,,\n" + s },
		"title over spaces":  func(s string) string { return "All of the drinks sold in 2024\n" + swap(s, ",", " ") },
		"group names":        func(s string) string { return "Shape,,Look,\n" + s },
		"sep line":           func(s string) string { return "sep=:\r\n" + swap(s, ",", ":") },
		"NumPy's header":     func(s string) string { return "# " + swap(s, ",", " ") },
		"pandas's index":     func(s string) string { return "," + strings.ReplaceAll(strings.TrimSpace(s), "\n", "\n7,") },
		"gzip":               func(s string) string { return gzipped(t, s) },
		"Excel's UTF-16": func(s string) string {
			return encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), swap(s, ",", "\t", "\n", "\r\n"))
		},
	}
	long := render(mustRead(t, pastSample, options{}))
	classified := "size|mass|colour>: " + swap(cleanRows, ">café", "", ">tea", "")
	for name, form := range forms {
		checkReadings(t, []reading{
			{name, form(clean), options{}, cleanRead},
			{name + ", long", form(pastSample), options{BatchRows: 500}, long},
			{name + ", to classify", form(clean), against(t, clean, options{}, options{}), classified},
			{name + ", to evaluate", form(clean), against(t, clean, options{}, options{NeedLabels: true}), cleanRead},
		})
	}
}

func TestCells(t *testing.T) {
	late := "a,b,class\n" + strings.Repeat("1,,x\n", 1100)
	checkReadings(t, []reading{
		{"quoted text", "a,class\n1,\"x,\"\"y\"\"\r\nz\"\n2,5\" nail\n", options{}, "1>x,\"y\"\nz; 2>5\" nail"},
		{"quoted words among spaces", "a class\n1 \"grey soil\"\n2 b\n", options{}, "1>grey soil; 2>b"},
		{"missing values", "a,b,class\n1,NA,x\n,u,y\n?,#N/A,x\nNaN,u,y\n", options{}, "1 NaN>x; NaN u>y; NaN NaN>x; NaN u>y"},
		{"own missing words", "a,class\n" + strings.Repeat("1,x\n", 1100) + "-999,NA\n-,EU\n", options{Missing: []string{"-", "-999"}}, "NaN>NA; NaN>EU"},
		{"text after a long gap", late + "2,red,y\n", options{BatchRows: 300}, "1 NaN>x; 2 red>y"},
		{"codes as text", "zip,class\n01,x\n1,y\n5more,x\n", options{Text: []string{"zip"}}, "01>x; 1>y; 5more>x"},
		{"a number among words", "grade,class\nA,x\nB,y\n3,x\n", options{}, "A>x; B>y; 3>x"},
		{"legacy encoding", encoded(t, charmap.Windows1252, clean), options{Encoding: "windows-1252"}, cleanRead},
		{"thousands commas", swap(clean, "1200.25", `"1,200.25"`, "1000", `"1,000"`), options{Decimal: "."}, cleanRead},
		{"thousands points", swap(clean, ",", ";", "1200.25", "1.200,25", "1000", "1.000", ".", ","), options{Decimal: ","}, cleanRead},
		{"both marks in one number", "a;class\n1.200,5;x\n900;y\n1.300;x\n", options{}, "1200.5>x; 900>y; 1300>x"},
		{"three decimals", "a;class\n1,234;1,0\n5,678;2,0\n", options{}, "1.234>1.0; 5.678>2.0"},
		{"decimal commas without a header", "1,5;2,5;1\n3,5;4,5;2\n", options{}, "1.5 2.5>1; 3.5 4.5>2"},
		{"a late decimal comma", "a;class\n" + strings.Repeat("1;x\n", 1100) + "2,5;y\n", options{}, "2.5>y"},
		{"quoted decimal commas", "a,b,class\n" + strings.Repeat("\"1,5\",2,x,\n", 1100) + "-3,4,5,\n", options{}, "1.5 2>x; -3 4>5"},
		{"unpaired quotes among tabs", "text\tclass\n\"Win big\tspam\n\"Hi\" she said\tham\nbye\"\tham\n", options{}, `"Win big>spam; "Hi" she said>ham; bye">ham`},
		{"an unpaired quote in the last column", "class\ttext\nspam\t\"Win\nham\thi\nham\t\"bye\n", options{Label: "1"}, `"Win>spam; hi>ham; "bye>ham`},
		{"line breaks in quotes among tabs", "class\ttext\nspam\t\"a\n\nb\"\nham\t\"c\td\"\"\"\n", options{Label: "1"}, "a\n\nb>spam; c\td\">ham"},
		{"and tabs in those", "class\ttext\tn\nham\t\"a\tb\nc\"\t1\nspam\td\t2\n", options{Label: "1"}, "a\tb\nc 1>ham; d 2>spam"},
		{"units left out", swap(clean, "class\n", "class\nm,kg,,\n"), options{SkipLines: []int{2}}, cleanRead},
	})
}

func TestARowOfGapsKeepsItsPlaceAmongTheAnswers(t *testing.T) {
	model := func(o options) options { return against(t, "a,b,class\n1,2,x\n3,4,y\n", options{}, o) }
	words := against(t, "red,1,2,3,x\nblue,3,4,5,y\n", options{}, options{})
	single := against(t, "a,class\n1,x\n3,y\n", options{}, options{})
	const labelled = "a,b,class\n1,2,x\n,,\n3,4,y\n"
	checkReadings(t, []reading{
		{"but not at the end", "a,b\n,\n1,2\n\n,\n,\n3,4\n,\n", model(options{}), ": NaN NaN; 1 2; NaN NaN; NaN NaN; 3 4"},
		{"past the sample", "a,b\n" + strings.Repeat("1,2\n", 1100) + ",\n,\n3,4\n5,6\n,\n", model(options{}), "1 2; NaN NaN; NaN NaN; 3 4; 5 6"},
		{"an empty line in one column", "a\n1\n2\n\n3\n\n", single, ": 1; 2; NaN; 3"},
		{"even past the sample", "a\n" + strings.Repeat("1\n", 1100) + "\n3\n", single, "1; NaN; 3"},
		{"but not between all rows", "a\n\n1\n\n2\n\n3\n", single, ": 1; 2; 3"},
		{"with no header", ",\n1,2\n", model(options{}), ": NaN NaN; 1 2"},
		{"in a workbook", workbook(t, "\na,b\n1,2\n\n3,4\n"), model(options{}), ": 1 2; NaN NaN; 3 4"},
		{"or a row that looks like a title", "green,,,\nred,7,2,3\nblue,7,2,3\n", words, ": green NaN NaN NaN; red 7 2 3; blue 7 2 3"},
		{"unless it is to be evaluated", labelled, model(options{NeedLabels: true}), ": 1 2>x; 3 4>y"},
		{"or trained on", labelled, options{}, ": 1 2>x; 3 4>y"},
	})
}

func TestFaultyCells(t *testing.T) {
	checkRefusals(t, []reading{
		{"stray word", swap(clean, "900.5", "heavy"), options{}, `f line 4, column 2 ("mass"): "heavy" is not a number…--text`},
		{"late stray word", pastSample + "1,x,red,tea\n", options{}, `line 1206, column 2 ("mass")`},
		{"missing label", clean + "1,2,red,\n", options{}, "line 6, column 4…missing label"},
		{"infinity", swap(clean, "900.5", "-Inf"), options{}, "line 4, column 2…infinite"},
		{"overflow", swap(clean, "900.5", "1e999"), options{}, "infinite"},
		{"hexadecimal", swap(clean, "900.5", "0x1p2"), options{}, "not a number"},
		{"thousands commas", "a,class\n\"1,200\",x\n\"1,300\",y\n", options{}, "line 2, column 1…--decimal"},
		{"thousands points", "a;class\n900;x\n1.300;y\n", options{}, "line 3, column 1…--decimal"},
		{"both marks", "a;class\n1.5;x\n1,300;y\n", options{}, "line 3…--decimal"},
		{"wrong groups", "a;class\n1,5;x\n1.30;y\n", options{Decimal: ","}, "line 3…not a number"},
		{"legacy encoding", encoded(t, charmap.Windows1252, clean), options{}, "line 2, column 4…--encoding"},
		{"UTF-16 without a mark", encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), clean), options{}, "--encoding"},
		{"short row", pastSample + "1,2,red\n", options{}, "line 1206: the row has 3 cells, but the table has 4"},
		{"long row", pastSample + "1,2,3,red,tea\n", options{}, "line 1206: the row has 5 cells"},
		{"open quote", swap(clean, "900.5,red", `900.5,"red`), options{}, "line 4: the quote that opens column 3 is never closed"},
		{"open quote before another", "a,class\n1,\"x\n2,\"y\"\n", options{}, "line 2…never closed"},
	})
}
