package tablefile

import (
	"slices"
	"strings"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Limits on any file, which keep memory bounded whatever it holds.
const (
	maxLineBytes     = 16 << 20  // a line, or a row with quoted line breaks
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
	formatLIBSVM  = "libsvm"
)

// Options says how to read a file. The zero value detects everything and reads
// for training. A column is given by its name, or by its number from 1.
type Options struct {
	Format    string   // csv, xlsx, parquet, jsonl or libsvm
	Label     string   // default: the model's label column, or else the last
	Weight    string   // the column of row weights
	Ignore    []string // columns that are not features
	Keep      []string // columns to copy into Batch.Kept
	Text      []string // columns of categories, even if they look like numbers
	Header    string   // yes or no
	SkipLines []int    // lines to leave out, from 1
	Delimiter string   // one character, "tab" or "space"
	Decimal   string   // "." or ","; the other may then separate thousands
	Encoding  string   // of text without a byte-order mark; default UTF-8
	Sheet     string   // default: the first visible one that holds a table
	Missing   []string // replaces the words that mean a missing value

	// Model, when set, makes each batch hold just its features, in its order.
	Model *modelv1.Summary
	// NeedLabels reads labels although Model is set.
	NeedLabels bool
	// AllowMissing passes missing values on as NaN, as a Model that imputes does.
	AllowMissing bool

	BatchRows  int // default 8192
	BatchBytes int // on the wire, passed by at most one row; default 1 MiB
}

var defaultMissing = []string{"NA", "N/A", "n/a", "NaN", "nan", "NAN", "?", "#N/A", "<NA>", "null", "NULL"}

// settle checks the options and fills in their defaults.
func (o *Options) settle() error {
	o.Format, o.Header = strings.ToLower(o.Format), strings.ToLower(o.Header)
	switch {
	case !slices.Contains([]string{"", formatCSV, formatXLSX, formatParquet, formatJSONL, formatLIBSVM}, o.Format):
		return problem.Invalid.Errorf("--format must be csv, xlsx, parquet, jsonl or libsvm, not %q", o.Format)
	case !slices.Contains([]string{"", "yes", "no"}, o.Header):
		return problem.Invalid.Errorf("--header must be yes or no, not %q", o.Header)
	case !slices.Contains([]string{"", ".", ","}, o.Decimal):
		return problem.Invalid.Errorf(`--decimal must be "." or ",", not %q`, o.Decimal)
	}
	switch o.Delimiter {
	case "tab", `\t`:
		o.Delimiter = "\t"
	case "space":
		o.Delimiter = " "
	}
	if o.Delimiter != "" && !isDelimiter(o.Delimiter) {
		return problem.Invalid.Errorf("--delimiter must be tab, space or one punctuation mark, not %q", o.Delimiter)
	}
	if len(o.Missing) == 0 {
		o.Missing = defaultMissing
	}
	if o.BatchRows <= 0 {
		o.BatchRows = defaultBatchRows
	}
	if o.BatchBytes <= 0 {
		o.BatchBytes = defaultBatchBytes
	}
	o.NeedLabels = o.NeedLabels || o.Model == nil
	o.AllowMissing = o.AllowMissing || o.Model.GetTraining().GetOptions().GetImpute() != modelv1.Impute_IMPUTE_UNSPECIFIED
	return nil
}

func (o *Options) isMissing(text string) bool { return text == "" || slices.Contains(o.Missing, text) }

func (o *Options) featureNames() []string {
	var names []string
	for _, feature := range o.Model.GetFeatures() {
		names = append(names, feature.GetName())
	}
	return names
}

// SummaryOf describes the model that a table would train, far enough to read
// test rows against it.
func SummaryOf(t *table.Table) *modelv1.Summary {
	summary := &modelv1.Summary{Training: &modelv1.Training{LabelColumn: t.LabelColumn}}
	// Training reports a fault in the labels; here they only help to find the column.
	summary.Classes, _, _ = table.Classes(t.Labels, table.Limits{})
	for _, column := range t.Columns {
		summary.Features = append(summary.Features, &modelv1.FeatureSummary{Name: column.Name, Categories: column.Categories})
	}
	if t.Sparse != nil {
		_, width := t.Sparse.Span()
		summary.Features = slices.Repeat([]*modelv1.FeatureSummary{{}}, min(width, table.MaxFeatures))
	}
	return summary
}
