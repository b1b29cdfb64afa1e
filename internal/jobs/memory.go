package jobs

import (
	"context"
	"runtime/debug"

	"golang.org/x/sync/semaphore"

	"github.com/svmtree/svmtree/internal/table"
)

const (
	// A job holds a cell as it was read, in 8 bytes, and up to three times in 4:
	// scaled, in a solver's order, and in the model.
	bytesPerCell = 20
	// A stored cell takes at least 4 bytes.
	bytesPerStoredByte = bytesPerCell / 4
	// A job is small, and waits for no other, up to 1/smallShare of the memory
	// or up to alwaysSmall bytes.
	smallShare  = 16
	alwaysSmall = 16 << 20
)

// rowMemory admits jobs, in order of arrival, while their rows fit in total bytes.
type rowMemory struct {
	total int64
	taken *semaphore.Weighted
}

func newRowMemory(total int64) rowMemory { return rowMemory{total, semaphore.NewWeighted(total)} }

// charge returns what a job takes of the total. One that needs more takes it all.
func (m rowMemory) charge(need int64) int64 {
	if need <= max(m.total/smallShare, alwaysSmall) {
		return 0
	}
	return min(need, m.total)
}

func (m rowMemory) take(ctx context.Context, charge int64) (release func(), err error) {
	if charge == 0 {
		return func() {}, nil
	}
	return func() {
		debug.FreeOSMemory() // or the next job's rows would pile up on this one's garbage
		m.taken.Release(charge)
	}, m.taken.Acquire(ctx, charge)
}

// encodedBytes estimates the memory that rows take in a job, which may be far
// more than in a file. It errs high, as it cannot tell which sparse rows will stay
// sparse, or which text is free.
func encodedBytes(rows *table.Table) int64 {
	if rows == nil {
		return 0
	}
	const mostLevels, bytesPerLetter = 256, 24
	var width, letters int
	if rows.Sparse != nil {
		_, width = rows.Sparse.Span()
	}
	for _, column := range rows.Columns {
		width += min(max(1, len(column.Categories)), mostLevels)
		for _, text := range column.Categories {
			letters += len(text)
		}
	}
	return bytesPerCell*int64(rows.Rows)*int64(width) + bytesPerLetter*int64(letters)
}

// withRows waits until there is memory for a task's rows, and calls use with
// them. Rows that prove too large for what was taken are dropped and read again
// later, so a waiting job holds nothing.
func (q *Queue) withRows(ctx context.Context, t task, use func(trainRows, testRows *table.Table) error) error {
	stored, err := q.storedBytes(ctx, t.TrainDataset, t.TestDataset)
	if err != nil {
		return err
	}
	try := func(charge int64) (needed int64, err error) {
		t.enter("waiting for memory")
		release, err := q.memory.take(ctx, charge)
		if err != nil {
			return 0, err
		}
		defer release()
		t.enter("reading")
		trainRows, err := q.read(ctx, t.TrainDataset)
		if err != nil {
			return 0, err
		}
		testRows, err := q.read(ctx, t.TestDataset)
		if err != nil {
			return 0, err
		}
		if needed = q.memory.charge(encodedBytes(trainRows) + encodedBytes(testRows)); needed > charge {
			return needed, nil
		}
		t.admitted()
		return 0, use(trainRows, testRows)
	}
	needed, err := try(q.memory.charge(bytesPerStoredByte * stored))
	if needed > 0 {
		_, err = try(needed)
	}
	return err
}

func (q *Queue) storedBytes(ctx context.Context, ids ...string) (total int64, err error) {
	for _, id := range ids {
		if id != "" && err == nil {
			err = q.persist(ctx, func(ctx context.Context) error {
				size, err := q.store.DatasetSize(ctx, id)
				total += size
				return err
			})
		}
	}
	return total, err
}
