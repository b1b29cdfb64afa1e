package routing

import "github.com/svmtree/svmtree/internal/compute"

// ScaledBytes is the most memory that Classify takes for scaled rows: each core
// holds one chunk of them at a time. Sparse values follow the size of the call.
func (c *Classifier) ScaledBytes(rows int, budget *compute.Budget) int64 {
	return 4 * int64(len(c.model.Schema.Sources())) * int64(min(rows, budget.Cores()*chunkRows))
}
