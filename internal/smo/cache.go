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
	// outer is the cache of the level that this one shrank from. It lends its oldest rows once the budget is spent.
	outer    *cache
	borrowed [][]float32

	recent  list.List       // of *entry, newest first
	entries []*list.Element // by position in the level
}

type entry struct {
	position int32
	values   []float32
}

func newCache(budget *compute.Budget, l *level, packedWidth int, outer *cache) *cache {
	return &cache{
		budget: budget, stride: len(l.score), headroom: 4 * int64(len(l.score)) * int64(packedWidth),
		outer: outer, entries: make([]*list.Element, len(l.rows)),
	}
}

// release empties the cache.
func (c *cache) release() {
	for _, block := range c.blocks {
		block.Free()
	}
	for _, values := range c.borrowed {
		c.outer.recent.PushBack(&entry{-1, values})
	}
	c.blocks, c.spare, c.borrowed = nil, nil, nil
	c.recent.Init()
	clear(c.entries)
}

// peek returns a row if it is held. A nil cache holds none.
func (c *cache) peek(position int32) []float32 {
	if c == nil || c.entries[position] == nil {
		return nil
	}
	return c.entries[position].Value.(*entry).values
}

// keep makes the held rows of some positions the last to be dropped, and counts them.
func (c *cache) keep(positions []int32) (held int) {
	for _, position := range positions {
		if c.peek(position) != nil {
			c.recent.MoveToFront(c.entries[position])
			held++
		}
	}
	return held
}

// claim returns the rows of as many of the first positions as fit without dropping
// a later one, and at least one. It also says which of them the caller has to fill.
func (c *cache) claim(positions []int32) (rows [][]float32, missing []int, err error) {
	wanted := c.keep(positions)
	for i, position := range positions {
		if c.entries[position] == nil {
			if err := c.grow(); err != nil {
				return nil, nil, err
			}
			if i > 0 && wanted+len(missing) >= c.recent.Len() {
				break
			}
			oldest := c.recent.Back()
			reused := oldest.Value.(*entry)
			c.evict(reused)
			reused.position, c.entries[position] = position, oldest
			c.recent.MoveToFront(oldest)
			missing = append(missing, i)
		}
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
	if oldest := c.recent.Back(); oldest != nil && oldest.Value.(*entry).position < 0 {
		return nil
	}
	if len(c.spare) < c.stride {
		block, err := c.nextBlock()
		switch {
		case block != nil:
			c.blocks, c.spare = append(c.blocks, block), block.Values
		case err != nil || c.outer == nil || c.outer.recent.Len() <= leastRows:
			return err
		default:
			c.spare = c.outer.evict(c.outer.recent.Remove(c.outer.recent.Back()).(*entry))
			c.borrowed = append(c.borrowed, c.spare)
		}
	}
	c.recent.PushBack(&entry{-1, c.spare[:c.stride]})
	c.spare = c.spare[c.stride:]
	return nil
}

// evict forgets an entry's row, and returns its memory.
func (c *cache) evict(e *entry) []float32 {
	if e.position >= 0 {
		c.entries[e.position] = nil
	}
	return e.values
}

// retire makes the rows of positions that were just claimed the next to be dropped.
func (c *cache) retire(positions []int32) {
	for _, position := range positions {
		c.recent.MoveToBack(c.entries[position])
	}
}

// recall fills a row from the outer cache if that has it, given where the level's rows are in that one.
func (c *cache) recall(kept []int32, position int32, row []float32) bool {
	if c.outer == nil || c.outer.peek(kept[position]) == nil {
		return false
	}
	gather(row, c.outer.peek(kept[position]), kept)
	return true
}

// gather copies some of a kernel row's values to a shorter one.
func gather(row, full []float32, positions []int32) {
	for v, t := range positions {
		row[v] = full[t]
	}
	clear(row[len(positions):])
}
