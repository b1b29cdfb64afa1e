package tablefile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sync/atomic"
)

// input is one file or stream, which can be read more than once if it is a
// regular file or a short pipe.
type input struct {
	origin
	placed  atomic.Pointer[origin] // as the format words it
	file    *os.File               // to close, if it was opened by its path
	closers []io.Closer            // of the current pass

	whole *io.SectionReader // nil for a pipe
	pipe  *replay
}

func newInput(index int, name string, content io.Reader) *input {
	in := &input{origin: origin{index: index, name: name, unit: "line"}, pipe: &replay{rest: content}}
	if file, ok := content.(*os.File); ok {
		info, err := file.Stat()
		if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			return in
		}
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			in.whole = io.NewSectionReader(file, start, info.Size()-start)
		}
	} else if held, ok := content.(interface {
		io.ReaderAt
		Size() int64
	}); ok {
		in.whole = io.NewSectionReader(held, 0, held.Size())
	}
	return in
}

// fromStart begins a pass.
func (in *input) fromStart() io.Reader {
	if in.whole != nil {
		return io.NewSectionReader(in.whole, 0, in.whole.Size())
	}
	in.pipe.at = 0
	return in.pipe
}

func (in *input) canRewind() bool { return in.whole != nil || in.pipe.keepAll() }

// forget says that there will be no further pass.
func (in *input) forget() { in.pipe.partial = true }

// release ends a pass.
func (in *input) release() error {
	var errs []error
	for _, closer := range slices.Backward(in.closers) {
		errs = append(errs, closer.Close())
	}
	in.closers = nil
	return errors.Join(errs...)
}

func (in *input) close() error {
	err := in.release()
	if in.file != nil {
		err, in.file = errors.Join(err, in.file.Close()), nil
	}
	return err
}

// replay keeps what is read from a pipe, until that is too much.
type replay struct {
	rest    io.Reader
	kept    bytes.Buffer
	at      int
	partial bool // kept lacks some of what was read
}

func (p *replay) Read(into []byte) (int, error) {
	if p.at < p.kept.Len() {
		n := copy(into, p.kept.Bytes()[p.at:])
		p.at += n
		return n, nil
	}
	n, err := p.rest.Read(into)
	if p.partial = p.partial || p.kept.Len()+n > maxReplayBytes; p.partial {
		p.kept, p.at = bytes.Buffer{}, 0
	} else {
		p.kept.Write(into[:n])
		p.at += n
	}
	return n, err
}

// keepAll reads ahead to the end, and reports whether all of the pipe is kept.
func (p *replay) keepAll() bool {
	if !p.partial {
		_, err := p.kept.ReadFrom(io.LimitReader(p.rest, int64(maxReplayBytes+1-p.kept.Len())))
		p.partial = err != nil || p.kept.Len() > maxReplayBytes
	}
	return !p.partial
}
