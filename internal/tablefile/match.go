package tablefile

import (
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/svmtree/svmtree/internal/table"
)

// matchModel lays out a file to classify or evaluate.
func (h *head) matchModel(l *layout) (err error) {
	if h.headed && !table.Positional(h.options.featureNames()) {
		err = h.matchByName(l)
	} else {
		err = h.matchByPosition(l)
	}
	if err == nil && h.options.NeedLabels && l.label == none {
		return h.errorf("there is no column of labels: add one, or name it with --label")
	}
	if !h.options.NeedLabels {
		l.label = none
	}
	return err
}

func (h *head) matchByName(l *layout) (err error) {
	columns := h.unclaimed(l)
	if l.features, err = table.MatchNames(h.options.featureNames(), h.namesAmong(columns)); err != nil {
		return h.errorf("the file does not fit the model: %w", err)
	}
	if l.label != none || !h.options.NeedLabels {
		return nil
	}
	isFeature := make([]bool, len(h.names))
	for _, j := range l.features {
		isFeature[j] = true
	}
	others := slices.DeleteFunc(columns, func(j int) bool { return isFeature[j] })
	name := h.options.Model.GetTraining().GetLabelColumn()
	found, err := table.MatchNames([]string{name}, h.namesAmong(others))
	switch {
	case name != "" && err == nil:
		l.label = found[0]
	case name != "":
		return h.errorf("the labels cannot be found: %w; name their column with --label", err)
	case len(others) > 0 && h.classShare(others[len(others)-1]) > 0.5:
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
	if width > 0 && len(h.names) == width && len(columns) == width && h.couldHoldLabels(label) {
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
		k := h.guessLabel(columns, positions, label)
		if k == none {
			return h.errorf("columns are matched by position here, and it is unclear which of the %d is not one of the model's %d features: "+
				"give its number with --label or --ignore", len(columns), need)
		}
		l.label = columns[k]
		columns = slices.Delete(columns, k, k+1)
	}
	if len(columns) != need {
		return h.errorAt(h.sample[0].line, "the row has %s for features, but the model needs %d; "+
			"they are matched by position, as the file or the model has no column names, so leave out others with --ignore",
			english.Plural(len(columns), "column", ""), need)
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
	for _, name := range h.options.featureNames() {
		j, ok := table.NamedPosition(name)
		if !ok || j == label {
			return nil, none, 0
		}
		features, width = append(features, j), max(width, j+1)
	}
	return features, label, width
}

// guessLabel returns which of the columns holds labels, or none.
func (h *head) guessLabel(columns, trained []int, trainedLabel int) int {
	if k := slices.Index(h.namesOf(columns), h.options.Model.GetTraining().GetLabelColumn()); k >= 0 && h.headed {
		return k
	}
	if trainedLabel != none {
		k, _ := slices.BinarySearch(trained, trainedLabel)
		asTrained := columns[k] == trainedLabel && slices.Equal(slices.Delete(slices.Clone(columns), k, k+1), trained)
		if asTrained && h.couldHoldLabels(trainedLabel) || h.classShare(columns[k]) > 0.5 {
			return k
		}
	}
	last := len(columns) - 1
	firstShare, lastShare := h.classShare(columns[0]), h.classShare(columns[last])
	firstNumbers, _ := h.census(columns[0])
	lastNumbers, _ := h.census(columns[last])
	features := h.options.Model.GetFeatures()
	switch {
	case firstShare > max(lastShare, 0.5):
		return 0
	case lastShare > max(firstShare, 0.5):
		return last
	case firstNumbers > 0 && lastNumbers == 0 && len(features[last-1].GetCategories()) == 0:
		return last // it cannot be the last feature
	}
	return none
}

// couldHoldLabels reports whether a column holds classes, words or one
// placeholder. Other numbers are a feature that has moved to its place.
func (h *head) couldHoldLabels(j int) bool {
	numbers, _ := h.census(j)
	return numbers == 0 || (numbers == 1 && len(h.sample) > 1) || h.classShare(j) > 0.5
}

// classShare is the share of a column's sampled cells that are the model's classes.
func (h *head) classShare(j int) float64 {
	match := table.ClassMatcher(h.options.Model.GetClasses())
	var known int
	for _, r := range h.sample {
		if _, ok := match(r.text(j)); ok {
			known++
		}
	}
	return float64(known) / float64(len(h.sample))
}
