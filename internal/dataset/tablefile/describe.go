package tablefile

import (
	"fmt"
	"strings"

	"github.com/svmtree/svmtree/internal/dataset"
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
			lines = append(lines, role+": "+dataset.QuoteList(names))
		case len(names) > 1:
			lines = append(lines, fmt.Sprintf("%s: %d columns, %s", role, len(names), dataset.QuoteList(names)))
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
