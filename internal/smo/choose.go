package smo

import (
	"github.com/svmtree/svmtree/internal/kernel"
)

// The sizes of a working set. Its kernel rows should fit the processor's second
// cache; on wide data a smaller one computes fewer rows that prove useless.
const (
	workingRows     = 512
	wideWorkingRows = 384
)

// wholeRows returns the most rows that are best taken as one working set, so that no kernel
// value is computed twice. Its steps then wait on one core for single kernel rows, which must be quick.
func (s *solver) wholeRows() int {
	const least, most, rowCost = 768, 2560, 48 << 10
	return min(max(rowCost/s.Kernel.Cost(s.Data.Width), least), most)
}

// choose sets l.working to the worst violators on each side, followed by rows of
// the last working set, free ones first, without which the rounds would undo each other's work.
// The scheme is that of Wen et al., "ThunderSVM" (JMLR 19, 2018).
func (s *solver) choose(l *level, bounds extremes, unsettled []int32) {
	size := workingRows
	if s.cache != nil {
		size = wideWorkingRows
	}
	if len(l.rows) <= s.wholeRows() {
		l.working = kernel.Sequence(len(l.rows))
		return
	}
	s.taken = resized(s.taken, len(l.rows))
	chosen := s.chosen[:0]
	take := func(t int32) {
		if !s.taken[t] && len(chosen) < size {
			s.taken[t] = true
			chosen = append(chosen, t)
		}
	}
	take(bounds.riser)
	take(bounds.faller)

	fresh := size / 2
	if l.working == nil {
		fresh = size
	}
	s.worst(l, bounds, unsettled, fresh/2, take)
	for _, t := range l.working {
		if l.box[t].canRise() && l.box[t].canFall() {
			take(t)
		}
	}
	for _, t := range l.working {
		take(t)
	}

	for _, t := range chosen {
		s.taken[t] = false
	}
	s.chosen = chosen
	l.working = append(l.working[:0], chosen...)
}

// ranks is the number of grades into which violations are sorted.
const ranks = 1024

// worst calls take for the count rows that most want to rise and the count that
// most want to fall. Grading them in a histogram is exact enough, and linear.
func (s *solver) worst(l *level, bounds extremes, unsettled []int32, count int, take func(int32)) {
	// Rank 0 holds the rows that cannot move that way.
	var risers, fallers [ranks + 1]int32
	s.ranks = resized(s.ranks, len(unsettled))
	perRank := (ranks - 1) / bounds.gap()
	for i, t := range unsettled {
		place := int((l.score[t] - bounds.lowest) * perRank)
		place = min(max(place, 0), ranks-1)
		rise, fall := (1+place)*bit(l.box[t].canRise()), (ranks-place)*bit(l.box[t].canFall())
		s.ranks[i] = [2]uint16{uint16(rise), uint16(fall)}
		risers[rise]++
		fallers[fall]++
	}
	cuts := [2]cut{cutAt(&risers, count), cutAt(&fallers, count)}
	for i, t := range unsettled {
		for side := range cuts {
			if cuts[side].admits(s.ranks[i][side]) {
				take(t)
			}
		}
	}
}

// cut admits every row above a rank, and the first few at it.
type cut struct {
	rank uint16
	room int32
}

func cutAt(histogram *[ranks + 1]int32, count int) cut {
	c := cut{ranks, int32(count)}
	for c.rank > 1 && histogram[c.rank] < c.room {
		c.room -= histogram[c.rank]
		c.rank--
	}
	return c
}

func (c *cut) admits(rank uint16) bool {
	if rank != c.rank {
		return rank > c.rank
	}
	if c.room--; c.room <= 0 {
		c.rank, c.room = c.rank+1, 1<<30
	}
	return true
}
