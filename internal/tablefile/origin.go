package tablefile

import (
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/svmtree/svmtree/internal/problem"
)

// lineBits is the part of a number in Batch.Lines that is the line. The rest is
// the file's index.
const lineBits = 40

// origin names a file, and places in it, in messages.
type origin struct {
	index int // among the files that are read together
	name  string
	unit  string // "line" or "row"
}

// tag turns a line into an entry of Batch.Lines.
func (o origin) tag(line int) int { return o.index<<lineBits | line }

func (o origin) place(line int) string { return fmt.Sprintf("%s %s %d", o.name, o.unit, line) }

func (o origin) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", o.name, problem.Invalid.Errorf(format, args...))
}

func (o origin) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s: %w", o.place(line), problem.Invalid.Errorf(format, args...))
}

func (o origin) noRows() error { return o.errorf("there are no rows") }

func (o origin) tooBig(what string, limit uint64) error {
	return problem.Limit.Errorf("%s: %s is over the limit of %s", o.name, what, humanize.IBytes(limit))
}

// unreadable does not wrap err, which could pass for the end of the file.
func (o origin) unreadable(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return o.errorf("the file is cut short")
	}
	return o.errorf("the file cannot be read: %s", err.Error())
}

// survive is deferred around a library that can panic on a damaged file.
func (o origin) survive(err *error) {
	if cause := recover(); cause != nil {
		*err = o.errorf("the file is damaged: %v", cause)
	}
}
