package features

import (
	"math"
	"strconv"

	"github.com/svmtree/svmtree/internal/kernel"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Under rank scaling a number has unit variance, so two rows differ in it by a
// squared distance of 2 on average. These give categories about the same say.
const (
	rankedIndicator = 1.4
	rankedPair      = 2
)

// layout is a stored schema laid out for encoding.
type layout struct {
	sources    []int32
	weights    []float32 // as stored
	unweighted int       // the encoded columns before any is dropped

	numbers    []number
	runs       []run    // the numbers again
	dropped    []number // of no weight, and only checked for gaps
	categories []category
	dates      []datePart
	curves     kernel.Curves
	texts      []text
	wide       *wide
	terms      int   // the encoded columns of those two
	summed     []int // the features that count toward the least sum
}

// output is a value to add to an encoded column. The zero output adds nothing.
type output struct {
	column int32
	value  float32
}

func newLayout(stored *modelv1.Schema) layout {
	l := layout{weights: stored.GetWeights()}
	if l.wide = newWide(stored.GetWide()); l.wide != nil {
		l.terms = len(l.wide.indices)
		return l
	}
	features, ranked := stored.GetFeatures(), stored.GetRanked()
	indicator := float32(1)
	values := make([]output, len(features))
	if ranked {
		indicator = rankedIndicator
		for f, feature := range features {
			if !hasCategories(feature) && !isWords(feature) && !isUnused(feature) {
				if values[f] = l.addColumn(f, 1); values[f].value != 0 {
					l.curves.Add(feature.GetKnots(), feature.GetHeights(), values[f].value)
					values[f].value = 1
				}
			}
		}
	}
	for f, feature := range features {
		switch {
		case feature.GetLeftOut(), isWords(feature):
		case feature.GetConstant():
			l.addColumn(f, 0)
		case hasCategories(feature):
			l.addCategory(f, feature, ranked, indicator)
		case ranked:
			l.addNumber(f, feature, values[f], indicator)
		default:
			l.addNumber(f, feature, l.addColumn(f, 1), indicator)
		}
	}
	l.runs = runsOf(l.numbers)
	if stored.GetRemainder() {
		l.addColumn(len(features)-1, 1)
	}
	l.addTexts(features)
	return l
}

// addColumn adds an encoded column for feature f, unless its weight is 0.
func (l *layout) addColumn(f int, value float32) output {
	weight := float32(1)
	if l.unweighted < len(l.weights) {
		weight = l.weights[l.unweighted]
	}
	l.unweighted++
	if weight == 0 {
		return output{}
	}
	l.sources = append(l.sources, int32(f))
	return output{int32(len(l.sources) - 1), value * weight}
}

func (l *layout) addNumber(f int, feature *modelv1.Feature, value output, indicator float32) {
	n := newNumber(f, feature, value)
	if feature.GetGapIndicator() {
		n.gap = l.addColumn(f, indicator)
	}
	for k := range feature.GetCalendar() {
		if out := l.addColumn(f, indicator); out.value != 0 {
			l.dates = append(l.dates, newDatePart(f, feature, k, out))
		}
	}
	if value.value == 0 {
		l.dropped = append(l.dropped, n)
	} else {
		l.numbers = append(l.numbers, n)
	}
	if !feature.GetDate() {
		l.summed = append(l.summed, f)
	}
}

// category encodes a feature of categories.
type category struct {
	feature     int
	byText      map[string]level
	byNumber    map[float64]level // the categories that a caller may send as numbers
	gap, unseen level
	// wrongType is a number that is no category, which is refused among words.
	wrongType level
}

// level is what one value of a category adds to a row, and says about it.
type level struct {
	output
	remark remark
}

func (l *layout) addCategory(f int, feature *modelv1.Feature, ranked bool, indicator float32) {
	names := feature.GetCategories()
	c := category{feature: f, byText: make(map[string]level, len(names)), byNumber: map[float64]level{}}
	levels := make([]level, len(names), len(names)+2)
	if feature.GetPooled() {
		levels = append(levels, level{})
	}
	if feature.GetGapIndicator() {
		levels = append(levels, level{})
	}
	if ranked && len(levels) == 2 {
		levels[1].output = l.addColumn(f, rankedPair)
		c.unseen.output = output{levels[1].column, levels[1].value / 2}
	} else {
		for k := range levels {
			levels[k].output = l.addColumn(f, indicator)
		}
	}
	switch {
	case feature.GetGapIndicator():
		c.gap = levels[len(levels)-1]
	case feature.Fill != nil:
		c.gap = levels[int(feature.GetFill())]
	case feature.GapFill != nil:
		c.gap = level{c.unseen.output, newGap}
	default:
		c.gap.remark = refusedGap
	}
	if feature.GetPooled() {
		c.unseen = levels[len(names)]
	} else if !feature.GetOpen() {
		c.unseen.remark = newCategory
	}
	c.wrongType = c.unseen
	for k, name := range names {
		c.byText[name] = levels[k]
		value, err := strconv.ParseFloat(name, 64)
		if err == nil && !math.IsInf(value, 0) && formatCode(value) == name {
			c.byNumber[value] = levels[k]
		}
	}
	if len(c.byNumber) == 0 || (len(c.byNumber) < len(names) && !feature.GetPooled() && !feature.GetOpen()) {
		c.wrongType = level{remark: refusedNumber}
	}
	l.categories = append(l.categories, c)
}

func formatCode(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
