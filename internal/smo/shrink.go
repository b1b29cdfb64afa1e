package smo

import (
	"context"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
)

// unsettled lists the rows that could be half of a violating pair. The list is
// valid until the next call.
func (s *solver) unsettled(l *level, bounds extremes) []int32 {
	list := resized(s.list, len(l.box)+1)
	count := 0
	for t, b := range l.box {
		score := l.score[t]
		list[count] = int32(t)
		count += bit(b.canRise())&bit(score >= bounds.lowest) | bit(b.canFall())&bit(score <= bounds.highest)
	}
	s.list = list[:count]
	return s.list
}

// longRow is the length from which kernel rows repay starting a cache of shorter ones.
const longRow = 8192

// shouldShrink weighs cheaper rounds against the cost of bringing the settled
// rows up to date afterwards.
func (s *solver) shouldShrink(l *level, unsettled int) bool {
	kept := float64(unsettled) / float64(len(l.rows))
	if s.cache == nil {
		return kept <= 0.8 && len(l.rows) > 2*kernel.Lanes
	}
	return kept <= 0.25 && len(l.rows) >= longRow
}

// shrink solves for the kept rows alone, then updates the scores of the others.
func (s *solver) shrink(ctx context.Context, l *level, kept []int32) error {
	kept = slices.Clone(kept)
	inner := newLevel(len(kept))
	inner.kept = kept
	for u, t := range kept {
		inner.rows[u], inner.box[u], inner.ridge[u], inner.score[u] = l.rows[t], l.box[t], l.ridge[t], l.score[t]
	}
	for _, t := range l.working {
		if u, found := slices.BinarySearch(kept, t); found {
			inner.working = append(inner.working, int32(u))
		}
	}
	outer := s.cache
	if err := s.solveLevel(ctx, inner, new(moves)); err != nil {
		return err
	}
	s.cache = outer

	l.working = l.working[:0]
	for _, u := range inner.working {
		l.working = append(l.working, kept[u])
	}
	var moved moves
	for u, t := range kept {
		moved.add(l, t, inner.box[u].beta-l.box[t].beta)
	}
	// Both ways give the same bits, so the memory still has no say in the result.
	var err error
	if held := s.cache.keep(moved.positions); held*len(l.rows) <= len(moved.positions)*len(kept) {
		err = s.catchUp(ctx, l, kept, &moved)
	} else {
		err = s.update(ctx, l, &moved)
	}
	for u, t := range kept {
		l.box[t], l.score[t] = inner.box[u], inner.score[u]
	}
	return err
}

// catchUp applies the moves to the scores of the rows that were not kept.
func (s *solver) catchUp(ctx context.Context, l *level, kept []int32, moved *moves) error {
	settled := make([]int32, 0, len(l.rows)-len(kept))
	for t := range int32(len(l.rows)) {
		if len(kept) > 0 && kept[0] == t {
			kept = kept[1:]
		} else {
			settled = append(settled, t)
		}
	}
	const part = 8 * kernel.Lanes
	return s.spread(ctx, len(settled), part, len(moved.rows), func(w *worker, from, to int) {
		positions := settled[from:min(to, len(settled))]
		var rows [part]int32
		var sums [part]float64
		for i, t := range positions {
			rows[i], sums[i] = l.rows[t], l.score[t]
		}
		w.panels.Repack(s.Kernel, s.Data, rows[:len(positions)])
		s.Kernel.Accumulate(&w.batch, s.Data, moved.rows, moved.scales, &w.panels, 0, sums[:w.panels.Stride()])
		for i, t := range positions {
			l.score[t] = sums[i]
		}
	})
}
