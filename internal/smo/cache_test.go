package smo

import (
	"testing"

	"github.com/svmtree/svmtree/internal/compute"
)

func TestManyCachesOverdrawTheBudgetByLittle(t *testing.T) {
	const caches, rows = 200, 2048
	budget, l := compute.New(1, 0), newLevel(rows)
	for range caches {
		c := newCache(budget, l, wide, nil)
		t.Cleanup(c.release)
		if held, _, _ := c.claim([]int32{0}); len(held) != 1 {
			t.Fatal("a cache holds no row")
		}
	}
	if taken, most := -budget.MemoryLeft(), int64(firstBlocks)+caches*leastRows*rows*4; taken > most {
		t.Errorf("%d caches took %d bytes, over %d", caches, taken, most)
	}
}
