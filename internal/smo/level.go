package smo

import (
	"context"
	"math"

	"github.com/svmtree/svmtree/internal/kernel"
)

// box is one variable with its bounds.
type box struct{ beta, low, high float64 }

func (b box) canRise() bool { return b.beta < b.high }
func (b box) canFall() bool { return b.beta > b.low }

// level is the problem restricted to some rows, with the others held fixed.
type level struct {
	rows    []int32 // of the problem's Data
	box     []box
	ridge   []float64 // added to K's diagonal
	score   []float64 // padded for the kernel routines
	working []int32   // the last working set, newest first
	kept    []int32   // each row's position in the level that this one shrank from, if any
}

func newLevel(rows int) *level {
	return &level{rows: make([]int32, rows), box: make([]box, rows), ridge: make([]float64, rows), score: make([]float64, kernel.Padded(rows))}
}

// extremes is the highest score that can rise and the lowest that can fall.
type extremes struct {
	highest, lowest float64
	riser, faller   int32
	finite          bool
}

func (e extremes) gap() float64    { return e.highest - e.lowest }
func (e extremes) middle() float64 { return (e.highest + e.lowest) / 2 }

func (l *level) extremes() extremes {
	e := extremes{highest: math.Inf(-1), lowest: math.Inf(1)}
	var sum float64
	for t, score := range l.score[:len(l.box)] {
		sum += score
		// Both tests are made before either is used, for the branch predictor's sake.
		if bit(score > e.highest)&bit(l.box[t].canRise()) != 0 {
			e.highest, e.riser = score, int32(t)
		}
		if bit(score < e.lowest)&bit(l.box[t].canFall()) != 0 {
			e.lowest, e.faller = score, int32(t)
		}
	}
	e.finite = math.Abs(sum) < kernel.Excluded
	return e
}

// bit lets conditions that follow no pattern be combined without branching.
func bit(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// solveLevel makes l the level that is worked on, applies any moves that its scores lack, and solves it.
func (s *solver) solveLevel(ctx context.Context, l *level, pending *moves) error {
	s.releaseLayout()
	defer s.releaseLayout()
	if s.Kernel.Cost(s.Data.Width) >= cachedCost {
		s.cache = newCache(s.budget, l, s.Kernel.PackedWidth(s.Data.Width), s.cache)
		defer s.cache.release()
	}
	if err := s.update(ctx, l, pending); err != nil {
		return err
	}
	return s.solve(ctx, l)
}

// solve improves l until its gap is under the tolerance or the steps run out.
func (s *solver) solve(ctx context.Context, l *level) error {
	for {
		if err := s.budget.Yield(ctx); err != nil {
			return err
		}
		bounds := l.extremes()
		if !bounds.finite {
			return kernel.ErrOverflow
		}
		if s.Progress != nil {
			s.Progress(max(bounds.gap(), 0))
		}
		if bounds.gap() < s.Tolerance || s.iterations >= s.MaxIterations {
			return nil
		}

		var err error
		if unsettled := s.unsettled(l, bounds); s.shouldShrink(l, len(unsettled)) {
			err = s.shrink(ctx, l, unsettled)
		} else {
			s.choose(l, bounds, unsettled)
			err = s.update(ctx, l, s.improve(l, bounds))
		}
		if err != nil {
			return err
		}
	}
}
