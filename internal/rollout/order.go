package rollout

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/registry"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// reordering returns where each of live's columns is among names, if they are the
// same columns in another order, and otherwise nil. Rows that are sent by
// position keep their meaning only if the new version keeps the old order.
func reordering(live *registry.Loaded, names []string) (positions []int, warning string) {
	order := columnNames(live.Model)
	positions, err := table.MatchNames(order, names)
	if err != nil || len(order) != len(names) || slices.IsSorted(positions) {
		return nil, ""
	}
	return positions, fmt.Sprintf("the columns came in another order than those of %s@%d; rows without names keep its order: %s",
		live.Name, live.Version, table.QuoteList(order))
}

func pick[T any](into, from []T, positions []int) []T {
	for _, j := range positions {
		into = append(into, from[j])
	}
	return into
}

// arrange puts the columns of training rows in live's order, so that the same rows
// give the same model. It returns a warning if it moved any.
func arrange(live *registry.Loaded, rows *table.Table) (warning string) {
	if rows.Names() == nil {
		return ""
	}
	positions, warning := reordering(live, rows.Names())
	if positions != nil {
		var row []float64
		for i := range rows.Rows {
			row = pick(row[:0], rows.Row(i), positions)
			copy(rows.Row(i), row)
		}
		rows.Columns = pick(nil, rows.Columns, positions)
	}
	return warning
}

// inOrderOf returns next with live's order of columns, if they are the same columns.
func inOrderOf(live *registry.Loaded, next *model.Model) (_ *model.Model, err error) {
	names := columnNames(next)
	positions, warning := reordering(live, names)
	if positions == nil {
		return next, nil
	}
	reordered := *next
	reordered.Training = proto.CloneOf(cmp.Or(next.Training, &modelv1.Training{}))
	reordered.Training.Warnings = append(reordered.Training.Warnings, warning)
	reordered.Schema, err = next.Schema.InOrder(pick(nil, names, positions))
	return &reordered, err
}
