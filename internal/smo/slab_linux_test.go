package smo

import (
	"math"
	"testing"
)

func TestMemoryThatTheSystemRefusesStaysInTheBudget(t *testing.T) {
	var m memory
	defer func() {
		if cause := recover(); cause == nil || m.left.Load() != 0 {
			t.Errorf("got %v, and the budget changed by %d", cause, m.left.Load())
		}
	}()
	m.allocate(math.MaxInt/8, unlimited)
}
