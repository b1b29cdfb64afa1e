package problem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Row is the index of a row, from 0. A message counts from 1.
type Row int

func (r Row) String() string { return fmt.Sprintf("row %d", int(r)+1) }
func (r Row) part() Part     { return Part{Text: r.String(), Row: int(r) + 1} }

// Column is a column by its name or, if it has none, its index from 0.
type Column struct {
	Index int
	Name  string
}

func (c Column) String() string {
	if c.Name == "" {
		return fmt.Sprintf("column %d", c.Index+1)
	}
	return fmt.Sprintf("column %.80q", c.Name)
}

func (c Column) part() Part { return Part{Text: c.String(), Column: cmp.Or(c.Name, c.String())} }

// Option is the name of a setting, such as "max_classes". Each interface can
// spell it in its own way.
type Option string

func (o Option) String() string { return "`" + string(o) + "`" }
func (o Option) part() Part     { return Part{Text: o.String(), Option: string(o)} }

// Part is a piece of a message, and what it names, if anything.
type Part struct {
	Text    string
	Row     int  // from 1; 0 if it names none
	HeldOut bool // the row is one to test on, not one to train on
	Column  string
	Option  string
}

// Parts is a message.
type Parts []Part

func (p Parts) String() string {
	var text strings.Builder
	for _, part := range p {
		text.WriteString(part.Text)
	}
	return text.String()
}

// Named returns the first row, column and option that a message names.
func (p Parts) Named() (first Part) {
	for _, part := range p {
		if first.Row == 0 {
			first.Row, first.HeldOut = part.Row, part.HeldOut
		}
		first.Column, first.Option = cmp.Or(first.Column, part.Column), cmp.Or(first.Option, part.Option)
	}
	return first
}

func (p Parts) withText(text string) Parts {
	if text == "" {
		return p
	}
	return append(p, Part{Text: text})
}

// PartsOf returns a copy of an error's message in parts, through any wrapping
// by fmt.Errorf or errors.Join.
func PartsOf(err error) (parts Parts) {
	causes := []error{errors.Unwrap(err)}
	switch err := err.(type) { //nolint:errorlint // each link of the chain is visited in turn
	case *Error:
		return slices.Clone(err.Parts)
	case interface{ Unwrap() []error }:
		causes = err.Unwrap()
	}
	rest := err.Error()
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		if before, after, found := strings.Cut(rest, cause.Error()); found {
			parts, rest = append(parts.withText(before), PartsOf(cause)...), after
		}
	}
	return parts.withText(rest)
}

// Rewrite returns err with each part of its message changed; nil for nil.
func Rewrite(err error, change func(Part) Part) error {
	if err == nil {
		return nil
	}
	parts := PartsOf(err)
	for i, part := range parts {
		parts[i] = change(part)
	}
	return &Error{Kind: KindOf(err), Parts: parts, Cause: err}
}

// MapRows renumbers the rows of an error about a selection of rows. original
// gives the index of each in the whole.
func MapRows(err error, original func(row int) int) error {
	return Rewrite(err, func(p Part) Part {
		if p.Row == 0 {
			return p
		}
		moved := Row(original(p.Row - 1)).part()
		moved.HeldOut = p.HeldOut
		return moved
	})
}

// AfterRows is MapRows for a batch that came after earlier rows of its stream.
func AfterRows(earlier int64, err error) error {
	return MapRows(err, func(row int) int { return row + int(earlier) })
}

// HeldOut marks an error's rows as those that a job tests on.
func HeldOut(err error) error {
	return Rewrite(err, func(p Part) Part {
		p.HeldOut = p.Row > 0
		return p
	})
}
