// Package tablefile owns the reading of data files: delimited text, .xlsx,
// Parquet, JSON Lines, ARFF and LIBSVM's format.
//
// A source yields the cells of one format. The first rows are sampled to find
// the header (header.go), what each column is for (layout.go, match.go) and what
// it holds (plan.go). Then rows are converted a batch at a time (table.go). If a
// later cell contradicts the sample, the plan is made again from every row. What
// is still wrong after that is reported all at once (faults.go).
package tablefile

import (
	"errors"
	"io"
	"os"

	"github.com/svmtree/svmtree/internal/table"
)

// Batch is consecutive rows of one file. It shares no memory with later batches.
type Batch struct {
	*table.Table
	Lines []int      // where each row starts, for Reader.Place
	Kept  [][]string // Kept[k][i] is row i's cell in column Options.Keep[k]

	size int // an upper estimate of the bytes on the wire
}

// ErrRestart comes from Next, only in reading for training, when later rows have
// changed how a column is read. The caller drops the batches that it has, and
// the next is the first again. It comes at most once.
var ErrRestart = errors.New("the rows must be read again from the start")

// Reader reads, in batches, one file or several with the same columns.
type Reader struct {
	options Options
	inputs  []*input
	plan    plan
	faults  faults

	current   *input
	rows      rowReader // of the current input
	first     rowReader // of the first input
	inputRows int       // read from the current input
	soundRows int       // without a fault, in all inputs
	delivered bool      // the caller holds a batch
	err       error
}

// rowReader adds a file's rows to batches.
type rowReader interface {
	start(b *Batch)
	// readRow returns io.EOF after the last row, and errFaulty for a row that it
	// has added to the faults instead.
	readRow(b *Batch) error
	describe() []string
}

// Open opens a file, or standard input if path is "-".
func Open(path string, o Options) (*Reader, error) { return OpenAll([]string{path}, o) }

// OpenAll opens one or more files with the same columns, to be read as one.
func OpenAll(paths []string, o Options) (*Reader, error) {
	r := &Reader{options: o}
	for _, path := range paths {
		if path == "-" {
			r.add("standard input", os.Stdin)
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		r.add(path, file).file = file
	}
	return r.begin()
}

// NewReader reads enough of in to recognise its format and columns. Messages
// call it name. Close leaves in open.
func NewReader(name string, in io.Reader, o Options) (*Reader, error) {
	r := &Reader{options: o}
	r.add(name, in)
	return r.begin()
}

func (r *Reader) add(name string, content io.Reader) *input {
	in := newInput(len(r.inputs), name, content)
	r.inputs = append(r.inputs, in)
	return in
}

func (r *Reader) begin() (*Reader, error) {
	err := r.options.settle()
	r.options.Model = withWideColumns(r.options.Model)
	if err == nil {
		r.plan.training, r.plan.inputs = r.options.Model == nil, len(r.inputs)
		err = r.turnTo(0)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// turnTo starts on input k. Later files are read against the first as a file to
// evaluate is read against a model.
func (r *Reader) turnTo(k int) (err error) {
	if r.current != nil {
		if err := r.current.release(); err != nil {
			return err
		}
	}
	r.current, r.inputRows = r.inputs[k], 0
	options := r.options
	if k > 0 && options.Model == nil {
		options.Model = r.plan.summary
	}
	if r.rows, err = r.current.open(&options, &r.plan, &r.faults); err != nil {
		return err
	}
	if k == 0 {
		r.first = r.rows
	}
	_, firstIsTable := r.first.(*tableReader)
	if _, isTable := r.rows.(*tableReader); isTable != firstIsTable {
		return r.current.errorf("LIBSVM data and tables cannot be read together")
	}
	return nil
}

// Next returns the next batch, or io.EOF. A file without rows is an error. An
// error about the rows is a *Refusal.
func (r *Reader) Next() (*Batch, error) {
	for r.err == nil {
		b, err := r.readBatch()
		switch {
		case err == nil:
			return r.deliver(b), nil
		case !errors.Is(err, errFaulty):
			r.err = err
		case !r.canRevise():
			r.err = r.refuse()
		default:
			if r.err = r.revise(); r.err == nil && r.delivered {
				r.delivered = false
				return nil, ErrRestart
			}
		}
	}
	return nil, r.err
}

func (r *Reader) deliver(b *Batch) *Batch {
	if t, ok := r.first.(*tableReader); ok && r.plan.training && !r.delivered {
		b.Reading = t.reading()
	}
	if !r.plan.training || r.plan.final {
		r.current.forget()
	}
	r.delivered = true
	return b
}

// readBatch returns a batch that has rows, or else an error.
func (r *Reader) readBatch() (*Batch, error) {
	for {
		b := &Batch{Table: &table.Table{}}
		r.rows.start(b)
		var err error
		for err == nil && b.Rows < r.options.BatchRows && b.size < r.options.BatchBytes {
			err = r.rows.readRow(b)
		}
		r.soundRows += b.Rows
		switch r.inputRows += b.Rows; {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case b.Rows > 0:
			return b, nil
		}
		if err := r.nextInput(); err != nil {
			return nil, err
		}
	}
}

func (r *Reader) nextInput() error {
	switch next := r.current.index + 1; {
	case r.inputRows == 0 && len(r.faults.list) == 0:
		return r.current.noRows()
	case next < len(r.inputs):
		return r.turnTo(next)
	}
	return io.EOF
}

// canRevise reports whether a plan made from every row could mend the faults.
func (r *Reader) canRevise() bool {
	if _, isTable := r.rows.(*tableReader); !isTable || r.plan.final || (!r.plan.training && (r.delivered || !r.faults.inStyle)) {
		return false
	}
	for _, in := range r.inputs {
		if !in.canRewind() {
			return false
		}
	}
	return true
}

// revise makes the plan again from every row, and goes back to the start.
func (r *Reader) revise() error {
	survey := r.plan.newSurvey()
	for k := range r.inputs {
		if err := r.turnTo(k); err != nil {
			return err
		}
		if t, ok := r.rows.(*tableReader); ok {
			t.surveyAll(survey)
		}
	}
	r.plan.adopt(survey)
	r.plan.final, r.faults, r.soundRows = true, faults{}, 0
	return r.turnTo(0)
}

// refuse reads on to find the other faults, so that one run reports them all.
func (r *Reader) refuse() error {
	const mostBytes = 1 << 30 // a few seconds, should the input never end
	for size := 0; size < mostBytes; {
		b := &Batch{Table: &table.Table{}}
		r.rows.start(b)
		var err error
		for ; b.size < defaultBatchBytes && (err == nil || errors.Is(err, errFaulty)); b.size += 64 {
			if err = r.rows.readRow(b); errors.Is(err, errFaulty) {
				b.size += 1024 // a fault is slower than a sound row
			}
		}
		r.soundRows += b.Rows
		if size += b.size; errors.Is(err, io.EOF) {
			err = r.nextInput()
		}
		if errors.Is(err, io.EOF) {
			return r.faults.refusal(r, nil)
		}
		if err != nil && !errors.Is(err, errFaulty) {
			return r.faults.refusal(r, err)
		}
	}
	return r.faults.refusal(r, r.current.errorf("the rest was not checked"))
}

// ReadAll returns the rows as one table.
func (r *Reader) ReadAll() (*table.Table, error) {
	whole := &table.Table{}
	var size int64
	for {
		b, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return whole, nil
		case errors.Is(err, ErrRestart):
			whole, size = &table.Table{}, 0
			continue
		case err != nil:
			return nil, err
		}
		if size += int64(b.size); size > maxTableBytes {
			return nil, r.current.tooBig("the table", maxTableBytes)
		}
		if err := whole.Append(b.Table); err != nil {
			return nil, r.current.errorf("%w", err)
		}
	}
}

// Place names the file and line of one of Batch.Lines. Any goroutine may call it.
func (r *Reader) Place(line int) string {
	return r.inputs[line>>lineBits].placed.Load().place(line & (1<<lineBits - 1))
}

// Describe says in a few lines how the first file is being read.
func (r *Reader) Describe() []string { return r.first.describe() }

// GroupColumn returns the name of the column that Options.Group gave.
func (r *Reader) GroupColumn() string {
	if t, ok := r.first.(*tableReader); ok && t.group != none {
		return t.names[t.group]
	}
	return ""
}

// AssumedLabel returns the name of the label column if it was chosen only for
// being the last.
func (r *Reader) AssumedLabel() string {
	if t, ok := r.first.(*tableReader); ok && t.labelAssumed {
		return t.names[t.label]
	}
	return ""
}

// Close releases the files.
func (r *Reader) Close() error {
	var errs []error
	for _, in := range r.inputs {
		errs = append(errs, in.close())
	}
	return errors.Join(errs...)
}
