package tablefile

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/table/notation"
)

// sheetSource reads one sheet of a workbook.
type sheetSource struct {
	origin
	book  *excelize.File
	sheet string
	rows  *excelize.Rows
	row   int
	skip  []int
	epoch float64 // the workbook's number for 1 January 1970
	// A program that cannot calculate a formula stores nothing for it, or else 0
	// and a request to calculate on opening.
	formulas, uncalculated bool
}

func (in *input) openWorkbook(whole *io.SectionReader, o *Options) (_ source, err error) {
	defer in.survive(&err)
	if whole.Size() > maxBufferedBytes {
		return nil, in.tooBig("the workbook", maxBufferedBytes)
	}
	book, err := excelize.OpenReader(io.NewSectionReader(whole, 0, whole.Size()), excelize.Options{UnzipSizeLimit: maxUnpackedBytes})
	if err != nil {
		return nil, in.errorf("this cannot be read as an .xlsx workbook: %s", err.Error())
	}
	in.closers = append(in.closers, book)
	s := &sheetSource{origin: in.origin, book: book, skip: o.SkipLines, epoch: 25569, formulas: hasFormulas(whole)}
	// A model that knows nothing of dates was trained on their stored numbers.
	if err := markTimes(book, o.Model == nil || o.Model.GetReading() != nil || slices.ContainsFunc(o.Model.GetFeatures(), isDate)); err != nil {
		return nil, in.unreadable(err)
	}
	if props, err := book.GetWorkbookProps(); err == nil && props.Date1904 != nil && *props.Date1904 {
		s.epoch = 24107
	}
	if props, err := book.GetCalcProps(); err == nil && props.FullCalcOnLoad != nil {
		s.uncalculated = *props.FullCalcOnLoad
	}
	if s.sheet, err = s.chooseSheet(o.Sheet); err != nil {
		return nil, err
	}
	if s.rows, err = book.Rows(s.sheet); err != nil {
		return nil, in.unreadable(err)
	}
	in.closers = append(in.closers, s.rows)
	if s.unit = "row"; len(book.GetSheetList()) > 1 {
		s.name += fmt.Sprintf(" (sheet %q)", s.sheet)
	}
	return s, nil
}

func (s *sheetSource) chooseSheet(wanted string) (string, error) {
	book := s.book
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return "", s.errorf("this is a zip archive but no workbook: unpack it first")
	}
	if wanted != "" {
		if k := slices.IndexFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, wanted) }); k >= 0 {
			return sheets[k], nil
		}
		return "", s.errorf("%v: there is no sheet %q; the workbook has %s", optionSheet, wanted, table.QuoteList(sheets))
	}
	for _, sheet := range sheets {
		if visible, _ := book.GetSheetVisible(sheet); len(sheets) == 1 || (visible && holdsTable(book, sheet)) {
			return sheet, nil
		}
	}
	return sheets[0], nil
}

// holdsTable tells a table from a cover sheet, by two rows of several cells.
func holdsTable(book *excelize.File, sheet string) bool {
	rows, err := book.Rows(sheet)
	if err != nil {
		return false
	}
	var found int
	for n := 0; n < sampleRows && found < 2 && rows.Next(); n++ {
		texts, _ := rows.Columns() // a sheet that cannot be read is no table
		if len(slices.DeleteFunc(texts, func(text string) bool { return text == "" })) > 1 {
			found++
		}
	}
	return rows.Close() == nil && found == 2
}

func (s *sheetSource) traits() traits {
	return traits{origin: s.origin, format: formatXLSX, ragged: true}
}

func (s *sheetSource) next(r *record) (err error) {
	defer s.survive(&err)
	if !s.rows.Next() {
		if err := s.rows.Error(); err != nil {
			return s.unreadable(err)
		}
		return io.EOF
	}
	s.row++
	texts, err := s.rows.Columns()
	if err != nil {
		return s.unreadable(err)
	}
	if len(texts) == 0 {
		texts = []string{"", ""} // bare separators, as the row would be in a CSV file
	}
	if r.reset(s.row); !slices.Contains(s.skip, s.row) {
		for j, text := range texts {
			r.cells = append(r.cells, s.cell(j, text))
		}
	}
	return nil
}

func (s *sheetSource) cell(j int, text string) cell {
	if s.formulas && (text == "" || (text == "0" && s.uncalculated)) {
		name, _ := excelize.CoordinatesToCellName(j+1, s.row)
		formula, _ := s.book.GetCellFormula(s.sheet, name)
		// A result of empty text has a type; one that was never calculated has none.
		if kind, _ := s.book.GetCellType(s.sheet, name); formula != "" && kind != excelize.CellTypeFormula {
			return cell{kind: unstoredCell}
		}
	}
	if !strings.HasPrefix(text, timeMark) {
		return storedCell(trim([]byte(text)))
	}
	stored, dated := strings.CutPrefix(text[len(timeMark):], timeMark)
	days, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil:
		return cell{text: trim([]byte(stored))}
	case !dated:
		return cell{kind: clockCell, number: notation.ToMillisecond(days * secondsPerDay)}
	case days < 60 && days > 0 && s.epoch == 25569: // before the 29 February 1900 that Excel believes in
		days++
	}
	return cell{kind: dateCell, number: notation.ToMillisecond((days - s.epoch) * secondsPerDay)}
}
