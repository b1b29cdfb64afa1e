package notation

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// Column is how to read the cells of one column.
type Column struct {
	Kind Kind
	Unit string
	Gap  string // a word that stands for a missing value here, such as "unknown"
}

// Holds reports whether v is a value of the column: one in its unit, a zero, or
// a sum of money that lacks the sign.
func (c Column) Holds(v Value) bool {
	return v.Kind == c.Kind && (v.Unit == c.Unit || (v.Unit == "" && (v.some() == 0 || IsCurrency(c.Unit))))
}

// Accepts is Holds for rows that come after training, and perhaps in another
// format, which may spell out a unit or store the number alone.
func (c Column) Accepts(v Value) bool {
	return v.Kind == c.Kind && (v.Unit == c.Unit || v.Unit == "" || (c.Unit == "" && (v.Unit == Clock || IsCurrency(v.Unit))))
}

// fewValues is the most different numbers that are taken for a set of choices.
const fewValues = 20

// Tally counts the cells of a column, in bounded memory. The zero Tally is empty.
type Tally struct {
	groups []group
	words  map[string]int // the first few, and the cells of each
	cells  int
	zeros  int // without a unit, and so at home in any
}

// group is the values of one kind and unit.
type group struct {
	Column
	cells               int
	distinct            []float64 // up to one more than fewValues
	fractional, dressed bool      // some value is not whole; is not plain
}

// Add counts cells that hold one value, which is not missing. text is needed
// only for a Word.
func (t *Tally) Add(v Value, text string, cells int) {
	const mostGroups, mostWords = 16, 64
	t.cells += cells
	if v.Kind == Word {
		if t.words == nil {
			t.words = map[string]int{}
		}
		if len(t.words) < mostWords || t.words[text] > 0 {
			t.words[text] += cells
		}
		return
	}
	x := v.some()
	if v.Kind == Number && v.Unit == "" && x == 0 {
		t.zeros += cells
	}
	k := slices.IndexFunc(t.groups, func(g group) bool { return g.Kind == v.Kind && g.Unit == v.Unit })
	if k < 0 && len(t.groups) == mostGroups {
		return
	}
	if k < 0 {
		k, t.groups = len(t.groups), append(t.groups, group{Column: Column{Kind: v.Kind, Unit: v.Unit}})
	}
	g := &t.groups[k]
	g.cells, g.fractional, g.dressed = g.cells+cells, g.fractional || x != math.Trunc(x), g.dressed || !v.plain
	if len(g.distinct) <= fewValues && !slices.Contains(g.distinct, x) {
		g.distinct = append(g.distinct, x)
	}
}

// Verdict is what a column holds.
type Verdict struct {
	Column
	// Values and Others count the cells that are and are not values of the
	// commonest kind and unit, gaps apart. Unless Kind is Word, the others are faults.
	Values, Others int
	Gaps           int
	Plain          bool // the values are numbers as a program would print them
}

// Decide says what the column holds. One with no cells holds numbers.
func (t *Tally) Decide() Verdict {
	if t.cells == 0 {
		return Verdict{Column: Column{Kind: Number}}
	}
	main, verdict, others := t.split(func(group) bool { return true })
	values, few := verdict.Values, len(main.distinct) <= fewValues
	choices := main.Kind == Number && few && values >= 2*len(main.distinct) && verdict.Others > others // 2, 4, more
	codes := others > 3 && 10*verdict.Others >= t.cells && !main.fractional                            // 349909, PC 17599
	if !few || main.Kind == Date {
		t.takeGap(&verdict)
	}
	if verdict.Others > 0 && (choices || codes || verdict.Others >= values) {
		verdict.Column, verdict.Others, verdict.Gaps = Column{}, t.cells-values, 0
	}
	return verdict
}

// DecideAs is Decide for a column whose kind the user has stated.
func (t *Tally) DecideAs(kind Kind) Verdict {
	if kind == Word {
		return Verdict{}
	}
	_, verdict, _ := t.split(func(g group) bool { return g.Kind == kind })
	verdict.Kind = kind
	t.takeGap(&verdict)
	return verdict
}

// split finds the commonest eligible group, and counts the different cells outside it.
func (t *Tally) split(eligible func(group) bool) (main group, verdict Verdict, others int) {
	var bare int
	if k := slices.IndexFunc(t.groups, func(g group) bool { return g.Column == Column{Kind: Number} }); k >= 0 {
		bare = t.groups[k].cells
	}
	for _, g := range t.groups {
		others += len(g.distinct)
		if IsCurrency(g.Unit) {
			g.cells += bare
		} else if g.Unit != "" && len(g.distinct) > 1 { // one "5x" among zeros sets no unit
			g.cells += t.zeros
		}
		if eligible(g) && g.cells > main.cells {
			main = g
		}
	}
	verdict = Verdict{Column: main.Column, Values: main.cells, Others: t.cells - main.cells, Plain: main.Kind == Number && !main.dressed}
	return main, verdict, others - len(main.distinct) + len(t.words)
}

// takeGap takes a word for a gap if no other recurs and it states no amount, as
// "<5" would.
func (t *Tally) takeGap(verdict *Verdict) {
	const recurs, longest = 3, 40
	var recurring []string
	for word, cells := range t.words {
		if cells >= recurs {
			recurring = append(recurring, word)
		}
	}
	if len(recurring) == 1 && len(recurring[0]) <= longest && utf8.ValidString(recurring[0]) && !strings.ContainsAny(recurring[0], "123456789") {
		verdict.Gap, verdict.Gaps = recurring[0], t.words[recurring[0]]
		verdict.Others -= verdict.Gaps
	}
}
