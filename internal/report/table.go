package report

import (
	"io"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// Column is a table's column.
type Column struct {
	Title  string
	Number bool // aligned to the right
}

// Table writes rows in columns that line up, whatever their script. Every cell
// is made printable. If no column has a title there is no header.
func Table(w io.Writer, columns []Column, rows [][]string) error {
	layout := table.NewWriter()
	style := layout.Style()
	style.Options = table.OptionsNoBordersAndSeparators
	style.Box.PaddingLeft, style.Box.PaddingRight = "", "  "
	style.Format.Header = text.FormatDefault
	layout.SuppressTrailingSpaces()

	var titles []string
	var configs []table.ColumnConfig
	for i, column := range columns {
		titles = append(titles, column.Title)
		if column.Number {
			configs = append(configs, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
		}
	}
	layout.SetColumnConfigs(configs)
	if strings.Join(titles, "") != "" {
		layout.AppendHeader(printableRow(titles))
	}
	for _, row := range rows {
		layout.AppendRow(printableRow(row))
	}
	_, err := io.WriteString(w, layout.Render()+"\n")
	return err
}

func printableRow(cells []string) table.Row {
	row := make(table.Row, len(cells))
	for i, cell := range cells {
		row[i] = Printable(cell)
	}
	return row
}

// grid is a table that the terminal and the page show alike.
type grid struct {
	Columns []Column
	Rows    [][]string
}

func (g *grid) add(cells ...string) { g.Rows = append(g.Rows, cells) }

// notes is a grid of plain lines.
func notes(lines ...string) grid {
	g := grid{Columns: textColumns("")}
	for _, line := range lines {
		g.add(line)
	}
	return g
}

func textColumns(titles ...string) []Column   { return columnsOf(titles, false) }
func numberColumns(titles ...string) []Column { return columnsOf(titles, true) }

func columnsOf(titles []string, number bool) []Column {
	columns := make([]Column, len(titles))
	for i, title := range titles {
		columns[i] = Column{Title: title, Number: number}
	}
	return columns
}

// writeGrids writes the grids that have rows, with an empty line between them.
func writeGrids(w io.Writer, grids ...grid) error {
	separator := ""
	for _, g := range grids {
		if len(g.Rows) == 0 {
			continue
		}
		if _, err := io.WriteString(w, separator); err != nil {
			return err
		}
		if err := Table(w, g.Columns, g.Rows); err != nil {
			return err
		}
		separator = "\n"
	}
	return nil
}
