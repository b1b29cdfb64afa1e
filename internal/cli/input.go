package cli

import (
	"context"
	"errors"
	"io"
	"iter"
	"path/filepath"
	"sort"

	"github.com/spf13/cobra"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/tablefile"
	"github.com/svmtree/svmtree/internal/wire"
)

// messageBytes is the data in one message: far under a server's limit, and
// enough to hide the cost of a call.
const messageBytes = 1 << 20

// standardStream is the path that stands for standard input or output.
const standardStream = "-"

func fileName(path string) string {
	if path == standardStream {
		return "standard input"
	}
	return filepath.Base(path)
}

// addFileFlags adds the flags that settle how any data file is read.
func addFileFlags(cmd *cobra.Command, o *tablefile.Options) {
	o.BatchBytes = messageBytes
	f := cmd.Flags()
	f.StringArrayVar(&o.Ignore, "ignore", nil, "leave out `COL`; repeatable")
	f.StringVar(&o.Format, "format", "", "the file's `FORMAT`: csv, xlsx, parquet, jsonl, arff or libsvm (default: recognised)")
	completeFlag(cmd, "format", tablefile.Formats...)
	f.StringVar(&o.Header, "header", "", "whether the table has a header: `yes|no` (default: recognised)")
	completeFlag(cmd, "header", "yes", "no")
	f.StringVar(&o.Delimiter, "delimiter", "", "the `CHAR` between cells, or tab or space (default: recognised)")
	f.StringVar(&o.Decimal, "decimal", "", "the decimal `MARK`, . or , (the other then separates thousands)")
	f.StringVar(&o.DateOrder, "date-order", "", "whether 01/02/2024 has the day or the month first: `dmy|mdy` (default: recognised)")
	completeFlag(cmd, "date-order", "dmy", "mdy")
	f.StringVar(&o.Encoding, "encoding", "", "the `NAME` of a legacy encoding, such as windows-1252")
	f.StringVar(&o.Sheet, "sheet", "", "the `SHEET` of a workbook")
	f.Var(listed(&o.SkipLines, atLeast(1)), "skip-lines", "leave out lines `N,N,...`, such as a row of units")
	f.StringArrayVar(&o.Missing, "missing", nil, "a `MARKER` of missing values, replacing the usual ones; repeatable")
	f.Var(into(&o.BatchRows, atLeast(1)), "batch-rows", "send at most `N` rows in a message")
}

// addColumnFlags adds the flags that give the columns of training rows their roles.
func addColumnFlags(cmd *cobra.Command, o *tablefile.Options) {
	f := cmd.Flags()
	f.Var(into(&o.Label, nonEmpty), "label", "the `COL` that holds the labels, by name or number (default: the last)")
	f.Var(into(&o.Weight, nonEmpty), "weight", "the `COL` that holds each row's weight")
	f.StringArrayVar(&o.Text, "text", nil, "read `COL` as categories even if it holds numbers; repeatable")
	f.StringArrayVar(&o.Number, "number", nil, "read `COL` as numbers even if it looks like an id or codes; repeatable")
	f.StringArrayVar(&o.Date, "date", nil, "read `COL` as dates, such as 20240131 or seconds since 1970; repeatable")
	f.StringArrayVar(&o.Words, "words", nil, "read `COL` as free text; repeatable")
}

// openRows is tablefile.OpenAll, given up when ctx ends: opening reads a sample,
// which on standard input may never come.
func openRows(ctx context.Context, paths []string, options tablefile.Options) (*tablefile.Reader, error) {
	var reader *tablefile.Reader
	opened := make(chan error, 1)
	go func() {
		var err error
		reader, err = tablefile.OpenAll(paths, options)
		opened <- err
	}()
	select {
	case err := <-opened:
		return reader, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type batchSeq = iter.Seq2[*tablefile.Batch, error]

// batches parses a file a little ahead of its consumer, and closes it. It ends
// with ctx even while a read of standard input blocks.
func batches(ctx context.Context, reader *tablefile.Reader) batchSeq {
	type read struct {
		batch *tablefile.Batch
		err   error
	}
	return func(yield func(*tablefile.Batch, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		reads := make(chan read, 1)
		go func() {
			defer reader.Close()
			for next := (read{}); !isLast(next.err) && ctx.Err() == nil; {
				next.batch, next.err = reader.Next()
				select {
				case reads <- next:
				case <-ctx.Done():
				}
			}
		}()
		for {
			var next read
			select {
			case next = <-reads:
			case <-ctx.Done():
				next.err = ctx.Err()
			}
			if errors.Is(next.err, io.EOF) || !yield(next.batch, next.err) || isLast(next.err) {
				return
			}
		}
	}
}

func isLast(err error) bool { return err != nil && !errors.Is(err, tablefile.ErrRestart) }

// lineIndex maps the rows sent to a server back to the lines of their file. It
// notes only where lines jump, so a clean file takes one entry.
type lineIndex struct {
	place func(line int) string
	rows  int
	runs  []lineRun
}

// lineRun says that from row on, counted from 1, each row is offset from its line.
type lineRun struct{ row, offset int }

func (x *lineIndex) add(lines []int) {
	for _, line := range lines {
		x.rows++
		if offset := line - x.rows; len(x.runs) == 0 || offset != x.runs[len(x.runs)-1].offset {
			x.runs = append(x.runs, lineRun{x.rows, offset})
		}
	}
}

// locate rewrites an error about rows to name the file's lines.
func (x *lineIndex) locate(err error) error {
	return problem.Rewrite(wire.Received(err), func(p problem.Part) problem.Part {
		if p.Row < 1 || p.Row > x.rows {
			return p
		}
		run := x.runs[sort.Search(len(x.runs), func(i int) bool { return x.runs[i].row > p.Row })-1]
		return problem.Part{Text: x.place(p.Row + run.offset)}
	})
}
