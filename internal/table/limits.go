package table

import (
	"github.com/dustin/go-humanize"

	"github.com/svmtree/svmtree/internal/problem"
)

// MaxFeatures bounds the width of a row whatever the Limits say.
const MaxFeatures = 1 << 20

// MaxIndex is the highest index of a sparse row. Hashing to 24 bits stays within it.
const MaxIndex = 1 << 24

// Limits bounds what training accepts. Zero means no bound.
type Limits struct {
	Features int   // after one-hot encoding
	Classes  int   // distinct labels
	Bytes    int64 // of the table once dense, at 8 bytes a cell
}

// CheckSize refuses a dense table of this size if it is past a limit.
func (l Limits) CheckSize(rows, width int) error {
	if l.Features > 0 && width > l.Features {
		return problem.Limit.Errorf("the data has %d features, over the limit of %d (%v)", width, l.Features, problem.Option("max_features"))
	}
	if width > MaxFeatures {
		return problem.Limit.Errorf("the data has %d features, over the limit of %d", width, MaxFeatures)
	}
	if size := 8 * int64(rows) * int64(width); l.Bytes > 0 && size > l.Bytes {
		return problem.Limit.Errorf("%d rows of %d features take %s, over the limit of %s (%v)",
			rows, width, humanize.IBytes(uint64(size)), humanize.IBytes(uint64(l.Bytes)), problem.Option("max_dataset_size"))
	}
	return nil
}
