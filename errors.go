package svmtree

import "github.com/svmtree/svmtree/internal/problem"

// Error is bad input: a table, an option or a model file. Other failures, such
// as those of a file or a context, are returned as they are.
type Error struct {
	Row    int    // the row at fault, counted from 1; 0 if none is
	Column string // the column at fault, if one is
	Option string // the setting to change, if there is one, such as "scale"

	cause error
}

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

func public(err error) error {
	if problem.KindOf(err) == problem.Internal {
		return err
	}
	named := problem.PartsOf(err).Named()
	return &Error{Row: named.Row, Column: named.Column, Option: named.Option, cause: err}
}
