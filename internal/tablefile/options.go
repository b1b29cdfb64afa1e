package tablefile

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Limits on any file, which keep memory bounded whatever it holds.
const (
	maxLineBytes     = 16 << 20  // a line, or a row with quoted line breaks
	maxReplayBytes   = 64 << 20  // of a pipe, kept so that it can be read again
	maxBufferedBytes = 512 << 20 // a workbook, or Parquet from a pipe or gzip
	maxUnpackedBytes = 2 << 30   // a workbook's XML, or a Parquet column chunk
	maxTableBytes    = 4 << 30   // what ReadAll holds
)

const (
	defaultBatchRows  = 8192
	defaultBatchBytes = 1 << 20
)

const (
	formatCSV     = "csv"
	formatXLSX    = "xlsx"
	formatParquet = "parquet"
	formatJSONL   = "jsonl"
	formatARFF    = "arff"
	formatLIBSVM  = "libsvm"
)

// Formats lists the values of Options.Format.
var Formats = []string{formatCSV, formatXLSX, formatParquet, formatJSONL, formatARFF, formatLIBSVM}

// The options, as errors name them.
const (
	optionDate      problem.Option = "date"
	optionDateOrder problem.Option = "date_order"
	optionDecimal   problem.Option = "decimal"
	optionDelimiter problem.Option = "delimiter"
	optionEncoding  problem.Option = "encoding"
	optionFormat    problem.Option = "format"
	optionGroup     problem.Option = "group"
	optionHeader    problem.Option = "header"
	optionIgnore    problem.Option = "ignore"
	optionKeep      problem.Option = "keep"
	optionLabel     problem.Option = "label"
	optionMissing   problem.Option = "missing"
	optionNumber    problem.Option = "number"
	optionSheet     problem.Option = "sheet"
	optionSkipLines problem.Option = "skip_lines"
	optionText      problem.Option = "text"
	optionWeight    problem.Option = "weight"
	optionWords     problem.Option = "words"
)

// Options says how to read a file. The zero value detects everything and reads
// for training. A column is given by its name, or by its number from 1.
type Options struct {
	Label  string   // default: the model's label column, or else the last
	Weight string   // the column of row weights
	Group  string   // the column of groups, which is read as text
	Ignore []string // columns that are not features
	Keep   []string // columns to copy into Batch.Kept

	// Columns of categories, numbers, free text and dates, whatever they look like.
	Text, Number, Words, Date []string

	Format    string   // one of Formats
	Header    string   // yes or no
	SkipLines []int    // lines to leave out, from 1
	Delimiter string   // one character, "tab" or "space"
	Decimal   string   // "." or ","; the other may then separate thousands
	DateOrder string   // dmy or mdy
	Encoding  string   // of text without a byte-order mark; default UTF-8
	Sheet     string   // default: the first visible one that holds a table
	Missing   []string // replaces the words that mean a missing value

	// Model, when set, makes each batch hold just its features, in its order,
	// read as they were in training.
	Model *modelv1.Summary
	// NeedLabels reads labels although Model is set.
	NeedLabels bool

	BatchRows  int // default 8192
	BatchBytes int // on the wire, passed by at most one row; default 1 MiB
}

// NamesColumns reports whether any column is given a use.
func (o *Options) NamesColumns() bool {
	return o.Label+o.Weight+o.Group != "" || len(slices.Concat(o.Ignore, o.Keep, o.Text, o.Number, o.Words, o.Date)) > 0
}

// settle checks the options and fills in their defaults.
func (o *Options) settle() error {
	o.Format, o.Header, o.DateOrder = strings.ToLower(o.Format), strings.ToLower(o.Header), strings.ToLower(o.DateOrder)
	switch o.Delimiter {
	case "tab", `\t`:
		o.Delimiter = "\t"
	case "space":
		o.Delimiter = " "
	}
	switch {
	case o.Format != "" && !slices.Contains(Formats, o.Format):
		return problem.Invalid.Errorf("%v must be one of %s, not %q", optionFormat, strings.Join(Formats, ", "), o.Format)
	case !slices.Contains([]string{"", "yes", "no"}, o.Header):
		return problem.Invalid.Errorf("%v must be yes or no, not %q", optionHeader, o.Header)
	case !slices.Contains(table.DecimalMarks, o.Decimal):
		return problem.Invalid.Errorf(`%v must be "." or ",", not %q`, optionDecimal, o.Decimal)
	case !slices.Contains(table.DateOrders, o.DateOrder):
		return problem.Invalid.Errorf("%v must be dmy or mdy, not %q", optionDateOrder, o.DateOrder)
	case o.Delimiter != "" && !isDelimiter(o.Delimiter):
		return problem.Invalid.Errorf("%v must be tab, space or one punctuation mark, not %q", optionDelimiter, o.Delimiter)
	}
	if o.BatchRows <= 0 {
		o.BatchRows = defaultBatchRows
	}
	if o.BatchBytes <= 0 {
		o.BatchBytes = defaultBatchBytes
	}
	o.NeedLabels = o.NeedLabels || o.Model == nil
	return nil
}

// missingWords returns what means a missing value, apart from an empty cell.
func (o *Options) missingWords() []string {
	if len(o.Missing) > 0 {
		return o.Missing
	}
	if remembered := o.Model.GetReading().GetMissing(); len(remembered) > 0 {
		return remembered
	}
	return table.MissingWords
}

func (o *Options) isMissing(text string) bool {
	return text == "" || slices.Contains(o.missingWords(), text)
}

// neededNames lists the columns that a file with a header must have for the model.
func (o *Options) neededNames() (names []string) {
	for _, feature := range o.Model.GetFeatures() {
		if !feature.GetUnused() {
			names = append(names, feature.GetName())
		}
	}
	return names
}

// SummaryOf describes the model that a table would train, far enough to read
// test rows against it.
func SummaryOf(t *table.Table) *modelv1.Summary {
	summary := &modelv1.Summary{Training: &modelv1.Training{LabelColumn: t.LabelColumn}, Reading: t.Reading}
	// The labels only help to find their column, so they need no checks.
	summary.Classes = slices.Compact(slices.Sorted(slices.Values(t.Labels)))
	for _, column := range t.Columns {
		feature := &modelv1.FeatureSummary{Name: column.Name, Categories: column.Categories, Kind: column.Kind}
		if column.Text {
			feature.Kind = modelv1.ColumnKind_COLUMN_KIND_CATEGORY
		}
		summary.Features = append(summary.Features, feature)
	}
	if t.Sparse != nil {
		_, width := t.Sparse.Span()
		summary.Features = slices.Repeat([]*modelv1.FeatureSummary{{}}, min(width, table.MaxFeatures))
	}
	return summary
}

// withWideColumns lists the features of a model of wide sparse rows, if a table might hold them.
func withWideColumns(model *modelv1.Summary) *modelv1.Summary {
	width := int(model.GetWideFeatures())
	if width <= 0 || width > table.DefaultLimits().Features {
		return model
	}
	model = proto.CloneOf(model)
	model.Features = slices.Repeat([]*modelv1.FeatureSummary{{}}, width)
	return model
}

// classifies reports whether each row is to get an answer, in its place.
func (o *Options) classifies() bool { return o.Model != nil && !o.NeedLabels }
