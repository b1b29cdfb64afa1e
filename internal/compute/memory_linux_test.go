package compute

import (
	"math"
	"testing"
)

func TestMemoryThatTheSystemRefusesStaysInTheBudget(t *testing.T) {
	b := New(1, 0)
	if _, err := b.Allocate(math.MaxInt/8, math.MaxInt64); err == nil || b.MemoryLeft() != 0 {
		t.Errorf("got %v, and the budget changed by %d", err, b.MemoryLeft())
	}
}
