package features

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Columns is what the columns of a training table are, whatever their scale.
// Goroutines may share it.
type Columns struct {
	table      *table.Table // dense, unless wide is set
	firstIndex *uint32      // set if the rows came sparse
	options    *modelv1.TrainOptions
	limits     table.Limits
	columns    []column
	group      int // a column, or -1
	far        float64
	findings   []*modelv1.Finding
	wide       *modelv1.WideFeatures // in place of columns, if the rows stay sparse
}

// column is what a survey learned of one column.
type column struct {
	extent
	name   string
	use    use
	date   bool
	stated bool      // the caller has said what it is
	sample []float64 // of a number: some of its values, sorted
	tame   tameRange // of a number
	levels levels    // of categories

	vocabulary *modelv1.Vocabulary // of free text
}

type use int

const (
	asNumber use = iota
	asCategories
	asWords
	asConstant
	leftOut
)

// surveyRows is enough rows for a column's median and rough spread.
const surveyRows = 512

// Survey checks every cell of a training table and decides what each column is.
// The options may be nil.
func Survey(ctx context.Context, budget *compute.Budget, t *table.Table, o *modelv1.TrainOptions, limits table.Limits) (*Columns, error) {
	c := &Columns{table: t, options: o, limits: limits, group: -1}
	if err := c.takeTable(); err != nil {
		return nil, err
	}
	if err := checkLabels(c.table); err != nil {
		return nil, err
	}
	if c.wide != nil {
		return c, nil
	}
	extents, err := c.measure()
	if err != nil {
		return nil, err
	}
	c.columns = make([]column, len(extents))
	for j, given := range c.table.Columns {
		c.columns[j] = column{extent: extents[j], name: table.Normalise(given.Name), stated: given.Stated, date: given.Kind == modelv1.ColumnKind_COLUMN_KIND_DATE}
		if err := c.decide(ctx, j); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(c.columns, func(col column) bool { return col.use != leftOut }) {
		return nil, c.nothingLeft()
	}
	if err := c.sampleNumbers(ctx, budget); err != nil {
		return nil, err
	}
	c.far = c.findFarDistance()
	return c, nil
}

// takeTable checks the table's shape and size, reads any dates and amounts
// that came as text, and makes it dense unless it is wide.
func (c *Columns) takeTable() error {
	if err := c.table.Validate(); err != nil {
		return err
	}
	t, err := c.table.ReadStrings()
	if err != nil {
		return err
	}
	c.table = t
	first, width := uint32(0), len(t.Columns)
	if t.Sparse != nil {
		if first, width = t.Sparse.Span(); width == 0 {
			return problem.Invalid.Errorf("the rows have no features")
		}
	}
	switch err := c.limits.CheckSize(t.Rows, width); {
	case t.Sparse != nil && c.staysSparse(width, err):
		return c.surveyWide(int(first) + width - 1)
	case t.Sparse != nil && err != nil:
		return problem.Limit.Errorf("held densely, as this kernel needs them, %w; the linear kernel keeps them sparse", err)
	case err != nil:
		return err
	}
	if t.Sparse != nil {
		c.table, c.firstIndex = t.Sparse.Dense(first, width), &first
	}
	if name := c.options.GetGroupColumn(); name != "" {
		names := c.table.Names()
		for j := len(names); j < width; j++ {
			names = append(names, table.PositionName(j))
		}
		found, err := table.MatchNames([]string{table.Normalise(name)}, names)
		if err != nil {
			return problem.Invalid.Errorf("%v: %w", problem.Option("group"), err)
		}
		c.group = found[0]
	}
	return nil
}

// decide is the one place where a column's use is chosen.
func (c *Columns) decide(ctx context.Context, j int) error {
	if decided, err := c.decideWords(ctx, j); decided || err != nil {
		return err
	}
	col := &c.columns[j]
	switch {
	case j == c.group:
		col.use = leftOut
	case col.gaps == c.table.Rows:
		c.leaveOut(j, "empty", "", "has no values")
	case c.table.Columns[j].Text, c.table.Columns[j].Kind == modelv1.ColumnKind_COLUMN_KIND_CATEGORY:
		c.decideText(j)
	default:
		c.decideNumber(j)
	}
	return nil
}

func (c *Columns) decideText(j int) {
	col := &c.columns[j]
	counts := countCategories(c.table, j)
	col.gaps += counts[""]
	delete(counts, "")
	col.use, col.levels = asCategories, chooseLevels(counts, c.table.Rows, col.stated)
	switch {
	case len(counts) == 0:
		c.leaveOut(j, "empty", "", "has no values")
	case len(counts) == 1 && !c.indicatesGaps(j):
		c.leaveOut(j, "constant", "", "has the same value in every row")
	case !col.stated && isUniqueText(col.name, len(counts), c.table.Rows):
		c.leaveOut(j, "identifier", "text", "has a different text in nearly every row, as an id has")
	case len(col.levels.names) == 0:
		c.leaveOut(j, "identifier", "text", fmt.Sprintf("has %d values and none in %d rows or more", len(counts), leastLevelRows))
	case col.levels.pooled:
		c.report(j, "rare_categories", "", fmt.Sprintf("has %d values: the %d commonest are categories, and the rest share one",
			len(counts), len(col.levels.names)))
	}
}

func (c *Columns) decideNumber(j int) {
	col := &c.columns[j]
	if col.span() < 1/maxRaw && !c.indicatesGaps(j) {
		col.use = asConstant
		c.report(j, "constant", "", "has the same value in every row, and is left out")
		return
	}
	if what := c.identifies(j); what != "" {
		c.leaveOut(j, "identifier", "number", what+", so it could leak the labels and says nothing of new rows")
	}
}

// sampleNumbers gives each numeric column its sample and its tame range.
func (c *Columns) sampleNumbers(ctx context.Context, budget *compute.Budget) error {
	const together = 32 // columns, whose cells share the processor's cache lines
	rows, parts := sampleRows(c.table.Rows, surveyRows), (len(c.columns)+together-1)/together
	return budget.For(ctx, parts, parts, func(_, part int) error {
		for j := part * together; j < min((part+1)*together, len(c.columns)); j++ {
			if col := &c.columns[j]; col.use == asNumber {
				col.sample = c.sortedValues(j, rows)
				col.tame = c.findTameRange(j)
			}
		}
		return nil
	})
}

// indicatesGaps reports whether column j's missing values get an indicator.
func (c *Columns) indicatesGaps(j int) bool { return c.columns[j].gaps > 0 && !c.imputes() }

func (c *Columns) imputes() bool { return c.options.GetImpute() != modelv1.Impute_IMPUTE_UNSPECIFIED }

func (c *Columns) leaveOut(j int, kind, option, why string) {
	c.columns[j].use = leftOut
	c.report(j, kind, option, why+": it is left out")
}

func (c *Columns) report(j int, kind, option, what string) {
	if c.firstIndex == nil { // in sparse rows, unused indices are no news
		c.findings = append(c.findings, c.finding(j, kind, option, what))
	}
}

func (c *Columns) nothingLeft() error {
	if len(c.findings) == 0 {
		return problem.Invalid.Errorf("the rows have no features")
	}
	if k := slices.IndexFunc(c.findings, func(f *modelv1.Finding) bool { return f.GetOption() != "" }); k >= 0 {
		f := c.findings[k]
		return problem.Invalid.Errorf("no column is left to train on: %s; keep it with %v %q", f.GetMessage(), problem.Option(f.GetOption()), f.GetColumn())
	}
	return problem.Invalid.Errorf("no column is left to train on: %s", c.findings[0].GetMessage())
}

// Groups numbers the rows by their value in the group column, from 0. A row with
// no value is a group alone. It returns nil if there is no such column.
func (c *Columns) Groups() []int32 {
	if c.group < 0 {
		return nil
	}
	given := c.table.Columns[c.group]
	var spellings table.Dictionary
	merged := make([]float64, len(given.Categories))
	for k, text := range given.Categories {
		merged[k] = math.NaN()
		if name := categoryName(text); name != "" {
			merged[k] = float64(spellings.Add(name))
		}
	}
	groups, ids, count := make([]int32, c.table.Rows), map[float64]int32{}, int32(0)
	for i := range groups {
		cell := c.table.Row(i)[c.group]
		if given.Text && !math.IsNaN(cell) {
			cell = merged[int(cell)]
		}
		id, seen := ids[cell]
		if !seen {
			id, ids[cell] = count, count
			count++
		}
		groups[i] = id
	}
	return groups
}
