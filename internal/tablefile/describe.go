package tablefile

import (
	"fmt"
	"strings"

	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/table/notation"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// reading is what a model keeps of how its training file was read.
func (t *tableReader) reading() *modelv1.Reading {
	r := &modelv1.Reading{
		Format: t.format, Delimiter: t.plan.summary.GetReading().GetDelimiter(), Missing: t.options.Missing,
		Decimal: table.DecimalMarks[t.style.Decimal], DateOrder: table.DateOrders[t.style.Order],
		LabelsAreClasses: t.stated[t.label] == modelv1.ColumnKind_COLUMN_KIND_CATEGORY,
	}
	for _, f := range t.plan.features {
		if f.stated != modelv1.ColumnKind_COLUMN_KIND_DATE || f.Gap != "" {
			table.Record(r, f.name, f.Verdict)
		}
		if t.labelAssumed && labelName.MatchString(f.name) && !labelName.MatchString(t.names[t.label]) {
			r.Findings = append(r.Findings, &modelv1.Finding{
				Kind: "label_elsewhere", Column: f.name, Option: string(optionLabel),
				Message: fmt.Sprintf("column %q is read as a feature, since the labels were taken from the last column, %.80q", f.name, t.names[t.label]),
			})
		}
	}
	return r
}

func (t *traits) formatName() string {
	if t.format != formatCSV {
		return map[string]string{formatXLSX: "an .xlsx workbook", formatParquet: "Parquet", formatJSONL: "JSON Lines", formatARFF: "ARFF"}[t.format]
	}
	if name, ok := map[byte]string{',': "commas", ';': "semicolons", '\t': "tabs", ' ': "spaces"}[t.delimiter]; ok {
		return "text separated by " + name
	}
	return fmt.Sprintf("text separated by %q", t.delimiter)
}

func (t *tableReader) describe() []string {
	facts := []string{t.formatName()}
	if t.style.Decimal == notation.Comma {
		facts = append(facts, "decimal commas")
	}
	if t.style.Order != notation.Undecided {
		facts = append(facts, []string{notation.MonthFirst: "month before day", notation.DayFirst: "day before month"}[t.style.Order])
	}
	if t.header != nil {
		facts = append(facts, fmt.Sprintf("header on %s %d", t.unit, t.header.line))
	} else if !t.headed {
		facts = append(facts, "no header")
	}
	if t.titles > 0 && !t.headed {
		facts = append(facts, fmt.Sprintf("data from %s %d", t.unit, t.sample[0].line))
	}
	lines := []string{"format: " + strings.Join(facts, ", ")}
	groups := map[string][]string{}
	for j, name := range t.names {
		groups[t.role(j)] = append(groups[t.role(j)], name)
	}
	for _, role := range []string{"label", "weight", "group", "numbers", "dates", "text", "left out"} {
		switch names := groups[role]; {
		case len(names) == 1:
			lines = append(lines, role+": "+table.QuoteList(names))
		case len(names) > 1:
			lines = append(lines, fmt.Sprintf("%s: %d columns, %s", role, len(names), table.QuoteList(names)))
		}
	}
	return lines
}

func (t *tableReader) role(j int) string {
	switch {
	case j == t.label:
		return "label"
	case j == t.weight:
		return "weight"
	case j == t.group:
		return "group"
	case t.columns[j].feature == nil:
		return "left out"
	}
	return []string{notation.Word: "text", notation.Number: "numbers", notation.Date: "dates"}[t.columns[j].Kind]
}
