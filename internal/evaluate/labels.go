package evaluate

import (
	"slices"
	"strings"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// Each unknown label is named in the result and gets a row of the confusion
// matrix, so their number and their length are bounded.
const (
	maxUnknownLabels = 1000
	maxUnknownBytes  = 1 << 20
)

// labels numbers the true labels: the model's classes, then the unknown labels
// as they are met.
type labels struct {
	names        []string
	classes      int
	match        func(label string) (class int32, ok bool)
	spell        func(label string) string
	unknown      map[string]int32
	unknownBytes int
	anyKnown     bool
}

func newLabels(classes []string) *labels {
	return &labels{
		names: slices.Clone(classes), classes: len(classes),
		match: table.ClassMatcher(classes), spell: table.LabelSpeller(classes), unknown: map[string]int32{},
	}
}

// identify returns the number of each row's label.
func (l *labels) identify(t *table.Table) ([]int32, error) {
	if len(t.Labels) != t.Rows {
		return nil, problem.Invalid.Errorf("scoring needs a label for each row: there are %d rows and %d labels", t.Rows, len(t.Labels))
	}
	ids := make([]int32, t.Rows)
	for row, label := range t.Labels {
		var known bool
		if ids[row], known = l.match(label); known {
			l.anyKnown = true
			continue
		}
		var err error
		if ids[row], err = l.identifyUnknown(l.spell(label), row); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func (l *labels) identifyUnknown(label string, row int) (int32, error) {
	if id, met := l.unknown[label]; met {
		return id, nil
	}
	if label == "" {
		return 0, problem.Invalid.Errorf("%v has no label", problem.Row(row))
	}
	if l.unknownBytes += len(label); len(l.unknown) == maxUnknownLabels || l.unknownBytes > maxUnknownBytes {
		return 0, problem.Limit.Errorf("%v: the labels that the model never saw are over the limit of %d different ones, "+
			"or %d MiB of text: check that %v names the column of classes", problem.Row(row), maxUnknownLabels, maxUnknownBytes>>20, problem.Option("label"))
	}
	label = strings.Clone(label) // or it could keep its whole batch alive
	l.unknown[label] = int32(len(l.names))
	l.names = append(l.names, label)
	return l.unknown[label], nil
}

// checkAnyKnown refuses rows on which every model would score 0.
func (l *labels) checkAnyKnown() error {
	if l.anyKnown {
		return nil
	}
	classes, unknown := l.names[:l.classes], l.sortedUnknown()
	const none = "no row has one of the model's labels: the rows have %s, and the model %s"
	if near := table.NearMatches(unknown, classes); near != "" {
		return problem.Invalid.Errorf(none+"; %s", table.QuoteList(unknown), table.QuoteList(classes), near)
	}
	return problem.Invalid.Errorf(none+"; if the labels are in another column, name it with %v",
		table.QuoteList(unknown), table.QuoteList(classes), problem.Option("label"))
}

func (l *labels) sortedUnknown() []string {
	return slices.Sorted(slices.Values(l.names[l.classes:]))
}
