package structure

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// A written-out tree follows this grammar, with white space allowed between
// its parts:
//
//	tree   = "(" side "," side ")"
//	side   = tree | bare | quoted
//	bare   = any text without a comma or a bracket
//	quoted = any text between double or single quotes; its own quote is doubled
const (
	maxNesting = 10_000
	maxLeaves  = 100_000
)

func isWrittenOut(name string) bool { return strings.ContainsAny(name, "(,)") }

// mention is a leaf whose label is yet to be matched to a class.
type mention struct {
	leaf   *tree
	label  string
	offset int
}

// writtenOut returns the tree in text, which must name each class once.
func writtenOut(text string, classes []string) (*tree, error) {
	root, mentions, err := parse(text)
	if err != nil {
		return nil, err
	}
	match := table.ClassMatcher(classes)
	first := make([]*mention, len(classes))
	for i, m := range mentions {
		class, ok := match(m.label)
		if !ok {
			return nil, errorAt(text, m.offset, "%.60q is not a class of the data, which has %s", m.label, table.QuoteList(classes))
		}
		if first[class] != nil {
			return nil, repeated(text, classes[class], first[class].offset, m.offset)
		}
		first[class], m.leaf.class = &mentions[i], class
	}
	var missing []string
	for class, label := range classes {
		if first[class] == nil {
			missing = append(missing, label)
		}
	}
	if len(missing) > 0 {
		return nil, problem.Invalid.Errorf("structure: the tree is missing %s; it must name every class once", table.QuoteList(missing))
	}
	return root, nil
}

type parser struct {
	text     string
	at       int
	mentions []mention
	seen     map[string]int // the offset of each label
}

func parse(text string) (*tree, []mention, error) {
	p := parser{text: text, seen: map[string]int{}}
	root, err := p.side(0)
	if err != nil {
		return nil, nil, err
	}
	if p.skipSpace(); p.at < len(text) {
		return nil, nil, errorAt(text, p.at, "unexpected %s; one pair of brackets goes around the whole tree, as in ((a,b),c)", p.found())
	}
	return root, p.mentions, nil
}

func (p *parser) side(depth int) (*tree, error) {
	if !p.take("(") {
		return p.leaf()
	}
	if depth == maxNesting {
		return nil, errorAt(p.text, p.at-1, "brackets nest deeper than the limit of %d", maxNesting)
	}
	left, err := p.side(depth + 1)
	if err != nil {
		return nil, err
	}
	if !p.take(",") {
		return nil, p.expected(",")
	}
	right, err := p.side(depth + 1)
	if err != nil {
		return nil, err
	}
	if !p.take(")") {
		return nil, p.expected(")")
	}
	return join(left, right), nil
}

func (p *parser) leaf() (*tree, error) {
	start := p.at
	label, err := p.label()
	if err != nil {
		return nil, err
	}
	if earlier, ok := p.seen[label]; ok {
		return nil, repeated(p.text, label, earlier, start)
	}
	if len(p.mentions) == maxLeaves {
		return nil, errorAt(p.text, start, "the tree has more than the limit of %d classes", maxLeaves)
	}
	m := mention{&tree{}, label, start}
	p.seen[label], p.mentions = start, append(p.mentions, m)
	return m.leaf, nil
}

func (p *parser) label() (string, error) {
	rest := p.text[p.at:]
	if strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'") {
		return p.quoted(rest[:1])
	}
	if end := strings.IndexAny(rest, "(,)"); end >= 0 {
		rest = rest[:end]
	}
	if rest == "" {
		return "", errorAt(p.text, p.at, `expected a class or "(" but found %s`, p.found())
	}
	p.at += len(rest)
	return strings.TrimSpace(rest), nil
}

func (p *parser) quoted(quote string) (string, error) {
	start := p.at
	// Each round starts at a quote: the opening one, or the second of a pair.
	for strings.HasPrefix(p.text[p.at:], quote) {
		length := strings.Index(p.text[p.at+1:], quote)
		if length < 0 {
			return "", errorAt(p.text, start, "this quote is never closed")
		}
		p.at += length + 2
	}
	return strings.ReplaceAll(p.text[start+1:p.at-1], quote+quote, quote), nil
}

func (p *parser) skipSpace() {
	p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[p.at:], unicode.IsSpace))
}

// take skips white space, and then token if it is next.
func (p *parser) take(token string) bool {
	p.skipSpace()
	if !strings.HasPrefix(p.text[p.at:], token) {
		return false
	}
	p.at += len(token)
	return true
}

func (p *parser) expected(token string) error {
	return errorAt(p.text, p.at,
		"expected %q but found %s; brackets hold exactly two sides, and a label with a comma or a bracket goes in quotes",
		token, p.found())
}

func (p *parser) found() string {
	if p.at == len(p.text) {
		return "the end"
	}
	return fmt.Sprintf("%.1q", p.text[p.at:])
}

func repeated(text, label string, first, again int) error {
	return errorAt(text, again, "class %.60q is repeated; it is already at character %d", label, position(text, first))
}

func errorAt(text string, offset int, format string, args ...any) error {
	return problem.Invalid.Errorf("structure, character %d: %s", position(text, offset), fmt.Sprintf(format, args...))
}

func position(text string, offset int) int { return utf8.RuneCountInString(text[:offset]) + 1 }
