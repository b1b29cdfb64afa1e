// Package features owns what each column is, and its encoding to the numbers
// that a kernel sees. Survey decides what the columns are, Fit scales them into
// a Schema, and Bind makes an Encoder for a table of new rows.
package features

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Schema turns raw rows into encoded ones. It never changes once built.
type Schema struct {
	stored   *modelv1.Schema
	features []*modelv1.Feature
	inputs
	layout
}

// SchemaFromProto validates a stored schema, which it keeps.
func SchemaFromProto(stored *modelv1.Schema) (*Schema, error) {
	if err := validate(stored); err != nil {
		return nil, err
	}
	s := newSchema(stored)
	if weights := stored.GetWeights(); s.Width() == 0 || (len(weights) > 0 && len(weights) != s.unweighted) {
		return nil, problem.Invalid.Errorf("the schema has %d weights for %d encoded columns", len(weights), s.unweighted)
	}
	return s, nil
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

func newSchema(stored *modelv1.Schema) *Schema {
	return &Schema{stored: stored, features: stored.GetFeatures(), inputs: newInputs(stored), layout: newLayout(stored)}
}

// Proto returns the schema's stored form, which the caller must not change.
func (s *Schema) Proto() *modelv1.Schema { return s.stored }

// Width is the length of an encoded row.
func (s *Schema) Width() int { return len(s.sources) + s.terms }

// Sources returns the feature that each encoded column comes from, as an index
// into the stored features. Of a sparse row it has only the dense columns, which
// come first. The caller must not change it.
func (s *Schema) Sources() []int32 { return s.sources }

// Name returns the name of feature f, or else its position.
func (s *Schema) Name(f int) string {
	if s.wide != nil {
		return fmt.Sprint("index ", s.wide.indices[f])
	}
	return cmp.Or(s.features[f].GetName(), table.PositionName(s.positions[f]))
}

// Features describes the columns of a raw row, in order.
func (s *Schema) Features() []*modelv1.FeatureSummary {
	summaries := make([]*modelv1.FeatureSummary, len(s.features))
	for f, feature := range s.features {
		summary := &modelv1.FeatureSummary{Name: feature.GetName(), Kind: kindOf(feature), Unused: isUnused(feature)}
		if isWords(feature) || feature.GetDate() || feature.GetLeftOut() {
			summary.Categories = []string{"(any text)"} // a client of 0.1.0 sends text only where there are categories
		} else if isText(feature) {
			summary.Categories = feature.GetCategories()
		}
		summaries[s.positions[f]] = summary
	}
	return summaries
}

// Weighted returns the schema with each encoded column times its weight, which
// must be finite and not negative. Columns of weight 0 are dropped, and one
// must remain.
func (s *Schema) Weighted(weights []float32) *Schema {
	stored := proto.CloneOf(s.stored)
	if len(stored.Weights) == 0 {
		stored.Weights = slices.Repeat([]float32{1}, s.unweighted)
	}
	for k, earlier := range stored.Weights {
		if earlier != 0 {
			stored.Weights[k], weights = earlier*weights[0], weights[1:]
		}
	}
	return newSchema(stored)
}

// minorShare is the part of an even share of importance under which the model
// hardly uses a feature.
const minorShare = 0.1

// WithImportance returns the schema in which the numbers that a model hardly
// uses are held to their ranges, and so never put a row out of range. The
// shares, one for each feature, add up to 1. A textbook SVM is left as it is.
func (s *Schema) WithImportance(shares []float64) *Schema {
	if len(s.numbers) == 0 || !s.stored.GetRanked() && len(s.stored.GetWeights()) == 0 {
		return s
	}
	stored := proto.CloneOf(s.stored)
	for _, n := range s.numbers {
		stored.Features[n.feature].Minor = shares[n.feature]*float64(len(s.needed)) < minorShare
	}
	return newSchema(stored)
}

// InOrder returns the schema whose raw rows have the features in the order of
// names, which must list each of them once.
func (s *Schema) InOrder(names []string) (*Schema, error) {
	features, err := table.MatchNames(names, featureNames(s.features))
	if err != nil {
		return nil, err
	}
	stored := proto.CloneOf(s.stored)
	stored.Order = nil
	if len(features) != len(s.features) || !slices.IsSorted(features) {
		for _, f := range features {
			stored.Order = append(stored.Order, int32(f))
		}
	}
	return SchemaFromProto(stored)
}

// indexed reports whether the features are LIBSVM indices.
func (s *Schema) indexed() bool { return s.stored.FirstIndex != nil }

func hasCategories(f *modelv1.Feature) bool { return len(f.GetCategories()) > 0 }

// isText reports whether callers send a feature as text.
func isText(f *modelv1.Feature) bool { return isWords(f) || hasCategories(f) && !f.GetCodes() }

// kindOf returns what callers send for a feature, if that is known.
func kindOf(f *modelv1.Feature) modelv1.ColumnKind {
	switch {
	case f.GetLeftOut():
		return modelv1.ColumnKind_COLUMN_KIND_UNSPECIFIED
	case isWords(f):
		return modelv1.ColumnKind_COLUMN_KIND_WORDS
	case isText(f):
		return modelv1.ColumnKind_COLUMN_KIND_CATEGORY
	case f.GetDate():
		return modelv1.ColumnKind_COLUMN_KIND_DATE
	default:
		return modelv1.ColumnKind_COLUMN_KIND_NUMBER
	}
}

// isUnused reports whether a feature's cells are never read.
func isUnused(f *modelv1.Feature) bool { return f.GetLeftOut() || f.GetConstant() }

func featureNames(features []*modelv1.Feature) []string {
	names := make([]string, len(features))
	for f, feature := range features {
		names[f] = feature.GetName()
	}
	return names
}
