package notation

import (
	"cmp"
	"math"
)

// Clues is what the cells of a column say about their file's style.
type Clues struct {
	shown     [Date + 1][3]int // cells that can be read in one way only, by kind and way
	ambiguous [Date + 1]bool

	// Of the ambiguous numbers.
	points, commas int // like 1.234; like 1,234
	currency       string
	small          bool // the column also has a whole number under 1,000
}

// Add notes a cell.
func (c *Clues) Add(v Value) {
	c.shown[v.Kind][v.Shows()]++
	c.ambiguous[v.Kind] = c.ambiguous[v.Kind] || v.Ambiguous()
	switch {
	case v.Kind != Number:
	case !v.Ambiguous():
		c.small = c.small || math.Abs(v.some()) < 1000
	case math.Abs(v.readings[0]) < math.Abs(v.readings[1]):
		c.points++
	default:
		c.commas++
	}
	if v.Unit != "" && v.Ambiguous() && IsCurrency(v.Unit) {
		c.currency = v.Unit
	}
}

// Evidence is what is known about the style of one file.
type Evidence struct {
	// Earlier is the style of an earlier file, which holds unless this one shows another.
	Earlier Style
	// Semicolons separate the cells, as they do where the decimal mark is a comma.
	Semicolons bool

	shown     [Date + 1][3]int
	ambiguous [Date + 1]bool
	unlikely  [3]bool // by Way: custom speaks against this decimal mark
	commas    int
	money     bool // some sum has three digits after a comma, and so no cents
}

// Add notes a column that holds values of a kind.
func (e *Evidence) Add(kind Kind, c *Clues) {
	for way, cells := range c.shown[kind] {
		e.shown[kind][way] += cells
	}
	e.ambiguous[kind] = e.ambiguous[kind] || c.ambiguous[kind]
	if kind != Number {
		return
	}
	e.commas += c.commas
	// 1.200 beside 900, or in euros, may well be over a thousand.
	thousands := (e.Semicolons && (c.small || c.currency != "")) || (c.currency != "" && c.currency != "$" && c.currency != "£")
	e.unlikely[Point] = e.unlikely[Point] || c.commas > 0 || (c.points > 0 && thousands)
	e.unlikely[Comma] = e.unlikely[Comma] || c.points > 0 || (c.commas > 0 && (thousands || !e.Semicolons))
	e.money = e.money || (c.commas > 0 && c.currency != "" && !e.Semicolons)
}

// Style fills in what is undecided in a stated style, as far as the evidence goes.
func (e *Evidence) Style(stated Style) Style {
	s := Style{Decimal: cmp.Or(stated.Decimal, e.way(Number)), Order: cmp.Or(stated.Order, e.way(Date))}
	switch {
	case s.Decimal != Undecided || !e.ambiguous[Number]:
	case e.money || !e.unlikely[Point]:
		s.Decimal = Point
	case !e.unlikely[Comma]:
		s.Decimal = Comma
	}
	return s
}

func (e *Evidence) way(kind Kind) Way {
	switch shown := e.shown[kind]; {
	case shown[2] > shown[1]:
		return 2
	case kind == Number && e.Semicolons && shown[Point] > 0 && shown[Point] <= 2*e.commas:
		return Undecided // a few stray points must not turn 1,234 into a thousand
	case shown[1] > 0:
		return 1
	case e.ambiguous[kind]:
		return e.Earlier.Way(kind)
	}
	return Undecided
}

// Learn returns the style in which to read one more value: s, unless that is
// undecided and the value settles it.
func (e Evidence) Learn(s Style, v Value) Style {
	if s.Way(v.Kind) != Undecided || (v.Shows() == Undecided && !v.Ambiguous()) {
		return s
	}
	var c Clues
	c.Add(v)
	e.Add(v.Kind, &c)
	return e.Style(s)
}
