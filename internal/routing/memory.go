package routing

import "github.com/svmtree/svmtree/internal/compute"

// ScaledBytes is the most memory that Classify takes for scaled rows: each core
// holds one chunk of them at a time, and some of it rounded. Sparse values follow the size of the call.
func (c *Classifier) ScaledBytes(rows int, budget *compute.Budget) int64 {
	width := len(c.model.Schema.Sources())
	held := func(perCore int) int64 { return int64(min(rows, budget.Cores()*min(perCore, chunkRows))) }
	return 4*int64(width)*held(chunkRows) + int64(c.model.Kernel.RoundedBytes(width))*held(c.model.Kernel.RoundedAtOnce(width))
}
