package smo

import (
	"context"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
)

// moves lists the variables that changed. Each adds scale × its kernel row to
// the scores.
type moves struct {
	positions []int32 // in the level
	rows      []int32 // of the problem's Data
	scales    []float64
}

func (m *moves) reset() { m.positions, m.rows, m.scales = m.positions[:0], m.rows[:0], m.scales[:0] }

func (m *moves) add(l *level, t int32, change float64) {
	if change != 0 {
		m.positions, m.rows, m.scales = append(m.positions, t), append(m.rows, l.rows[t]), append(m.scales, -change)
	}
}

// update applies the moves to all of l's scores.
func (s *solver) update(ctx context.Context, l *level, moved *moves) error {
	if len(moved.rows) == 0 {
		return nil
	}
	if err := s.layOut(l); err != nil {
		return err
	}
	if s.cache != nil {
		return s.updateThroughCache(ctx, l, moved)
	}
	return s.spread(ctx, len(l.score), s.span(l), len(moved.rows), func(w *worker, from, to int) {
		panels, offset := s.tile(w, l, from, to)
		s.Kernel.Accumulate(&w.batch, s.Data, moved.rows, moved.scales, panels, offset, l.score[from:to])
	})
}

// updateThroughCache gives the same bits as update, but computes only the kernel
// rows that the cache lacks, as many at a time as it can hold.
func (s *solver) updateThroughCache(ctx context.Context, l *level, moved *moves) error {
	for positions, scales := moved.positions, moved.scales; len(positions) > 0; {
		rows, missing, err := s.cache.claim(positions)
		if err != nil {
			return err
		}
		if err := s.fill(ctx, l, positions, rows, missing); err != nil {
			return err
		}
		err = s.spread(ctx, len(l.score), 32*kernel.Lanes, 1+16*len(rows)/s.Data.Width, func(w *worker, from, to int) {
			w.batch.AddRows(l.score[from:to], rows, from, scales)
		})
		if err != nil {
			return err
		}
		if len(rows) < len(positions) {
			s.cache.retire(positions[:len(rows)])
		}
		positions, scales = positions[len(rows):], scales[len(rows):]
	}
	return nil
}

// fill gives the missing rows their kernel values, from the outer level's cache where it has them.
func (s *solver) fill(ctx context.Context, l *level, positions []int32, rows [][]float32, missing []int) error {
	missing = slices.DeleteFunc(missing, func(i int) bool { return s.cache.recall(l.kept, positions[i], rows[i]) })
	return s.spread(ctx, len(l.score), s.span(l), len(missing), func(w *worker, from, to int) {
		panels, offset := s.tile(w, l, from, to)
		s.Kernel.Fill(&w.batch, panels, offset, len(missing), func(n int) (x, out []float32) {
			return s.Data.Row(int(l.rows[positions[missing[n]]])), rows[missing[n]][from:to]
		})
	})
}

// span returns how many of l's rows a worker takes at a time. It rounds the moved rows anew for each part.
func (s *solver) span(l *level) int {
	const partsPerCore = 4
	span := s.Kernel.Span(s.Data.Width)
	if s.layout.level != l {
		return span
	}
	return span * max(len(l.score)/(span*partsPerCore*s.budget.Cores()), 1)
}

// spread calls work on each part of count rows, each of which costs about
// kernelValues. It borrows idle cores when the work outlasts waking them.
func (s *solver) spread(ctx context.Context, count, part, kernelValues int, work func(w *worker, from, to int)) error {
	if kernelValues == 0 {
		return nil
	}
	const operationsPerWorker = 4 << 20
	workers := min(count*kernelValues*s.Kernel.Cost(s.Data.Width)/operationsPerWorker, s.budget.Cores())
	for len(s.workers) < workers {
		s.workers = append(s.workers, new(worker))
	}
	return s.budget.For(ctx, workers, (count+part-1)/part, func(w, i int) error {
		work(s.workers[w], i*part, min((i+1)*part, count))
		return nil
	})
}
