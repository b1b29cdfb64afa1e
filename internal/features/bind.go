package features

import (
	"fmt"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// Encoder scales the rows of one table.
type Encoder struct {
	schema *Schema
	table  *table.Table
	// mapping is nil when the table is numbers in the schema's own order.
	mapping *mapping
}

// mapping says where a table keeps each feature.
type mapping struct {
	columns []int
	// codes maps a text column's categories to the feature's, or to unseen.
	codes [][]int
}

const unseen = -1

// Bind matches a valid table's columns to the features: by name when both have
// names, and otherwise by position.
func (s *Schema) Bind(t *table.Table) (Encoder, error) {
	e := Encoder{schema: s, table: t}
	if t.Sparse != nil {
		if s.hasText {
			return e, problem.Invalid.Errorf("the model has text features, which sparse rows cannot hold")
		}
		return e, nil
	}
	if s.matchesAsIs(t) {
		return e, nil
	}
	columns, err := s.findColumns(t)
	if err != nil {
		return e, err
	}
	e.mapping = &mapping{columns: columns, codes: make([][]int, len(columns))}
	for f, j := range columns {
		if !t.Columns[j].Text {
			continue
		}
		if i := t.FirstPresent(j); i >= 0 && !isText(s.features[f]) {
			return e, t.CellError(i, j, "the model needs a number here, not text")
		}
		for _, category := range t.Columns[j].Categories {
			e.mapping.codes[f] = append(e.mapping.codes[f], s.categoryCode(f, table.NormalCategory(category)))
		}
	}
	return e, nil
}

func (s *Schema) categoryCode(f int, category string) int {
	if code, found := slices.BinarySearch(s.features[f].GetCategories(), category); found {
		return code
	}
	return unseen
}

func (s *Schema) matchesAsIs(t *table.Table) bool {
	if s.hasText || len(t.Columns) != len(s.names) {
		return false
	}
	var named, same int
	for j := range t.Columns {
		column := &t.Columns[j]
		if column.Text {
			return false
		}
		if column.Name != "" {
			named++
			if column.Name == s.names[j] {
				same++
			}
		}
	}
	return named == 0 || same == len(s.names)
}

func (s *Schema) findColumns(t *table.Table) ([]int, error) {
	given := t.Names()
	if given != nil && s.names[0] != "" {
		columns, err := table.MatchNames(s.names, given)
		if err == nil {
			return columns, nil
		}
		if !table.Positional(s.names) && !table.Positional(given) {
			return nil, fmt.Errorf("the rows do not fit the model: %w", err)
		}
	}
	if len(t.Columns) != len(s.names) {
		return nil, problem.Invalid.Errorf("row 1 has %d features, but the model needs %d", len(t.Columns), len(s.names))
	}
	columns := make([]int, len(s.names))
	for j := range columns {
		columns[j] = j
	}
	return columns, nil
}
