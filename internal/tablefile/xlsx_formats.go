package tablefile

import (
	"archive/zip"
	"bytes"
	"io"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

// timeMark starts the text of a cell that holds a time, and twice that of a
// date. It is a noncharacter, which no workbook's text has.
const timeMark = "\ufdd0"

// markTimes replaces a workbook's number formats, which would round its values.
// Excelize streams each cell as text alone, so a format that prints a mark is how
// a date can be told from a number. Asking for raw values would turn TRUE into 1.
func markTimes(book *excelize.File, mark bool) error {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	marks := make([]int, len(book.Styles.CellXfs.Xf))
	for k := range marks {
		if style, err := book.GetStyle(k); err == nil && mark {
			marks[k] = timeMarks(style)
		}
	}
	var formats [3]*int
	for n := 1; n < len(formats); n++ {
		prefix := `"` + strings.Repeat(timeMark, n)
		k, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(prefix + `"0.0000000000;` + prefix + `-"0.0000000000`)})
		if err != nil {
			return err
		}
		formats[n] = book.Styles.CellXfs.Xf[k].NumFmtID
	}
	book.Styles.CellXfs.Xf = book.Styles.CellXfs.Xf[:len(marks)]
	for k, n := range marks {
		if book.Styles.CellXfs.Xf[k].NumFmtID = formats[n]; n == 0 {
			book.Styles.CellXfs.Xf[k].NumFmtID = new(-1) // no format, where General would round
		}
	}
	return nil
}

// formatLiteral matches what is no code in a number format: quoted or escaped
// text, and a colour, a condition or a locale.
var formatLiteral = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general|am/pm`)

// timeMarks returns 2 for the style of a date, 1 for that of a time or a
// duration, and otherwise 0. The built-in formats are in ECMA-376, 18.8.30.
func timeMarks(style *excelize.Style) int {
	if style.CustomNumFmt != nil {
		switch code := formatLiteral.ReplaceAllString(strings.ToLower(*style.CustomNumFmt), ""); {
		case strings.ContainsAny(code, "yd"):
			return 2
		case strings.ContainsAny(code, "hs"):
			return 1
		case strings.Contains(code, "m"):
			return 2
		}
		return 0
	}
	switch id := style.NumFmt; {
	case (id >= 18 && id <= 21) || (id >= 45 && id <= 47) || id == 32 || id == 33:
		return 1
	case (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58):
		return 2
	}
	return 0
}

// hasFormulas spares most workbooks a look at their cells' formulas, for which
// Excelize holds the whole sheet in memory.
func hasFormulas(whole *io.SectionReader) bool {
	archive, err := zip.NewReader(whole, whole.Size())
	if err != nil {
		return false
	}
	var found formulaFinder
	for _, part := range archive.File {
		if !strings.Contains(part.Name, "worksheets/") {
			continue
		}
		if content, err := part.Open(); err == nil {
			_, _ = io.Copy(&found, content) // damage is reported with the rows
			_ = content.Close()
		}
	}
	return found.found
}

// formulaFinder looks for the end of a formula's element in what is written to it.
type formulaFinder struct {
	window []byte
	found  bool
}

func (f *formulaFinder) Write(text []byte) (int, error) {
	f.window = append(append(f.window[:0], f.window[max(0, len(f.window)-3):]...), text...)
	if bytes.Contains(f.window, []byte("</f>")) || bytes.Contains(f.window, []byte(":f>")) {
		f.found = true
		return 0, io.EOF
	}
	return len(text), nil
}
