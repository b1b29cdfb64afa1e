// Package notation owns the ways that people write amounts and dates, and the
// rules that tell from its cells what a column holds.
package notation

import "math"

// Kind is what a cell or a column holds.
type Kind uint8

// The kinds. A date is in seconds since 1970, UTC.
const (
	Word Kind = iota
	Number
	Date
)

// Way is one of the two ways to read a number such as 1,234 or a date such as
// 01/02/2024.
type Way uint8

// The ways: of the decimal mark, and of the order in a date.
const (
	Undecided Way = 0

	Point Way = 1
	Comma Way = 2

	MonthFirst Way = 1
	DayFirst   Way = 2
)

// Style is how one file writes its numbers and dates.
type Style struct{ Decimal, Order Way }

// Value is a cell, read in both ways.
type Value struct {
	Kind Kind
	Unit string // of a number, such as "$", "%", "kg" or Clock

	readings [2]float64 // by Way, from 1; NaN where the cell cannot be read so
	plain    bool       // a number as a program would print it
}

// Known returns the Value of a number or a date that was not stored as text.
func Known(kind Kind, x float64) Value {
	return Value{Kind: kind, readings: [2]float64{x, x}, plain: true}
}

// Seconds returns the Value of a time of day or a duration.
func Seconds(x float64) Value { return Value{Kind: Number, Unit: Clock, readings: [2]float64{x, x}} }

// Pointed returns the Value of a plain number that shows its decimal point, as 1.5 does.
func Pointed(x float64) Value {
	return Value{Kind: Number, readings: [2]float64{x, math.NaN()}, plain: true}
}

// Parse reads trimmed text. What is neither a number nor a date is a Word.
func Parse(text string) Value {
	const longest = 400 // the digits of the largest float64, with room to spare
	if len(text) > longest {
		return Value{}
	}
	if seconds, ok := parseDuration(text); ok {
		return Seconds(seconds)
	}
	if v := parseDate(text); v.Kind == Date {
		return v
	}
	return parseAmount(text)
}

// either returns a Value with two readings, or a Word if neither is possible.
func either(kind Kind, first, second float64) Value {
	if math.IsNaN(first) && math.IsNaN(second) {
		return Value{}
	}
	return Value{Kind: kind, readings: [2]float64{first, second}}
}

// Shows returns the only way in which v can be read, if there is just one.
func (v Value) Shows() Way {
	switch {
	case math.IsNaN(v.readings[1]):
		return 1
	case math.IsNaN(v.readings[0]):
		return 2
	}
	return Undecided
}

// Ambiguous reports whether v has two different readings.
func (v Value) Ambiguous() bool { return v.Shows() == Undecided && v.readings[0] != v.readings[1] }

// Way returns the part of s that applies to a kind of value.
func (s Style) Way(kind Kind) Way {
	if kind == Date {
		return s.Order
	}
	return s.Decimal
}

// In returns v as it reads in a style, unless it cannot be read so or is
// ambiguous where the style is undecided.
func (v Value) In(s Style) (float64, bool) {
	way := s.Way(v.Kind)
	if way == Undecided {
		way = max(v.Shows(), 1)
		return v.readings[way-1], v.Kind != Word && !v.Ambiguous()
	}
	return v.readings[way-1], v.Kind != Word && !math.IsNaN(v.readings[way-1])
}

// some returns a reading of v, for when it does not matter which.
func (v Value) some() float64 { return v.readings[max(v.Shows(), 1)-1] }
