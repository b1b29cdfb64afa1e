package features

import (
	"fmt"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// inputs says where a raw row has each feature.
type inputs struct {
	names     []string // by position
	positions []int    // by feature
	// needed lists the features that are read, by position. A row may hold these alone.
	needed   []int
	byName   map[string]int // of the needed features
	reorders bool
	hasText  bool
}

func newInputs(stored *modelv1.Schema) inputs {
	features, order := stored.GetFeatures(), stored.GetOrder()
	in := inputs{names: make([]string, len(features)), positions: make([]int, len(features)), byName: map[string]int{}, reorders: len(order) > 0}
	for j := range features {
		f := j
		if in.reorders {
			f = int(order[j])
		}
		in.names[j], in.positions[f] = features[f].GetName(), j
		if !isUnused(features[f]) {
			in.needed = append(in.needed, f)
			in.byName[in.names[j]] = f
			in.hasText = in.hasText || isText(features[f])
		}
	}
	return in
}

// Encoder encodes the rows of one table. Goroutines may share it.
type Encoder struct {
	schema  *Schema
	table   *table.Table
	columns []int // of each needed feature, in the table
	// levels has, for each of the schema's categories, the level of each of its
	// column's strings. It is nil for a column of numbers.
	levels [][]level
}

// Bind matches a valid table's columns to the features: by name when both have
// names, and otherwise by position.
func (s *Schema) Bind(t *table.Table) (Encoder, error) {
	e := Encoder{schema: s, table: t, columns: s.positions}
	var err error
	asIs, hasText := s.glance(t)
	switch {
	case s.wide != nil:
		return e, s.checkWide(t)
	case t.Sparse != nil && s.hasText:
		return e, problem.Invalid.Errorf("the model has text features, which sparse rows cannot hold")
	case t.Sparse != nil:
		e.levels = make([][]level, len(s.categories))
		return e, nil
	case !asIs:
		if e.columns, err = s.findColumns(t); err != nil {
			return e, err
		}
	}
	if hasText {
		err = e.readNumbers()
	}
	e.bindCategories()
	return e, err
}

// glance reports whether a table's columns are the schema's own, in order or
// without names, and whether any is text.
func (s *Schema) glance(t *table.Table) (asIs, hasText bool) {
	asIs = len(t.Columns) == len(s.names)
	named := asIs && len(s.names) > 0 && t.Columns[0].Name != ""
	for j := range t.Columns {
		column := &t.Columns[j]
		if asIs && (named || column.Name != "") {
			asIs = named && column.Name == s.names[j]
		}
		hasText = hasText || column.Text
	}
	return asIs, hasText
}

func (s *Schema) findColumns(t *table.Table) ([]int, error) {
	columns := slices.Repeat([]int{-1}, len(s.features))
	if given := t.Names(); given != nil && s.names[0] != "" {
		err := s.findByName(given, columns)
		if err == nil {
			return columns, nil
		}
		if !table.Positional(s.names) && !table.Positional(given) {
			return nil, fmt.Errorf("the rows do not fit the model: %w", err)
		}
	}
	switch len(t.Columns) {
	case len(s.names):
		return s.positions, nil
	case len(s.needed):
		for j, f := range s.needed {
			columns[f] = j
		}
		return columns, nil
	}
	return nil, problem.Invalid.Errorf("%v has %d features, but the model needs %d", problem.Row(0), len(t.Columns), len(s.names))
}

func (s *Schema) findByName(given []string, columns []int) error {
	var matches int
	for j, name := range given {
		if f, ok := s.byName[name]; ok {
			columns[f] = j
			matches++
		}
	}
	if matches == len(s.needed) && !slices.ContainsFunc(s.needed, func(f int) bool { return columns[f] < 0 }) {
		return nil
	}
	wanted := make([]string, len(s.needed))
	for k, f := range s.needed {
		wanted[k] = s.features[f].GetName()
	}
	found, err := table.MatchNames(wanted, given)
	for k, j := range found {
		columns[s.needed[k]] = j
	}
	return err
}

// truthValues lets a boolean stand for a number, as it does in NumPy.
var truthValues = map[string]float64{"false": 0, "true": 1}

// readNumbers reads text that is sent for a number or a date, as it would be
// read in a file. The encoder then has a copy of the table.
func (e *Encoder) readNumbers() error {
	s, given := e.schema, e.table
	for _, f := range s.needed {
		j, feature := e.columns[f], s.features[f]
		if !given.Columns[j].Text || hasCategories(feature) || isWords(feature) {
			continue
		}
		if e.table == given {
			e.table = &table.Table{Columns: given.Columns, Rows: given.Rows, Values: slices.Clone(given.Values)}
		}
		read := table.CellReader(s.stored.GetReading(), s.Name(f), feature.GetDate())
		for i := range given.Rows {
			cell, ok := &e.table.Row(i)[j], true
			if !math.IsNaN(*cell) {
				text := given.Columns[j].Categories[int(*cell)]
				if *cell, ok = read(text); !ok && !feature.GetDate() {
					*cell, ok = truthValues[table.NormalCategory(text)]
				}
			}
			switch {
			case ok:
			case feature.GetDate():
				return e.cellError(i, f, "the model needs a date here, with its day and month in no doubt, such as 2024-03-01")
			default:
				return e.cellError(i, f, "the model needs a number here, and the text is not one in the unit of training")
			}
		}
	}
	return nil
}

func (e *Encoder) bindCategories() {
	categories := e.schema.categories
	if len(categories) == 0 {
		return
	}
	var total int
	for k := range categories {
		total += len(e.table.Columns[e.columns[categories[k].feature]].Categories)
	}
	e.levels = make([][]level, len(categories))
	levels := make([]level, 0, total)
	for k := range categories {
		c := &categories[k]
		if column := &e.table.Columns[e.columns[c.feature]]; column.Text {
			for _, text := range column.Categories {
				levels = append(levels, c.levelOf(text, e.schema.stored.GetReading()))
			}
			e.levels[k] = levels[len(levels)-len(column.Categories):]
		}
	}
}

// truthWords lets 0 and 1 stand for a boolean, as they do in NumPy.
var truthWords = map[string]string{"0": "false", "1": "true"}

// levelOf reads text that is no category as the training rows were read, if that is known.
func (c *category) levelOf(text string, reading *modelv1.Reading) level {
	if l, ok := c.byText[text]; ok {
		return l
	}
	// A model of format 1 may have kept a spelling such as 101.0.
	if l, ok := c.byText[table.NormalCategory(text)]; ok {
		return l
	}
	name := categoryName(text)
	if l, ok := c.byText[name]; ok {
		return l
	}
	if name == "" || reading != nil && table.IsMissing(reading, text) {
		return c.gap
	}
	if truth, ok := truthWords[name]; ok && reading != nil {
		if l, ok := c.byText[truth]; ok {
			return l
		}
	}
	return c.unseen
}
