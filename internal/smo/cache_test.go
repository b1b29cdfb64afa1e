package smo

import (
	"testing"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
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

// held claims rows, and writes its position into each that was missing. It fails if another has a wrong one.
func held(t *testing.T, c *cache, positions []int32) (rows int, missing []int) {
	t.Helper()
	claimed, missing, err := c.claim(positions)
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range missing {
		claimed[i][0] = float32(positions[i])
	}
	for i, row := range claimed {
		if row[0] != float32(positions[i]) {
			t.Fatalf("the row of %d holds that of %v", positions[i], row[0])
		}
	}
	return len(claimed), missing
}

func TestAnInnerCacheBorrowsTheOldestRowsAndGivesThemBack(t *testing.T) {
	const rows, outerRows = 1 << 16, blockFloats >> 16
	budget := compute.New(1, 4*blockFloats-firstBlocks)
	outer := newCache(budget, newLevel(rows), wide, nil)
	defer outer.release()
	if count, _ := held(t, outer, kernel.Sequence(100)); count != outerRows {
		t.Fatalf("the outer cache holds %d rows", count)
	}
	inner := newCache(budget, newLevel(rows/4), wide, outer)
	if count, _ := held(t, inner, kernel.Sequence(200)[100:]); count != leastRows+4*(outerRows-leastRows) {
		t.Errorf("the inner cache holds %d rows", count)
	}
	inner.release()
	if count, missing := held(t, outer, kernel.Sequence(outerRows)); count != outerRows || len(missing) != outerRows-leastRows {
		t.Errorf("the outer cache holds %d rows, of which it lost %v", count, missing)
	}
}

func TestAFullCacheDropsNoRowThatIsAboutToBeUsed(t *testing.T) {
	c := newCache(compute.New(1, -firstBlocks), newLevel(1000), wide, nil)
	defer c.release()
	held(t, c, kernel.Sequence(100)[50:])
	computed := 0
	for positions := kernel.Sequence(50 + leastRows); len(positions) > 0; {
		count, missing := held(t, c, positions)
		c.retire(positions[:count])
		positions, computed = positions[count:], computed+len(missing)
	}
	if computed > 50+1 { // the first takes the place of one
		t.Errorf("computed %d rows", computed)
	}
}
