// Package tablefile owns the reading of data files: delimited text, .xlsx,
// Parquet, JSON Lines and LIBSVM's format.
//
// A source yields the cells of one format. The first rows are sampled to find
// the header (head.go) and what each column is for (layout.go, match.go), and
// then rows are converted a batch at a time (table.go).
package tablefile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// Batch is consecutive rows of a file. It shares no memory with later batches.
type Batch struct {
	*table.Table
	Lines []int      // where each row starts in the file, for Reader.Place
	Kept  [][]string // Kept[k][i] is row i's cell in column Options.Keep[k]

	size int // an upper estimate of the bytes on the wire
}

// Reader reads one file in batches.
type Reader struct {
	origin
	options Options
	rows    rowReader
	closers []io.Closer
	started bool
	err     error
}

// rowReader adds a file's rows to batches.
type rowReader interface {
	start(b *Batch)
	readRow(b *Batch) error // io.EOF after the last
	describe() []string
}

// Open opens a file, or standard input if path is "-".
func Open(path string, o Options) (*Reader, error) {
	if path == "-" {
		return NewReader("standard input", os.Stdin, o)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := NewReader(path, file, o)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r.closers = append(r.closers, file)
	return r, nil
}

// NewReader reads enough of in to recognise its format and columns. Messages
// call it name. Close leaves in open.
func NewReader(name string, in io.Reader, o Options) (*Reader, error) {
	if err := o.settle(); err != nil {
		return nil, err
	}
	r := &Reader{origin: origin{name: name, unit: "line"}, options: o}
	if err := r.open(in); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Next returns the next batch, or io.EOF. A file without rows is an error.
func (r *Reader) Next() (*Batch, error) {
	if r.err != nil {
		return nil, r.err
	}
	b := &Batch{Table: &table.Table{}}
	r.rows.start(b)
	for r.err == nil && b.Rows < r.options.BatchRows && b.size < r.options.BatchBytes {
		r.err = r.rows.readRow(b)
	}
	ended := errors.Is(r.err, io.EOF)
	if ended && b.Rows == 0 && !r.started {
		r.err = r.noRows()
	}
	if b.Rows == 0 || (r.err != nil && !ended) {
		return nil, r.err
	}
	r.started = true
	return b, nil
}

// ReadAll returns the remaining rows as one table.
func (r *Reader) ReadAll() (*table.Table, error) {
	rows := &table.Table{}
	var size int64
	for {
		b, err := r.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
		if size += int64(b.size); size > maxTableBytes {
			return nil, r.tooBig("the table", maxTableBytes)
		}
		if err := rows.Append(b.Table); err != nil {
			return nil, r.errorf("%w", err)
		}
	}
}

// Describe says in a few lines how the file is being read.
func (r *Reader) Describe() []string { return r.rows.describe() }

// Close releases the file.
func (r *Reader) Close() error {
	var errs []error
	for _, closer := range r.closers {
		errs = append(errs, closer.Close())
	}
	r.closers = nil
	return errors.Join(errs...)
}

// origin names a file, and places in it, in messages.
type origin struct {
	name string
	unit string // "line" or "row"
}

// Place names the file and one of Batch.Lines.
func (o origin) Place(line int) string { return fmt.Sprintf("%s %s %d", o.name, o.unit, line) }

func (o origin) errorf(format string, args ...any) error {
	return problem.Invalid.Errorf("%s: %w", o.name, fmt.Errorf(format, args...))
}

func (o origin) errorAt(line int, format string, args ...any) error {
	return problem.Invalid.Errorf("%s: %w", o.Place(line), fmt.Errorf(format, args...))
}

func (o origin) noRows() error { return o.errorf("there are no rows") }

func (o origin) tooBig(what string, limit uint64) error {
	return problem.Limit.Errorf("%s: %s is over the limit of %s", o.name, what, humanize.IBytes(limit))
}
