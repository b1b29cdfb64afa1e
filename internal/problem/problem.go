// Package problem owns the kinds of error that a caller can act on, so that
// every layer can name one without knowing about gRPC.
package problem

import (
	"errors"
	"fmt"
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

type kindError struct {
	error
	kind Kind
}

func (e kindError) Unwrap() error { return e.error }

// Errorf is fmt.Errorf for an error of this kind.
func (k Kind) Errorf(format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), k}
}

// KindOf returns the outermost kind in err's chain.
func KindOf(err error) Kind {
	found, _ := errors.AsType[kindError](err)
	return found.kind
}
