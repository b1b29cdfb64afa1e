package smo

import (
	"container/list"
	"math"

	"github.com/svmtree/svmtree/internal/compute"
)

// cachedCost, that of 32 features, is where a kernel value becomes quicker to
// recall from memory than to compute again.
const cachedCost = 44

// leastRows is the number of rows that a cache holds whatever the budget. They
// take less memory than the level's own features.
const leastRows = 16

// cache keeps the kernel rows of one level, dropping the least recently used
// when the budget has no more memory to give. What it holds never changes a result.
type cache struct {
	budget *compute.Budget
	stride int
	// headroom is left for the next solver's layout, which saves more than any kernel rows of its size.
	headroom int64
	spare    []float32 // of the newest block
	blocks   []*compute.Block

	recent  list.List       // of *entry, newest first
	entries []*list.Element // by position in the level
}

type entry struct {
	position int32
	values   []float32
}

func newCache(budget *compute.Budget, l *level, packedWidth int) *cache {
	return &cache{budget: budget, stride: len(l.score), headroom: 4 * int64(len(l.score)) * int64(packedWidth), entries: make([]*list.Element, len(l.rows))}
}

// release empties the cache.
func (c *cache) release() {
	for _, block := range c.blocks {
		block.Free()
	}
	c.blocks, c.spare = nil, nil
	c.recent.Init()
	clear(c.entries)
}

// makeRoom empties the cache if the budget has less than so many bytes left.
func (c *cache) makeRoom(bytes int64) {
	if c != nil && c.budget.MemoryLeft() < bytes {
		c.release()
	}
}

func (c *cache) isEmpty() bool { return c == nil || len(c.blocks) == 0 }

// peek returns a row if it is held. A nil cache holds none.
func (c *cache) peek(position int32) []float32 {
	if c == nil || c.entries[position] == nil {
		return nil
	}
	return c.entries[position].Value.(*entry).values
}

// claim returns the rows of as many of the first positions as fit, and which of
// them the caller has to fill.
func (c *cache) claim(positions []int32) (rows [][]float32, missing []int, err error) {
	for i, position := range positions {
		if c.entries[position] == nil {
			if err := c.grow(); err != nil {
				return nil, nil, err
			}
			if i == c.recent.Len() {
				break
			}
			oldest := c.recent.Back()
			reused := oldest.Value.(*entry)
			if reused.position >= 0 {
				c.entries[reused.position] = nil
			}
			reused.position, c.entries[position] = position, oldest
			missing = append(missing, i)
		}
		c.recent.MoveToFront(c.entries[position])
		rows = append(rows, c.peek(position))
	}
	return rows, missing, nil
}

const (
	// blockFloats is how much a cache grows by: a few huge pages.
	blockFloats = 2 << 20
	// firstBlocks is the overdraft that lets a few solvers start with a useful cache
	// when others hold the whole budget.
	firstBlocks = 64 << 20
)

func (c *cache) nextBlock() (*compute.Block, error) {
	rows := min(max(leastRows, blockFloats/c.stride), len(c.entries)-c.recent.Len())
	if len(c.blocks) > 0 {
		return c.budget.Allocate(rows*c.stride, -c.headroom)
	}
	if block, err := c.budget.Allocate(rows*c.stride, firstBlocks); block != nil || err != nil {
		return block, err
	}
	return c.budget.Allocate(min(rows, leastRows)*c.stride, math.MaxInt64)
}

// grow adds an empty row as the oldest, if there is memory for one.
func (c *cache) grow() error {
	if len(c.spare) < c.stride {
		block, err := c.nextBlock()
		if block == nil {
			return err
		}
		c.blocks, c.spare = append(c.blocks, block), block.Values
	}
	c.recent.PushBack(&entry{-1, c.spare[:c.stride]})
	c.spare = c.spare[c.stride:]
	return nil
}
