package compute

import (
	"fmt"
	"runtime"
)

// Block is memory, with any values in it, that counts against a budget until it is freed.
type Block struct {
	Values []float32
	free   func()
}

// MemoryLeft returns the bytes that are not taken. A result must not depend on it.
func (b *Budget) MemoryLeft() int64 { return b.memoryLeft.Load() }

// mostGarbage is how much released memory may wait for the collector. Left to
// itself, that would let it grow as large as the training rows.
const mostGarbage = 64 << 20

// Reserve counts heap memory that the caller cannot do without, until it calls release.
// It runs the collector first if much has been released.
func (b *Budget) Reserve(bytes int64) (release func()) {
	if b.garbage.Load() > mostGarbage {
		b.garbage.Store(0)
		runtime.GC()
	}
	b.spares.trim(b.memoryLeft.Add(-bytes))
	return func() {
		b.memoryLeft.Add(bytes)
		b.garbage.Add(bytes)
	}
}

// Allocate returns a block, or nil if that would exceed the budget by more than
// overdraft bytes. It fails if the system refuses the memory. The job should then
// end, since going on would starve Go's heap, which is fatal.
func (b *Budget) Allocate(floats int, overdraft int64) (*Block, error) {
	release := func() { b.memoryLeft.Add(4 * int64(floats)) }
	if b.memoryLeft.Add(-4*int64(floats)) < -overdraft {
		release()
		return nil, nil //nolint:nilnil // a full budget is no failure
	}
	spare := b.spares.take(mappedFloats(floats))
	b.spares.trim(b.memoryLeft.Load())
	m, err := spare.resize(mappedFloats(floats))
	if err != nil {
		release()
		return nil, fmt.Errorf("the system has less memory than training may use, so lower that limit: %w", err)
	}
	return &Block{m[:floats:floats], func() {
		release()
		b.spares.put(m, b.memoryLeft.Load())
	}}, nil
}

// Free gives the block back. A nil block needs no freeing.
func (b *Block) Free() {
	if b != nil {
		b.free()
	}
}
