package svmtree

import (
	"cmp"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// Table is rows of raw features: the model does its own scaling and encoding.
// No function changes or keeps its slices.
type Table struct {
	// Names are those of the columns in Numbers. With names, a model finds its
	// columns in any order and ignores others; without, it goes by position.
	Names []string
	// Width is the number of columns in Numbers. Default: len(Names).
	Width int
	// Numbers holds the cells row after row. NaN is a missing value.
	Numbers []float64
	// Text holds the columns of categories, dates or free text. By position
	// they follow the numbers.
	Text []TextColumn
}

// TextColumn is a column of strings, one for each row. "" is a missing value.
type TextColumn struct {
	Name  string
	Cells []string
}

func (t Table) convert(labels []string, weights []float64) (*table.Table, error) {
	width := cmp.Or(t.Width, len(t.Names))
	switch {
	case width < 0 || width > table.MaxFeatures || width == 0 && len(t.Numbers) > 0:
		return nil, problem.Invalid.Errorf("the table needs Names, or a Width from 1 to %d", table.MaxFeatures)
	case len(t.Names) > 0 && len(t.Names) != width:
		return nil, problem.Invalid.Errorf("the table has a Width of %d but %d Names", width, len(t.Names))
	}
	converted := &table.Table{Columns: make([]table.Column, width), Values: slices.Clip(t.Numbers), Labels: slices.Clip(labels), Weights: slices.Clip(weights)}
	for j, name := range t.Names {
		converted.Columns[j].Name = name
	}
	if width > 0 {
		if converted.Rows = len(t.Numbers) / width; len(t.Numbers)%width != 0 {
			return nil, problem.Invalid.Errorf("%d numbers do not make whole rows of %d", len(t.Numbers), width)
		}
	} else if len(t.Text) > 0 {
		converted.Rows = len(t.Text[0].Cells)
	}
	if len(t.Text) > 0 {
		if err := appendText(converted, t.Text); err != nil {
			return nil, err
		}
	}
	return converted, converted.Validate()
}

// appendText widens a table of numbers.
func appendText(t *table.Table, text []TextColumn) error {
	numbers, width := t.Values, len(t.Columns)
	for _, column := range text {
		if len(column.Cells) != t.Rows {
			return problem.Invalid.Errorf("%v has %d cells, but the table has %d rows",
				problem.Column{Index: len(t.Columns), Name: column.Name}, len(column.Cells), t.Rows)
		}
		t.Columns = append(t.Columns, table.Column{Name: column.Name, Text: true})
	}
	t.Values = make([]float64, t.Rows*len(t.Columns))
	for i := range t.Rows {
		copy(t.Row(i), numbers[i*width:][:width])
	}
	for k, source := range text {
		column, codes := &t.Columns[width+k], map[string]float64{"": math.NaN()}
		for i, cell := range source.Cells {
			code, known := codes[cell]
			if !known {
				code = float64(len(column.Categories))
				codes[cell], column.Categories = code, append(column.Categories, cell)
			}
			t.Row(i)[width+k] = code
		}
	}
	return nil
}
