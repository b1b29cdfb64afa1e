package tablefile

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/svmtree/svmtree/internal/table"
)

// sheetSource reads one sheet of a workbook.
type sheetSource struct {
	origin
	rows *excelize.Rows
	row  int
	skip []int
}

func (r *Reader) openWorkbook(content io.Reader) (s source, err error) {
	defer r.survive(&err)
	whole, err := r.buffer(content)
	if err != nil {
		return nil, err
	}
	book, err := excelize.OpenReader(whole, excelize.Options{UnzipSizeLimit: maxUnpackedBytes})
	if err != nil {
		return nil, r.errorf("this cannot be read as an .xlsx workbook: %s", err.Error())
	}
	r.closers = append(r.closers, book)
	// Number formats would round values. Asking for raw values instead would
	// turn TRUE into 1.
	if book.Styles != nil {
		book.Styles.CellXfs = nil
	}
	sheet, err := r.chooseSheet(book)
	if err != nil {
		return nil, err
	}
	rows, err := book.Rows(sheet)
	if err != nil {
		return nil, r.unreadable(err)
	}
	r.closers = slices.Insert(r.closers, 0, io.Closer(rows))
	r.unit = "row"
	if len(book.GetSheetList()) > 1 {
		r.name += fmt.Sprintf(" (--sheet %q)", sheet)
	}
	return &sheetSource{origin: r.origin, rows: rows, skip: r.options.SkipLines}, nil
}

func (r *Reader) chooseSheet(book *excelize.File) (string, error) {
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return "", r.errorf("this is a zip archive but no workbook: unpack it first")
	}
	if wanted := r.options.Sheet; wanted != "" {
		if k := slices.IndexFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, wanted) }); k >= 0 {
			return sheets[k], nil
		}
		return "", r.errorf("--sheet: there is no sheet %q; the workbook has %s", wanted, table.QuoteList(sheets))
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

func (s *sheetSource) traits() traits { return traits{format: "an .xlsx workbook", ragged: true} }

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
	if r.reset(s.row); !slices.Contains(s.skip, s.row) {
		for _, text := range texts {
			r.addText([]byte(text))
		}
	}
	return nil
}
