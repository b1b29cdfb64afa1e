package compute

import "testing"

func TestFreedBlocksAreReusedWithinTheBudgetUntilTheJobEnds(t *testing.T) {
	const floats = 1 << 10
	b := New(1, 3*4*floats)
	allocate := func(floats int) *Block {
		block, err := b.Allocate(floats, 0)
		if block == nil {
			t.Fatalf("no block of %d floats: %v", floats, err)
		}
		return block
	}
	wantSpare := func(when string, floats int64) {
		if b.spares.bytes != 4*floats {
			t.Errorf("%s, %d bytes are spare, want %d", when, b.spares.bytes, 4*floats)
		}
	}
	allocate(floats).Free()
	wantSpare("with no job", 0)

	_, leave, _ := b.Enter(t.Context())
	first, second, third := allocate(floats), allocate(floats), allocate(floats)
	first.Values[0] = 7
	first.Free()
	if first = allocate(floats); first.Values[0] != 7 {
		t.Error("a freed block was not reused")
	}
	first.Free()
	second.Free()
	third.Free()
	wantSpare("in a job", 3*floats)
	release := b.Reserve(1)
	wantSpare("beside a reservation", 2*floats)
	release()
	allocate(2 * floats).Free()
	wantSpare("after a block of another size", 3*floats)
	leave()
	wantSpare("after the job", 0)
}
