package smo

import (
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
)

// workingSet is the small problem of one round, in the form that the kernel
// routines take. Its float32 slices are padded with excluded rows.
type workingSet struct {
	whole           *level  // if the set is all of a level, whose kernel rows then last from round to round
	rows            []int32 // of the problem's Data
	outer           []int32 // the positions in the outer level, if any
	box             []box
	score, diagonal []float32
	noRise, noFall  []float32 // kernel.Excluded or 0
	panels          kernel.Panels
	packed          bool        // panels holds the rows
	kernelRows      [][]float32 // filled on first use
	storage         rowStorage
	ahead           int // the next row whose kernel row may be filled unasked
}

func resized[T any](slice []T, n int) []T { return slices.Grow(slice[:0], n)[:n] }

// load copies l's working set. Scores are taken from the middle of the gap, so
// that float32 spends its digits where the choices are made.
func (s *solver) load(l *level, middle float64) *workingSet {
	w, n, padded := &s.working, len(l.working), kernel.Padded(len(l.working))
	w.rows, w.box, w.kernelRows = resized(w.rows, n), resized(w.box, n), resized(w.kernelRows, n)
	w.outer = resized(w.outer, n)
	for _, slice := range []*[]float32{&w.score, &w.diagonal, &w.noRise, &w.noFall} {
		*slice = resized(*slice, padded)
	}
	for u, t := range l.working {
		w.rows[u], w.box[u], w.score[u] = l.rows[t], l.box[t], float32(l.score[t]-middle)
		w.diagonal[u] = s.Kernel.Diagonal(s.Data.Row(int(l.rows[t]))) + float32(l.ridge[t])
		w.mark(u)
		if l.kept != nil {
			w.outer[u] = l.kept[t]
		}
	}
	for u := n; u < padded; u++ {
		w.score[u], w.diagonal[u], w.noRise[u], w.noFall[u] = 0, 0, kernel.Excluded, kernel.Excluded
	}
	if w.whole == l {
		return w
	}
	if w.whole = nil; n == len(l.rows) {
		w.whole = l
	}
	clear(w.kernelRows)
	w.ahead, w.storage.used, w.packed = 0, 0, false
	return w
}

func (w *workingSet) mark(u int) {
	w.noRise[u] = kernel.Excluded * float32(bit(!w.box[u].canRise()))
	w.noFall[u] = kernel.Excluded * float32(bit(!w.box[u].canFall()))
}

// kernelRow returns K between row u and the whole working set.
func (s *solver) kernelRow(l *level, u int) []float32 {
	w := &s.working
	if w.kernelRows[u] == nil {
		s.fillKernelRows(l, u)
	}
	return w.kernelRows[u]
}

// fillKernelRows gives row u its kernel row. A group of rows takes little
// longer than one, so the next that are likely to be wanted come along.
func (s *solver) fillKernelRows(l *level, u int) {
	w, batch := &s.working, &s.workers[0].batch
	if full, positions := s.cached(l, u); full != nil {
		row := w.newKernelRow(u)
		gather(row, full, positions)
		row[u] += float32(l.ridge[l.working[u]])
		return
	}
	if !w.packed {
		w.panels.Repack(s.Kernel, s.Data, w.rows)
		w.packed = true
	}
	batch.Reset()
	batch.Add(s.Data.Row(int(w.rows[u])), w.newKernelRow(u))
	filled := append(make([]int, 0, kernel.Group), u)
	for ; w.ahead < len(w.rows) && batch.Len() < kernel.Group; w.ahead++ {
		if v := w.ahead; w.kernelRows[v] == nil && (w.box[v].beta != 0 || s.SquaredHinge) && s.cache.peek(l.working[v]) == nil {
			batch.Add(s.Data.Row(int(w.rows[v])), w.newKernelRow(v))
			filled = append(filled, v)
		}
	}
	s.Kernel.Values(batch, &w.panels, 0)
	for _, v := range filled {
		w.kernelRows[v][v] += float32(l.ridge[l.working[v]])
	}
}

// cached returns the longer kernel row of row u that either cache has, and where the working set is in it.
func (s *solver) cached(l *level, u int) (full []float32, positions []int32) {
	if full = s.cache.peek(l.working[u]); full != nil || s.cache == nil || s.cache.outer == nil {
		return full, l.working
	}
	return s.cache.outer.peek(s.working.outer[u]), s.working.outer
}

func (w *workingSet) newKernelRow(u int) []float32 {
	w.kernelRows[u] = w.storage.take(len(w.score))
	return w.kernelRows[u]
}

// improve runs SMO on l's working set and returns how the variables moved. Where
// there are other rows, it stops well short of an optimum that they will shift.
func (s *solver) improve(l *level, bounds extremes) *moves {
	w := s.load(l, bounds.middle())
	// Aiming a little under the tolerance leaves room for float32's rounding.
	enough := float32(0.9 * s.Tolerance)
	if len(l.working) < len(l.rows) {
		enough = max(enough, float32(bounds.gap()/5))
	}
	// The limit gives shrinking and cancellation their chance.
	const stepsPerRow = 8
	limit := min(s.iterations+stepsPerRow*len(w.score), s.MaxIterations)

	i := slices.Index(l.working, bounds.riser)
	for first := s.iterations; s.iterations < limit; s.iterations++ {
		rowI := s.kernelRow(l, i)
		j, gap := kernel.Partner(w.score, w.noFall, rowI, w.diagonal, i)
		if !(gap >= enough) && s.iterations > first {
			break
		}
		rowJ := s.kernelRow(l, j)
		// Taken from the rows that the step uses, the curvature shares their
		// rounding. Any other could overshoot between near twins, for ever.
		size := w.move(i, j, (rowI[i]-rowI[j])+(rowJ[j]-rowJ[i]))
		i = kernel.Step(w.score, w.noRise, rowI, rowJ, float32(size))
	}

	s.moves.reset()
	for u, t := range l.working {
		change := w.box[u].beta - l.box[t].beta
		s.moves.add(l, t, change)
		l.score[t] -= l.ridge[t] * change
		l.box[t] = w.box[u]
	}
	if w.whole != nil {
		s.updateWhole(l)
	}
	return &s.moves
}

// updateWhole applies the moves from the working set's own kernel rows, and leaves none.
func (s *solver) updateWhole(l *level) {
	w, rows := &s.working, make([][]float32, len(s.moves.rows))
	for i, u := range s.moves.positions {
		rows[i] = w.kernelRows[u]
		if s.SquaredHinge { // the scores have the ridge's part already
			rows[i][u] = s.Kernel.Diagonal(s.Data.Row(int(l.rows[u])))
		}
	}
	s.workers[0].batch.AddRows(l.score, rows, 0, s.moves.scales)
	for i, u := range s.moves.positions {
		rows[i][u] += float32(l.ridge[u])
	}
	s.moves.reset()
}

// move raises β_i and lowers β_j by the best amount that their bounds allow.
func (w *workingSet) move(i, j int, curvature float32) (size float64) {
	rising, falling := &w.box[i], &w.box[j]
	roomUp, roomDown := rising.high-rising.beta, falling.beta-falling.low
	size = max(0, min(float64((w.score[i]-w.score[j])/max(curvature, kernel.LeastCurvature)), roomUp, roomDown))

	// Rounding must not leave a variable a hair short of its bound.
	rising.beta += size
	if size == roomUp {
		rising.beta = rising.high
	}
	falling.beta -= size
	if size == roomDown {
		falling.beta = falling.low
	}
	w.mark(i)
	w.mark(j)
	return size
}
