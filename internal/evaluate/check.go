package evaluate

import (
	"context"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// CheckTestRows reports, before any time goes into training, why testRows could
// not score a model of trainRows. Faults of trainRows are left for training to name.
func CheckTestRows(ctx context.Context, trainRows, testRows *table.Table, o *modelv1.TrainOptions, limits table.Limits) error {
	schema, schemaErr := features.Fit(ctx, trainRows, o, limits)
	classes, _, classErr := table.Classes(trainRows.Labels, limits)
	if schemaErr != nil || classErr != nil {
		return nil //nolint:nilerr // training meets the same fault at once
	}
	_, err := newTestSet(testRows, schema, classes, limits)
	return err
}
