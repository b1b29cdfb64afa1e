package features

import (
	"context"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Fit surveys a training table and fits the scale of the options, which may be nil.
func Fit(ctx context.Context, t *table.Table, o *modelv1.TrainOptions, limits table.Limits) (*Schema, error) {
	c, err := Survey(ctx, nil, t, o, limits)
	if err != nil {
		return nil, err
	}
	return c.Fit(o.GetScale())
}

// Fit returns the encoding of the columns under a scale, by default min-max.
func (c *Columns) Fit(scale modelv1.Scale) (*Schema, error) {
	if c.wide != nil {
		return c.fitWide(scale)
	}
	stored := &modelv1.Schema{FirstIndex: c.firstIndex, FarDistance: c.far, Ranked: scale == modelv1.Scale_SCALE_RANK}
	if stored.Reading = proto.CloneOf(c.table.Reading); stored.Reading != nil {
		stored.Reading.Findings = nil
	}
	for j := range c.columns {
		stored.Features = append(stored.Features, c.feature(j))
	}
	if stored.Ranked {
		c.fitRanks(stored.Features)
	} else {
		fitScaling(stored.Features, c.table, scale, c.options.GetKernel())
	}
	stored.LeastSum = c.findLeastSum(stored.Features)
	s, err := SchemaFromProto(stored)
	if err != nil {
		return nil, err
	}
	if err := c.limits.CheckSize(c.table.Rows, len(s.sources)); err != nil {
		return nil, problem.Limit.Errorf("after one-hot encoding, %w; leave out text columns of many values with %v", err, problem.Option("ignore"))
	}
	return s.balanced(), nil
}

// feature returns all of column j's feature but its scale.
func (c *Columns) feature(j int) *modelv1.Feature {
	col := &c.columns[j]
	f := &modelv1.Feature{Name: col.name}
	switch col.use {
	case leftOut:
		f.LeftOut = true
	case asWords:
		f.Vocabulary = col.vocabulary
	case asConstant:
		f.Constant, f.Min, f.Max = true, col.least, col.least
	case asCategories:
		f.Categories, f.Pooled, f.Open = col.levels.names, col.levels.pooled, col.levels.open
		f.Codes = !c.table.Columns[j].Text
		if c.imputes() {
			f.Fill = new(float64(slices.Index(f.Categories, col.levels.commonest)))
		} else {
			f.GapFill, f.GapIndicator = new(0.0), c.indicatesGaps(j)
		}
	case asNumber:
		f.Min, f.Max, f.Floor = col.least, col.greatest, col.floor()
		if c.imputes() {
			f.Fill = new(c.imputed(j))
		} else {
			f.GapFill, f.GapIndicator = new(median(col.sample)), c.indicatesGaps(j)
		}
		if f.Date = col.date; f.Date {
			f.Calendar, f.CalendarRanges = c.varyingParts(j)
		}
	}
	return f
}

// imputed returns the mean or the median of numeric column j.
func (c *Columns) imputed(j int) float64 {
	col := &c.columns[j]
	present := make([]float64, 0, c.table.Rows)
	var sum float64 // above the minimum, which keeps the digits of timestamps
	for i := range c.table.Rows {
		if value := c.table.Row(i)[j]; !math.IsNaN(value) {
			present = append(present, value)
			sum += value - col.least
		}
	}
	if c.options.GetImpute() == modelv1.Impute_IMPUTE_MEDIAN {
		slices.Sort(present)
		return median(present)
	}
	return min(col.greatest, col.least+sum/float64(len(present)))
}
