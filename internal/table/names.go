package table

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/svmtree/svmtree/internal/problem"
)

// Normalise trims text and gives it one Unicode spelling (NFC).
func Normalise(text string) string { return norm.NFC.String(strings.TrimSpace(text)) }

// NormalCategory is Normalise that also merges the spellings of true and false, which differ
// from one program to the next.
func NormalCategory(text string) string {
	text = Normalise(text)
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return strings.ToLower(text)
	}
	return text
}

const positionPrefix = "column "

// PositionName is the name of column j of a file without a header.
func PositionName(j int) string { return positionPrefix + strconv.Itoa(j+1) }

// NamedPosition is the inverse of PositionName.
func NamedPosition(name string) (j int, ok bool) {
	digits, ok := strings.CutPrefix(name, positionPrefix)
	if !ok {
		return 0, false
	}
	n, err := strconv.Atoi(digits)
	return n - 1, err == nil && n > 0
}

// Positional reports whether these names came from no header.
func Positional(names []string) bool {
	for _, name := range names {
		if _, ok := NamedPosition(name); name != "" && !ok {
			return false
		}
	}
	return true
}

// DescribeColumn names column j in a message.
func DescribeColumn(j int, name string) problem.Column {
	if position, ok := NamedPosition(name); ok {
		return problem.Column{Index: position}
	}
	return problem.Column{Index: j, Name: name}
}

// CellError reports a fault in row i of column j. It never includes
// the cell's value, as servers log it.
func (t *Table) CellError(i, j int, format string, args ...any) error {
	return problem.Invalid.Errorf("%v, %v: %s", problem.Row(i), DescribeColumn(j, t.Columns[j].Name), fmt.Sprintf(format, args...))
}

// MatchNames returns the position in given of each wanted name: exactly, or
// else ignoring case where that leaves one choice. Padding never counts.
func MatchNames(wanted, given []string) ([]int, error) {
	exact, folded := map[string][]int{}, map[string][]int{}
	for j, name := range given {
		name = Normalise(name)
		exact[name] = append(exact[name], j)
	}
	positions := make([]int, len(wanted))
	unmatched := map[string]int{}
	for f, name := range wanted {
		switch found := exact[name]; len(found) {
		case 0:
			positions[f] = -1
			unmatched[strings.ToLower(name)]++
		case 1:
			positions[f] = found[0]
			delete(exact, name)
		default:
			return nil, problem.Invalid.Errorf("columns %d and %d are both named %.80q", found[0]+1, found[1]+1, name)
		}
	}
	for name, found := range exact {
		folded[strings.ToLower(name)] = append(folded[strings.ToLower(name)], found...)
	}
	var missing []string
	for f, name := range wanted {
		if positions[f] >= 0 {
			continue
		}
		switch found := folded[strings.ToLower(name)]; {
		case len(found) == 0:
			missing = append(missing, name)
		case len(found) > 1 || unmatched[strings.ToLower(name)] > 1:
			return nil, problem.Invalid.Errorf("column %.80q is missing, and ignoring case leaves more than one choice: spell it exactly", name)
		default:
			positions[f] = found[0]
		}
	}
	if len(missing) > 0 {
		return nil, problem.Invalid.Errorf("missing column %s", QuoteList(missing))
	}
	return positions, nil
}

// QuoteList lists the first few names in a message.
func QuoteList(names []string) string {
	const most = 8
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.80q", name))
	}
	list := strings.Join(quoted, ", ")
	if len(names) > most {
		list += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return list
}
