// Package problem owns the errors that a caller can act on: their kinds, and
// the rows, columns and options that they name. Every layer can make one without
// knowing about gRPC, files or flags.
package problem

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Kind says whose fault an error is and whether trying again can help.
type Kind int

// The kinds. An error that carries none is Internal.
const (
	Internal    Kind = iota // our fault
	Invalid                 // the input is wrong whatever the state of the server
	NotFound                // the model, version, job or dataset does not exist
	Conflict                // the request is sound but the present state forbids it
	Limit                   // a stated limit, or the disk, is exhausted
	Unavailable             // the store cannot be reached; try again
	Corrupt                 // stored data is damaged
)

// Error is an error of a known kind, with its message in parts.
type Error struct {
	Kind  Kind
	Parts Parts
	Cause error // may be nil
}

func (e *Error) Error() string { return e.Parts.String() }
func (e *Error) Unwrap() error { return e.Cause }

// KindOf returns the outermost kind in err's chain.
func KindOf(err error) Kind {
	if found, ok := errors.AsType[*Error](err); ok {
		return found.Kind
	}
	return Internal
}

// Errorf is fmt.Errorf for an error of this kind. A Row, Column or Option
// among the arguments stays a part of its own, as do those of an error.
func (k Kind) Errorf(format string, args ...any) error {
	var held []Parts
	standIns := slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case interface{ part() Part }:
			standIns[i] = standIn{parts: Parts{arg.part()}, held: &held}
		case error:
			standIns[i] = standIn{error: arg, parts: PartsOf(arg), held: &held}
		}
	}
	var parts Parts
	for i, text := range strings.SplitN(fmt.Errorf(format, standIns...).Error(), gap, len(held)+1) {
		if i > 0 {
			parts = append(parts, held[i-1]...)
		}
		parts = parts.withText(text)
	}
	return &Error{Kind: k, Parts: parts, Cause: fmt.Errorf(format, args...)}
}

// gap marks where an argument's parts go in the formatted text.
const gap = "\x00\xffgap\xff\x00"

// standIn prints a gap in place of an argument, and notes the parts that fill it.
type standIn struct {
	error // so that %w accepts it
	parts Parts
	held  *[]Parts
}

func (s standIn) Format(text fmt.State, _ rune) {
	*s.held = append(*s.held, s.parts)
	_, _ = io.WriteString(text, gap)
}
