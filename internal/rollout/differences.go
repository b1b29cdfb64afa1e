package rollout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// differences lists the changes from old to next that could give a caller of old
// an error or a wrong answer. A gained class, or a column that is no longer
// used, is not one.
func differences(old, next *model.Model) (found []string) {
	if was, is := old.Training.GetLabelColumn(), next.Training.GetLabelColumn(); was != "" && is != "" && !strings.EqualFold(was, is) {
		found = append(found, fmt.Sprintf("the label is %.80q, not %.80q", is, was))
	}
	found = append(found, inputDifferences(old, next)...)
	if lost := without(old.Classes, next.Classes); len(lost) > 0 {
		found = append(found, "it lacks the classes "+table.QuoteList(lost))
	}
	if old.Calibration != nil && next.Calibration == nil {
		found = append(found, "it gives no probabilities")
	}
	return found
}

func inputDifferences(old, next *model.Model) (found []string) {
	before, after := old.Summary(), next.Summary()
	was, is := columnNames(old), columnNames(next)
	switch {
	case takesAnyIndex(old) && takesAnyIndex(next) && before.GetWideFeatures()+after.GetWideFeatures() > 0:
		return nil // wide rows gain and lose rare indices from one sample to the next
	case was == nil && is != nil:
		return []string{"its columns have names, so they cannot be matched to the old ones, which have none"}
	case was != nil && is == nil:
		return []string{"its columns have no names, so they cannot be matched to the old ones"}
	case was == nil && len(before.GetFeatures()) != len(after.GetFeatures()):
		return []string{fmt.Sprintf("it takes %d columns, not %d", len(after.GetFeatures()), len(before.GetFeatures()))}
	case !slices.EqualFunc(was, is, strings.EqualFold):
		return nameDifferences(was, is)
	}
	if was, is := firstIndex(old), firstIndex(next); was != is {
		return []string{fmt.Sprintf("its indices start at %d, not %d", is, was)}
	}
	for j, feature := range after.GetFeatures() {
		if change := columnDifference(before.GetFeatures()[j], feature, before.GetReading(), after.GetReading()); change != "" {
			found = append(found, fmt.Sprintf("%v %s", problem.Column{Index: j, Name: feature.GetName()}, change))
		}
	}
	if was, is := before.GetReading().GetDecimal(), after.GetReading().GetDecimal(); changed(was, is) {
		found = append(found, fmt.Sprintf("its decimal mark is %q, not %q", is, was))
	}
	if slices.ContainsFunc(old.Schema.Proto().GetFeatures(), expectsGaps) && !slices.ContainsFunc(next.Schema.Proto().GetFeatures(), acceptsGaps) {
		found = append(found, "it does not accept missing values")
	}
	return found
}

func takesAnyIndex(m *model.Model) bool {
	return m.Schema.Proto().FirstIndex != nil || m.Schema.WideFeatures() > 0
}

// firstIndex is the index of the first column in a sparse row.
func firstIndex(m *model.Model) uint32 {
	if first := m.Schema.Proto().FirstIndex; first != nil {
		return *first
	}
	return 1
}

// expectsGaps reports whether training met missing values, or was told of them.
func expectsGaps(f *modelv1.Feature) bool { return f.Fill != nil || f.GetGapIndicator() }

func acceptsGaps(f *modelv1.Feature) bool { return f.Fill != nil || f.GapFill != nil }

func nameDifferences(was, is []string) (found []string) {
	if added := without(is, was); len(added) > 0 {
		found = append(found, "it adds the columns "+table.QuoteList(added))
	}
	if lost := without(was, is); len(lost) > 0 {
		found = append(found, "it lacks the columns "+table.QuoteList(lost))
	}
	if found == nil {
		return []string{"its columns are in the order " + table.QuoteList(is) + ", not " + table.QuoteList(was)}
	}
	return found
}

var kindNames = map[modelv1.ColumnKind]string{
	modelv1.ColumnKind_COLUMN_KIND_NUMBER:   "numbers",
	modelv1.ColumnKind_COLUMN_KIND_CATEGORY: "categories",
	modelv1.ColumnKind_COLUMN_KIND_DATE:     "dates",
	modelv1.ColumnKind_COLUMN_KIND_WORDS:    "free text",
}

// changed reports whether two settings are both known, and differ.
func changed(was, is string) bool { return was != "" && is != "" && was != is }

func columnDifference(was, is *modelv1.FeatureSummary, wasRead, isRead *modelv1.Reading) string {
	wasUnit, isUnit := unit(wasRead, was.GetName()), unit(isRead, is.GetName())
	switch {
	case is.GetUnused():
		return ""
	case was.GetUnused() && (was.GetName() != "" || was.GetKind() != is.GetKind()): // only a named column can be left out of a row
		return "is now needed"
	case was.GetKind() != is.GetKind():
		return fmt.Sprintf("holds %s, not %s", kindNames[is.GetKind()], kindNames[was.GetKind()])
	case is.GetKind() == modelv1.ColumnKind_COLUMN_KIND_DATE && changed(wasRead.GetDateOrder(), isRead.GetDateOrder()):
		return fmt.Sprintf("reads dates as %s, not %s", isRead.GetDateOrder(), wasRead.GetDateOrder())
	case changed(wasUnit, isUnit):
		return fmt.Sprintf("is in %q, not %q", isUnit, wasUnit)
	}
	return ""
}

func unit(reading *modelv1.Reading, name string) string {
	for _, column := range reading.GetColumns() {
		if column.GetName() == name {
			return column.GetUnit()
		}
	}
	return ""
}

// columnNames returns nil for a model whose columns are known by position alone.
func columnNames(m *model.Model) (names []string) {
	for _, feature := range m.Schema.Features() {
		names = append(names, feature.GetName())
	}
	if table.Positional(names) {
		return nil
	}
	return names
}

func without(these, those []string) []string {
	present := make(map[string]bool, len(those))
	for _, name := range those {
		present[name] = true
	}
	return slices.DeleteFunc(slices.Clone(these), func(name string) bool { return present[name] })
}
