// Package features owns what each column is, and its encoding to the numbers
// that a kernel sees.
package features

import (
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const (
	// maxRaw bounds training values, so that their squares can be summed.
	maxRaw = 1e150
	// maxScaled bounds scaled training values, so that a float32 kernel can
	// sum their squares.
	maxScaled = 1e15
	// clampScaled is the least magnitude to which a wild value is cut back.
	clampScaled = 1e6
	// rangeSlack is the share of a feature's training range by which a value
	// may pass either end and still count as inside.
	rangeSlack = 0.1
)

// Schema turns raw rows into scaled ones. It never changes once built.
type Schema struct {
	stored   *modelv1.Schema
	features []*modelv1.Feature
	names    []string
	scaling  kernel.Scaling
	starts   []int // each feature's first scaled column
	width    int
	hasText  bool

	// The row of zeros, scaled, and its distance from the training range.
	zeros         []float32
	zeroExcess    []float64
	zerosDistance float64
}

// insideRange returns the values of a numeric feature that need no further check.
func insideRange(f *modelv1.Feature) (low, high float64) {
	if span := f.GetMax() - f.GetMin(); span > 0 {
		return f.GetMin() - rangeSlack*span, f.GetMax() + rangeSlack*span
	}
	reach := min(maxRaw, clampScaled/math.Abs(f.GetFactor()))
	return f.GetCenter() - reach, f.GetCenter() + reach
}

// Width is the length of a scaled row, after one-hot encoding.
func (s *Schema) Width() int { return s.width }

// Proto returns the schema's stored form, which the caller must not change.
func (s *Schema) Proto() *modelv1.Schema { return s.stored }

// Features describes the columns that a raw row must have.
func (s *Schema) Features() []*modelv1.FeatureSummary {
	summaries := make([]*modelv1.FeatureSummary, len(s.features))
	for j, f := range s.features {
		summaries[j] = &modelv1.FeatureSummary{Name: f.GetName(), Categories: f.GetCategories()}
	}
	return summaries
}

// SchemaFromProto validates a stored schema, which it keeps.
func SchemaFromProto(stored *modelv1.Schema) (*Schema, error) {
	s := &Schema{stored: stored, features: stored.GetFeatures()}
	if len(s.features) == 0 || len(s.features) > table.MaxFeatures {
		return nil, problem.Invalid.Errorf("the schema has %d features", len(s.features))
	}
	for j, f := range s.features {
		if fault := featureFault(f); fault != "" {
			return nil, problem.Invalid.Errorf("%s %s", table.DescribeColumn(j, f.GetName()), fault)
		}
		s.names = append(s.names, f.GetName())
		low, high := insideRange(f)
		s.scaling.Add(f.GetCenter(), f.GetFactor(), low, high)
		s.starts = append(s.starts, s.width)
		s.width += max(1, len(f.GetCategories()))
		s.hasText = s.hasText || isText(f)
	}
	if stored.GetRemainder() {
		s.width++
	}
	if stored.GetFirstIndex() > 1 || (s.indexed() && s.hasText) || (stored.GetRemainder() && !s.indexed()) {
		return nil, problem.Invalid.Errorf("the schema's LIBSVM indices are inconsistent")
	}
	if sum := stored.GetLeastSum(); !(sum >= 0) || math.IsInf(sum, 0) {
		return nil, problem.Invalid.Errorf("the schema's least sum is negative or not a number")
	}
	if err := checkNames(s.names); err != nil {
		return nil, err
	}
	if !s.hasText {
		s.prepareZeros()
	}
	return s, nil
}

// indexed reports whether the features are LIBSVM indices.
func (s *Schema) indexed() bool { return s.stored.FirstIndex != nil }

func isText(f *modelv1.Feature) bool { return len(f.GetCategories()) > 0 }

// featureFault says what is wrong with a feature, if anything is.
func featureFault(f *modelv1.Feature) string {
	if f == nil {
		return "is empty"
	}
	for _, value := range []float64{f.GetCenter(), f.GetMin(), f.GetMax(), f.GetFill()} {
		if !(math.Abs(value) <= maxRaw) {
			return "has a value that is too large or not a number"
		}
	}
	if categories := f.GetCategories(); isText(f) {
		if !slices.IsSorted(categories) || len(slices.Compact(slices.Clone(categories))) != len(categories) {
			return "has categories that repeat or are out of order"
		}
		if !table.IsPosition(f.GetFill(), len(categories)) {
			return "has a fill that is not one of its categories"
		}
		return ""
	}
	if f.GetMin() > f.GetMax() {
		return "has a range that ends before it starts"
	}
	low, high := insideRange(f)
	if reach := max(f.GetCenter()-low, high-f.GetCenter()) * math.Abs(f.GetFactor()); !(reach <= maxScaled) {
		return "has values too large for the kernel: use --scale minmax or standard"
	}
	return ""
}

// checkNames requires that all names are empty, or all are distinct.
func checkNames(names []string) error {
	if !slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
		return nil
	}
	if j := slices.Index(names, ""); j >= 0 {
		return problem.Invalid.Errorf("column %d has no name, though others have", j+1)
	}
	_, err := table.MatchNames(names, names)
	return err
}

// IndexedSchema is the schema of a LIBSVM model, whose features are the indices
// from first (0 or 1) on. A feature whose Min equals its Max has no known range.
//
// With remainder, scaled rows have one more column, which must be zero in every
// support vector. It makes entries at other indices count as they do in
// LIBSVM; without it they are dropped, as svm-scale drops them.
func IndexedSchema(first uint32, features []*modelv1.Feature, remainder bool) (*Schema, error) {
	return SchemaFromProto(&modelv1.Schema{Features: features, FirstIndex: &first, Remainder: remainder})
}
