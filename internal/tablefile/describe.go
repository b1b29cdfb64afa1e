package tablefile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/svmtree/svmtree/internal/table"
)

func (t *tableReader) describe() []string {
	facts := []string{t.format}
	if t.notation.point == ',' {
		facts = append(facts, "decimal commas")
	}
	if t.headerLine > 0 {
		facts = append(facts, fmt.Sprintf("header on %s %d", t.unit, t.headerLine))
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
	for _, role := range []string{roleLabel, roleWeight, roleNumbers, roleText, roleLeftOut} {
		switch names := groups[role]; {
		case len(names) == 1:
			lines = append(lines, role+": "+table.QuoteList(names))
		case len(names) > 1:
			lines = append(lines, fmt.Sprintf("%s: %d columns, %s", role, len(names), table.QuoteList(names)))
		}
	}
	return append(lines, t.remarks()...)
}

var date = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})($|[ T])`)

// remarks points out what is allowed but may not be meant.
func (t *tableReader) remarks() (lines []string) {
	for _, j := range t.features {
		if t.options.Label == "" && labelName.MatchString(t.names[j]) && t.label != none && !labelName.MatchString(t.names[t.label]) {
			lines = append(lines, fmt.Sprintf("note: %q is read as a feature; if it holds the labels, name it with --label", t.names[j]))
		}
		if t.columns[j].kind != textColumn {
			continue
		}
		var words table.Dictionary
		for _, r := range t.sample {
			words.Add(table.NormalCategory(r.text(j)))
		}
		if slices.ContainsFunc(words.Words, date.MatchString) {
			lines = append(lines, fmt.Sprintf("note: each date in %s is a category, so rows with new dates will be out of range; "+
				"leave it out with --ignore, or turn it into numbers", table.DescribeColumn(j, t.names[j])))
		}
		if twins := table.CaseTwins(words.Words); twins != nil {
			lines = append(lines, fmt.Sprintf("note: in %s, %s differ only in case and are different categories",
				table.DescribeColumn(j, t.names[j]), table.QuoteList(twins)))
		}
	}
	return lines
}

const (
	roleLabel   = "label"
	roleWeight  = "weight"
	roleNumbers = "numbers"
	roleText    = "text, one-hot encoded"
	roleLeftOut = "left out"
)

func (t *tableReader) role(j int) string {
	switch kind := t.columns[j].kind; {
	case j == t.label:
		return roleLabel
	case j == t.weight:
		return roleWeight
	case kind == textColumn:
		return roleText
	case kind == otherColumn:
		return roleLeftOut
	}
	return roleNumbers
}
