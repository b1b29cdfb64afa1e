package smo

import "testing"

func TestManyCachesOverdrawTheBudgetByLittle(t *testing.T) {
	const caches, rows = 200, 2048
	pool, l := NewPool(1, 0), newLevel(rows)
	for range caches {
		c := &cache{pool: pool}
		c.reset(l)
		t.Cleanup(c.release)
		if held, _ := c.claim([]int32{0}); len(held) != 1 {
			t.Fatal("a cache holds no row")
		}
	}
	if taken, most := -pool.memory.left.Load(), int64(firstSlabs)+caches*leastRows*rows*4; taken > most {
		t.Errorf("%d caches took %d bytes, over %d", caches, taken, most)
	}
}
