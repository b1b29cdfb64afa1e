package tablefile

import (
	"slices"

	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/table/notation"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// plan is how each feature is read, whichever file it comes from.
type plan struct {
	training   bool // the cells decide, and not a model
	inputs     int
	final      bool // it rests on every row
	features   []feature
	summary    *modelv1.Summary   // of the first file, by which to match the others
	clues      [][]notation.Clues // by file and feature, as far as they have been surveyed
	delimiters []byte             // by file
}

// feature is one column of a batch.
type feature struct {
	notation.Verdict
	name     string
	stated   modelv1.ColumnKind
	declared declaration
	known    []string // the model's categories
	unused   bool
}

func isText(f *modelv1.FeatureSummary) bool {
	if f.GetKind() == modelv1.ColumnKind_COLUMN_KIND_UNSPECIFIED {
		return len(f.GetCategories()) > 0 && !f.GetUnused()
	}
	return f.GetKind() == modelv1.ColumnKind_COLUMN_KIND_CATEGORY || f.GetKind() == modelv1.ColumnKind_COLUMN_KIND_WORDS
}

func isDate(f *modelv1.FeatureSummary) bool {
	return f.GetKind() == modelv1.ColumnKind_COLUMN_KIND_DATE
}

// followModel plans to read features as they were read in training.
func (p *plan) followModel(model *modelv1.Summary) {
	written := map[string]*modelv1.ColumnReading{}
	for _, column := range model.GetReading().GetColumns() {
		written[column.GetName()] = column
	}
	p.features = make([]feature, len(model.GetFeatures()))
	for k, trained := range model.GetFeatures() {
		f := &p.features[k]
		*f = feature{name: trained.GetName(), known: trained.GetCategories(), unused: trained.GetUnused()}
		column := written[f.name]
		if f.name == "" {
			column = written[table.PositionName(k)]
		}
		f.Column = notation.Column{Kind: notation.Number, Unit: column.GetUnit(), Gap: column.GetGap()}
		switch {
		case f.unused:
		case isText(trained):
			f.Kind = notation.Word
		case isDate(trained):
			f.Kind = notation.Date
		}
	}
}

// followFile lists the features of a training file. A survey then finds their kinds.
func (p *plan) followFile(h *head, l *layout) {
	p.summary = &modelv1.Summary{Training: &modelv1.Training{LabelColumn: h.names[l.label]}, Reading: &modelv1.Reading{}}
	if h.delimiter != 0 {
		p.summary.Reading.Delimiter = string(rune(h.delimiter))
	}
	for _, r := range h.sample {
		p.summary.Classes = append(p.summary.Classes, r.text(l.label))
	}
	for _, j := range l.features {
		p.features = append(p.features, feature{name: h.names[j], stated: l.stated[j], declared: h.declared[j]})
		p.summary.Features = append(p.summary.Features, &modelv1.FeatureSummary{Name: h.names[j]})
	}
}

// survey is what some rows hold.
type survey struct {
	tallies    []notation.Tally   // by feature
	clues      [][]notation.Clues // by file and feature
	delimiters []byte             // by file
}

func (p *plan) newSurvey() *survey { return &survey{tallies: make([]notation.Tally, len(p.features))} }

// adopt decides what each feature holds, unless a model has.
func (p *plan) adopt(s *survey) {
	for k := range p.features {
		if p.training {
			p.features[k].decide(&s.tallies[k])
		}
	}
	p.clues, p.delimiters = s.clues, s.delimiters
}

func (f *feature) decide(tally *notation.Tally) {
	switch {
	case f.stated == modelv1.ColumnKind_COLUMN_KIND_NUMBER:
		f.Verdict = tally.DecideAs(notation.Number)
	case f.stated == modelv1.ColumnKind_COLUMN_KIND_DATE:
		f.Verdict = tally.DecideAs(notation.Date)
	case f.stated != modelv1.ColumnKind_COLUMN_KIND_UNSPECIFIED || f.declared == categoryColumn:
		f.Verdict = tally.DecideAs(notation.Word)
	case f.declared == itemColumn:
		f.Verdict = tally.DecideAs(notation.Number)
	default:
		if f.Verdict = tally.Decide(); f.declared == stringColumn && f.Plain {
			f.Column = notation.Column{}
		}
	}
}

// evidence gathers the clues of one file's columns of numbers and dates.
func (p *plan) evidence(clues []notation.Clues, delimiter byte) notation.Evidence {
	e := notation.Evidence{Semicolons: delimiter == ';'}
	for k := range clues {
		e.Add(p.features[k].Kind, &clues[k])
	}
	return e
}

// earlierStyle is the style to fall back on in a file that does not show its
// own: the model's, or that of the files surveyed. A decimal mark goes with its
// delimiter.
func (p *plan) earlierStyle(model *modelv1.Summary, delimiter byte) notation.Style {
	reading := model.GetReading()
	style := table.StyleOf(reading.GetDecimal(), reading.GetDateOrder())
	if earlier := reading.GetDelimiter(); earlier != string(rune(delimiter)) && (earlier != "" || delimiter != 0) {
		style.Decimal = notation.Undecided
	}
	for k := 0; k < len(p.clues) && p.inputs > 1 && (style.Order == notation.Undecided || style.Decimal == notation.Undecided); k++ {
		evidence := p.evidence(p.clues[k], p.delimiters[k])
		filled := evidence.Style(style)
		if style.Order = filled.Order; p.delimiters[k] == delimiter {
			style.Decimal = filled.Decimal
		}
	}
	return style
}

func (p *plan) isStated(name string) bool {
	return slices.ContainsFunc(p.features, func(f feature) bool {
		return f.name == name && f.stated != modelv1.ColumnKind_COLUMN_KIND_UNSPECIFIED
	})
}

// column returns a feature's part of a batch.
func (f *feature) column() table.Column {
	c := table.Column{Name: f.name, Text: f.Kind == notation.Word, Kind: f.stated, Stated: f.stated != modelv1.ColumnKind_COLUMN_KIND_UNSPECIFIED}
	if f.Kind == notation.Date {
		c.Kind = modelv1.ColumnKind_COLUMN_KIND_DATE
	}
	return c
}
