package routing

import "github.com/svmtree/svmtree/internal/compute"

// ScaledBytes is the most memory that Classify takes for scaled rows: each core
// holds one chunk of them at a time.
func (c *Classifier) ScaledBytes(rows int, budget *compute.Budget) int64 {
	return 4 * int64(c.width) * int64(min(rows, budget.Cores()*chunkRows))
}
