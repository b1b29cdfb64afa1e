package smo

import "container/list"

// cachedWidth is the number of features from which a kernel value is quicker to
// recall from memory than to compute again.
const cachedWidth = 32

// leastRows is the number of rows that a cache holds whatever the budget. They
// take less memory than the level's own features.
const leastRows = 16

// cache keeps the kernel rows of one level, dropping the least recently used
// when the pool has no more memory to give. What it holds never changes a result.
type cache struct {
	pool   *Pool
	stride int
	spare  []float32 // of the newest slab
	slabs  []slab

	recent  list.List       // of *entry, newest first
	entries []*list.Element // by position in the level
	seen    []bool          // by position: ever asked for
	// distinct counts the rows that a cache without a budget would hold.
	distinct int
}

type entry struct {
	position int32
	values   []float32
}

// reset empties the cache and sizes it for l.
func (c *cache) reset(l *level) {
	c.release()
	*c = cache{pool: c.pool, stride: len(l.score), entries: make([]*list.Element, len(l.rows)), seen: make([]bool, len(l.rows))}
}

func (c *cache) release() {
	for _, s := range c.slabs {
		c.pool.memory.free(s)
	}
	c.slabs = nil
}

// peek returns a row if it is held. A nil cache holds none.
func (c *cache) peek(position int32) []float32 {
	if c == nil || c.entries[position] == nil {
		return nil
	}
	return c.entries[position].Value.(*entry).values
}

// claim returns the rows of as many of the first positions as fit, and which of
// them the caller has to fill.
func (c *cache) claim(positions []int32) (rows [][]float32, missing []int) {
	for i, position := range positions {
		if c.entries[position] == nil {
			if !c.grow() && i == c.recent.Len() {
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
		if !c.seen[position] {
			c.seen[position] = true
			c.distinct++
		}
		c.recent.MoveToFront(c.entries[position])
		rows = append(rows, c.peek(position))
	}
	return rows, missing
}

func (c *cache) nextSlab() (slab, bool) {
	rows := min(max(leastRows, slabFloats/c.stride), len(c.entries)-c.recent.Len())
	if len(c.slabs) > 0 {
		return c.pool.memory.allocate(rows*c.stride, noOverdraft)
	}
	if s, ok := c.pool.memory.allocate(rows*c.stride, firstSlabs); ok {
		return s, true
	}
	return c.pool.memory.allocate(min(rows, leastRows)*c.stride, unlimited)
}

// grow adds an empty row as the oldest, if there is memory for one.
func (c *cache) grow() bool {
	if len(c.spare) < c.stride {
		s, ok := c.nextSlab()
		if !ok {
			return false
		}
		c.slabs, c.spare = append(c.slabs, s), s.values
	}
	c.recent.PushBack(&entry{-1, c.spare[:c.stride]})
	c.spare = c.spare[c.stride:]
	return true
}
