// Package wire owns the conversion between the API's messages and the engine's
// tables, options, answers and errors.
package wire

import (
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// Table converts rows or packed, whichever is set, and validates the result.
// Having no rows is an error. The table may share memory with the message and
// with other tables, so its columns and cells must not be changed.
func Table(rows []*svmtreev1.Row, packed *svmtreev1.PackedRows, names []string) (*table.Table, error) {
	t := &table.Table{}
	var err error
	switch {
	case len(rows) > 0 && packed != nil:
		err = problem.Invalid.Errorf("set rows or packed, not both")
	case len(rows) > 0:
		err = fromRows(t, rows, names)
	case packed != nil:
		err = fromPacked(t, packed, names)
	}
	if err == nil {
		err = t.Validate()
	}
	if err == nil && t.Sparse != nil && len(names) > 0 {
		err = problem.Invalid.Errorf("sparse rows are matched by index: leave out feature_names")
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// plainColumns spares the usual request, unnamed numbers, an allocation.
var plainColumns [1024]table.Column

// newColumns returns numeric columns, which are shared unless private is set.
func newColumns(width int, names []string, private bool) ([]table.Column, error) {
	if len(names) == 0 && !private && width <= len(plainColumns) {
		return plainColumns[:width:width], nil
	}
	if len(names) != 0 && len(names) != width {
		return nil, problem.Invalid.Errorf("%v has %d features, but there are %d feature names", problem.Row(0), width, len(names))
	}
	if err := (table.Limits{}).CheckSize(1, width); err != nil {
		return nil, err
	}
	columns := make([]table.Column, width)
	for j, name := range names {
		columns[j].Name = name
	}
	return columns, nil
}
