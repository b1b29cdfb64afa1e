package routing

import "github.com/svmtree/svmtree/internal/compute"

// ScaledBytes is the most memory that Classify takes for scaled rows: each core
// holds one chunk of them at a time, and that chunk rounded. Sparse values follow the size of the call.
func (c *Classifier) ScaledBytes(rows int, budget *compute.Budget) int64 {
	width := len(c.model.Schema.Sources())
	return int64(4*width+c.model.Kernel.RoundedBytes(width)) * int64(min(rows, budget.Cores()*chunkRows))
}
