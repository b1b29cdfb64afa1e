package guard

import (
	"bytes"
	"context"
	"io"

	"github.com/klauspost/compress/zlib"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/gzip"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/problem"
)

// deflate is what gRPC and HTTP call the zlib format.
type deflate struct{}

func init() { encoding.RegisterCompressor(deflate{}) }

func (deflate) Name() string                                 { return "deflate" }
func (deflate) Compress(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil }
func (deflate) Decompress(r io.Reader) (io.Reader, error)    { return zlib.NewReader(r) }

// decompress inflates a request twice: once to learn its length, which is
// admitted like any other, and once to keep it.
func decompress(ctx context.Context, compressed []byte) ([]byte, error) {
	length, err := inflate(io.Discard, compressed, admission.MessageLimit(ctx)+1)
	if err == nil {
		err = admission.Expect(ctx, length)
	}
	if err != nil {
		return nil, err
	}
	inflated := bytes.NewBuffer(make([]byte, 0, length+bytes.MinRead))
	_, err = inflate(inflated, compressed, length)
	return inflated.Bytes(), err
}

// inflate tells the format by its first bytes, as gRPC does not show a call's encoding.
func inflate(to io.Writer, compressed []byte, limit int64) (length int64, err error) {
	var format encoding.Compressor = deflate{}
	if bytes.HasPrefix(compressed, []byte("\x1f\x8b")) {
		format = encoding.GetCompressor(gzip.Name)
	}
	reader, err := format.Decompress(bytes.NewReader(compressed))
	if err == nil {
		length, err = io.Copy(to, io.LimitReader(reader, limit))
	}
	if err != nil {
		return 0, problem.Invalid.Errorf("the message cannot be decompressed: %w", err)
	}
	return length, nil
}
