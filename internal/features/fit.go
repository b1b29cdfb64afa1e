package features

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Fit learns the encoding, imputation and scaling of a training table, and
// checks every cell of it. The options may be nil.
func Fit(t *table.Table, o *modelv1.TrainOptions, limits table.Limits) (*Schema, error) {
	if err := t.Validate(); err != nil {
		return nil, err
	}
	if t.Sparse != nil {
		return fitSparse(t.Sparse, o, limits)
	}
	if err := limits.CheckSize(t.Rows, len(t.Columns)); err != nil {
		return nil, err
	}
	features, err := fitFeatures(t, o)
	if err != nil {
		return nil, err
	}
	if err := checkIdentifiers(t, features); err != nil {
		return nil, err
	}
	s, err := SchemaFromProto(&modelv1.Schema{Features: features, LeastSum: leastSum(t, features)})
	if err != nil {
		return nil, err
	}
	if err := limits.CheckSize(t.Rows, s.width); err != nil {
		return nil, fmt.Errorf("after one-hot encoding, %w; leave out text columns of many values with --ignore", err)
	}
	return s, nil
}

func fitSparse(rows *table.Sparse, o *modelv1.TrainOptions, limits table.Limits) (*Schema, error) {
	first, width := rows.Span()
	if width == 0 {
		return nil, problem.Invalid.Errorf("the rows have no features")
	}
	if err := limits.CheckSize(len(rows.RowEnds), width); err != nil {
		return nil, err
	}
	for i := range rows.RowEnds {
		indices, values := rows.Row(i)
		for k, value := range values {
			if fault := trainingFault(value, o); fault != "" {
				return nil, entryError(i, indices[k], fault)
			}
		}
	}
	t := rows.Dense(first, width)
	features, err := fitFeatures(t, o)
	if err != nil {
		return nil, err
	}
	return SchemaFromProto(&modelv1.Schema{Features: features, FirstIndex: &first, LeastSum: leastSum(t, features)})
}

func imputes(o *modelv1.TrainOptions) bool { return o.GetImpute() != modelv1.Impute_IMPUTE_UNSPECIFIED }

// trainingFault says why a value cannot be trained on, if it cannot.
func trainingFault(value float64, o *modelv1.TrainOptions) string {
	switch {
	case math.IsNaN(value) && !imputes(o):
		return faultMissing
	case math.IsInf(value, 0):
		return faultInfinite
	case math.Abs(value) > maxRaw:
		return fmt.Sprintf("the value is too large to train on; the limit is %g", maxRaw)
	}
	return ""
}

func fitFeatures(t *table.Table, o *modelv1.TrainOptions) ([]*modelv1.Feature, error) {
	ranges, err := columnRanges(t, o)
	if err != nil {
		return nil, err
	}
	features := make([]*modelv1.Feature, len(t.Columns))
	for j, column := range t.Columns {
		f := &modelv1.Feature{Name: table.Normalise(column.Name)}
		features[j] = f
		switch {
		case ranges[j].least > ranges[j].greatest:
			return nil, problem.Invalid.Errorf("%s has no values: leave it out with --ignore", table.DescribeColumn(j, f.GetName()))
		case column.Text:
			fitCategories(f, t, j, o)
		default:
			f.Min, f.Max = ranges[j].least, ranges[j].greatest
		}
	}
	if imputes(o) {
		fitFills(features, t, o.GetImpute())
	}
	fitScaling(features, t, o)
	return features, nil
}

type valueRange struct{ least, greatest float64 }

func columnRanges(t *table.Table, o *modelv1.TrainOptions) ([]valueRange, error) {
	ranges := slices.Repeat([]valueRange{{math.Inf(1), math.Inf(-1)}}, len(t.Columns))
	for i := range t.Rows {
		for j, value := range t.Row(i) {
			r := &ranges[j]
			if value >= r.least && value <= r.greatest {
				continue
			}
			if fault := trainingFault(value, o); fault != "" {
				return nil, t.CellError(i, j, "%s", fault)
			}
			if !math.IsNaN(value) {
				r.least, r.greatest = min(r.least, value), max(r.greatest, value)
			}
		}
	}
	return ranges, nil
}

func fitCategories(f *modelv1.Feature, t *table.Table, j int, o *modelv1.TrainOptions) {
	uses := make([]int, len(t.Columns[j].Categories))
	for i := range t.Rows {
		if cell := t.Row(i)[j]; !math.IsNaN(cell) {
			uses[int(cell)]++
		}
	}
	counts := map[string]int{}
	for k, category := range t.Columns[j].Categories {
		if uses[k] > 0 {
			counts[table.NormalCategory(category)] += uses[k]
		}
	}
	f.Categories = slices.Sorted(maps.Keys(counts))
	if imputes(o) {
		commonest := slices.MaxFunc(f.GetCategories(), func(a, b string) int { return counts[a] - counts[b] })
		f.Fill = new(float64(slices.Index(f.GetCategories(), commonest)))
	}
}
