package wire

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/table"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// WriteBatch writes rows in the form in which datasets are stored, and returns
// the number of bytes written.
func WriteBatch(w io.Writer, t *table.Table) (int, error) {
	return protodelim.MarshalTo(w, &svmtreev1.UploadDatasetRequest{Packed: Packed(t), FeatureNames: t.Names(), LabelColumn: t.LabelColumn})
}

// ReadBatches joins all the batches that WriteBatch wrote, which take size bytes.
func ReadBatches(r io.Reader, size int64) (*table.Table, error) {
	whole := &table.Table{}
	for in := bufio.NewReader(r); ; {
		batch := &svmtreev1.UploadDatasetRequest{}
		if err := (protodelim.UnmarshalOptions{MaxSize: size}).UnmarshalFrom(in, batch); errors.Is(err, io.EOF) {
			return whole, nil
		} else if err != nil {
			return nil, err
		}
		rows, err := Table(nil, batch.GetPacked(), batch.GetFeatureNames())
		if err != nil {
			return nil, err
		}
		rows.LabelColumn = batch.GetLabelColumn()
		if err := whole.Append(rows); err != nil {
			return nil, err
		}
		if s := whole.Sparse; s != nil && whole.Rows == rows.Rows {
			// Growing step by step would leave as much again in garbage.
			more := int(1.02 * float64(len(s.Values)) * (float64(size)/float64(proto.Size(batch)) - 1))
			s.Indices, s.Values = slices.Grow(s.Indices, max(more, 0)), slices.Grow(s.Values, max(more, 0))
		}
	}
}
