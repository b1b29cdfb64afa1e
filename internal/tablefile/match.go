package tablefile

import (
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/svmtree/svmtree/internal/table"
)

// matchModel lays out a file to classify or evaluate.
func (h *head) matchModel(l *layout) (err error) {
	if h.headed && !table.Positional(h.options.neededNames()) {
		err = h.matchByName(l)
	} else {
		err = h.matchByPosition(l)
	}
	if err == nil && h.options.NeedLabels && l.label == none {
		return h.errorf("there is no column of labels: add one, or name it with %v", optionLabel)
	}
	if !h.options.NeedLabels {
		l.label = none
	}
	return err
}

func (h *head) matchByName(l *layout) error {
	names := slices.Clone(h.names)
	for j := range names {
		if j == l.label || j == l.weight || l.ignored[j] {
			names[j] = ""
		}
	}
	found, err := table.MatchNames(h.options.neededNames(), names)
	if err != nil && h.header != nil && !slices.Contains(h.options.neededNames(), names[0]) {
		return h.errorf("the file does not fit the model: %w; if %s %d is data and not the header, use %v no", err, h.unit, h.header.line, optionHeader)
	}
	if err != nil {
		return h.errorf("the file does not fit the model: %w", err)
	}
	taken := map[int]bool{}
	for _, feature := range h.options.Model.GetFeatures() {
		j := none
		if !feature.GetUnused() {
			j, found = found[0], found[1:]
		} else if at := slices.Index(names, feature.GetName()); at >= 0 {
			taken[at] = true
		}
		l.features, taken[j] = append(l.features, j), true
	}
	others := slices.DeleteFunc(h.unclaimed(l), func(j int) bool { return taken[j] })
	for _, j := range others {
		if taken[j-1] && j > 0 && h.declared[j] == itemColumn && h.listName(j) == h.listName(j-1) {
			return h.errorf("the lists in column %.80q are longer than the model's", h.listName(j))
		}
	}
	if l.label != none || !h.options.NeedLabels {
		return nil
	}
	name := h.options.Model.GetTraining().GetLabelColumn()
	found, err = table.MatchNames([]string{name}, h.namesAmong(others))
	switch {
	case name != "" && err == nil:
		l.label = found[0]
	case name != "":
		return h.errorf("the labels cannot be found: %w; name their column with %v", err, optionLabel)
	case len(others) > 0 && h.holdsClasses(others[len(others)-1]):
		l.label = others[len(others)-1]
	}
	return nil
}

// matchByPosition serves when the file or the model has no names. It takes only
// layouts that leave no doubt, since a shifted column would go unnoticed.
func (h *head) matchByPosition(l *layout) error {
	need := len(h.options.Model.GetFeatures())
	positions, label, width := h.trainedPositions()
	columns := h.unclaimed(l)
	if width > 0 && len(h.names) == width && l.label == none && h.couldHoldLabels(label) &&
		!slices.ContainsFunc(positions, func(j int) bool { return l.ignored[j] || h.unused[j] }) {
		l.features, l.label = positions, label
		return nil
	}
	spare := 0 // a column that is yet to be found, for the labels
	if l.label == none && h.options.NeedLabels {
		spare = 1
	}
	if len(columns)-len(l.keep) >= need+spare {
		columns = slices.DeleteFunc(columns, func(j int) bool { return slices.Contains(l.keep, j) })
	}
	if l.label == none && len(columns) == need+1 {
		if l.label = h.findLabels(columns); l.label == none {
			return h.errorf("columns are matched by position here, and it is unclear which of the %d is not one of the model's %d features: "+
				"give its number with %v or %v", len(columns), need, optionLabel, optionIgnore)
		}
		columns = slices.DeleteFunc(columns, func(j int) bool { return j == l.label })
	}
	if len(columns) != need {
		return h.errorAt(h.sample[0].line, "the row has %s for features, but the model needs %d; "+
			"they are matched by position, as the file or the model has no column names, so leave out others with %v",
			english.Plural(len(columns), "column", ""), need, optionIgnore)
	}
	l.features = columns
	return nil
}

// trainedPositions returns where a training file without a header had its
// features and labels. The width is 0 for any other model.
func (h *head) trainedPositions() (features []int, label, width int) {
	label, ok := table.NamedPosition(h.options.Model.GetTraining().GetLabelColumn())
	if !ok {
		return nil, none, 0
	}
	width = label + 1
	for _, feature := range h.options.Model.GetFeatures() {
		j, ok := table.NamedPosition(feature.GetName())
		if !ok || j == label {
			return nil, none, 0
		}
		features, width = append(features, j), max(width, j+1)
	}
	return features, label, width
}

// findLabels returns the first or last of the columns if it alone holds labels.
func (h *head) findLabels(columns []int) int {
	first, last := columns[0], columns[len(columns)-1]
	features := h.options.Model.GetFeatures()
	switch atStart, atEnd := h.holdsClasses(first), h.holdsClasses(last); {
	case atStart && !atEnd:
		return first
	case atEnd && !atStart, !atStart && h.numbersIn(last) == 0 && !isText(features[len(features)-1]):
		return last
	}
	return none
}

// couldHoldLabels reports whether a column holds classes, words or one
// placeholder. Other numbers are a feature that has moved to its place.
func (h *head) couldHoldLabels(j int) bool {
	return h.numbersIn(j) < min(2, len(h.sample)) || h.holdsClasses(j)
}

// numbersIn counts the different numbers in a column of the sample.
func (h *head) numbersIn(j int) int {
	seen := map[string]bool{}
	for _, r := range h.sample {
		if isValue(r.text(j)) {
			seen[r.text(j)] = true
		}
	}
	return len(seen)
}

// holdsClasses reports whether most of a column's sampled cells are the model's classes.
func (h *head) holdsClasses(j int) bool {
	match := table.ClassMatcher(h.options.Model.GetClasses())
	var known int
	for _, r := range h.sample {
		if _, ok := match(r.text(j)); ok {
			known++
		}
	}
	return 2*known > len(h.sample)
}
