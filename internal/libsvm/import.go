// Package libsvm owns the import of models: it converts LIBSVM's and LIBLINEAR's
// to ours, and passes ours through.
package libsvm

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

const sizeOption = problem.Option("max_model_size")

// Import reads a model that a user brings, plain or gzipped: a model file, or a
// LIBSVM or LIBLINEAR model with, optionally, the ranges that svm-scale saved.
// limits.Bytes bounds each file after decompression, and the support vectors.
func Import(file, libsvmRange []byte, limits table.Limits) (*model.Model, error) {
	source, err := open("model file", file, limits.Bytes)
	if err != nil {
		return nil, err
	}
	start, err := source.Peek(len(model.Signature))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !model.IsFile(start) {
		if err := refuseForeign(start); err != nil {
			return nil, err
		}
		return importText(source, libsvmRange, limits)
	}
	if isGzip(file) {
		if file, err = io.ReadAll(source); err != nil {
			return nil, err
		}
	}
	m, err := model.Unmarshal(file)
	if err != nil {
		return nil, err
	}
	if len(libsvmRange) > 0 {
		return nil, problem.Invalid.Errorf("a range file goes only with a LIBSVM model; an svmtree model holds its own scaling")
	}
	if err := errors.Join(checkClassLimit(len(m.Classes), limits), limits.CheckSize(0, len(m.Schema.Sources()))); err != nil {
		return nil, err
	}
	return m, nil
}

func importText(source io.Reader, rangeFile []byte, limits table.Limits) (*model.Model, error) {
	l := newLines("LIBSVM model", source)
	switch l.next(); {
	case strings.HasPrefix(l.rest, "svm_type"):
		f, err := readLIBSVM(l, limits)
		if err != nil {
			return nil, err
		}
		return f.model(rangeFile, limits)
	case strings.HasPrefix(l.rest, "solver_type"):
		l.name = "LIBLINEAR model"
		f, err := readLIBLINEAR(l, limits)
		if err != nil {
			return nil, err
		}
		return f.model(rangeFile, limits)
	}
	l.stop(problem.Invalid.Errorf("this is neither an svmtree model file nor a LIBSVM or LIBLINEAR model, " +
		"which starts with svm_type or solver_type; or its first bytes are corrupt"))
	return nil, l.err
}

func checkClassLimit(classes int, limits table.Limits) error {
	if limits.Classes > 0 && classes > limits.Classes {
		return problem.Limit.Errorf("the model has %d classes, over the limit of %d (%v)", classes, limits.Classes, problem.Option("max_classes"))
	}
	return nil
}

// checkDenseSize refuses rows of float32 that would take too much memory.
func checkDenseSize(rows, width int, limits table.Limits) error {
	if err := limits.CheckSize(0, width); err != nil {
		return err
	}
	if size := 4 * int64(rows) * int64(width); limits.Bytes > 0 && size > limits.Bytes {
		return problem.Limit.Errorf("with %d features the model takes %s, over the size limit of %s (%v)",
			width, humanize.IBytes(uint64(size)), humanize.IBytes(uint64(limits.Bytes)), sizeOption)
	}
	return nil
}

func isGzip(file []byte) bool { return bytes.HasPrefix(file, []byte("\x1f\x8b")) }

// open returns a file's contents, decompressed. A limit of 0 is no limit.
func open(name string, file []byte, limit int64) (*bufio.Reader, error) {
	c := &contents{name: name, source: bytes.NewReader(file), limit: limit}
	if !isGzip(file) {
		return bufio.NewReader(c), c.checkSize(int64(len(file)))
	}
	var err error
	if c.source, err = gzip.NewReader(c.source); err != nil {
		return nil, c.damaged(err)
	}
	return bufio.NewReader(c), nil
}

// contents is a reader that stops at a limit, with errors that name its file.
type contents struct {
	name        string
	source      io.Reader
	size, limit int64
}

func (c *contents) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	c.size += int64(n)
	if tooBig := c.checkSize(c.size); tooBig != nil {
		return 0, tooBig
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = c.damaged(err)
	}
	return n, err
}

func (c *contents) checkSize(size int64) error {
	if c.limit > 0 && size > c.limit {
		return problem.Limit.Errorf("the %s is over the size limit of %s, uncompressed (%v)", c.name, humanize.IBytes(uint64(c.limit)), sizeOption)
	}
	return nil
}

func (c *contents) damaged(cause error) error {
	return problem.Invalid.Errorf("the gzipped %s is truncated or corrupt: %w", c.name, cause)
}
