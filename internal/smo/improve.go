package smo

import (
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
)

// workingSet is the small problem of one round, in the form that the kernel
// routines take. Its float32 slices are padded with excluded rows.
type workingSet struct {
	rows              []int32 // of the problem's Data
	box               []box
	score, diagonal   []float32
	noRise, noFall    []float32 // kernel.Excluded or 0
	panels            kernel.Panels
	kernelRows        [][]float32 // filled on first use
	kernelRowsStorage []float32
	ahead             int // the next row whose kernel row may be filled unasked
}

func resized[T any](slice []T, n int) []T { return slices.Grow(slice[:0], n)[:n] }

// load copies l's working set. Scores are taken from the middle of the gap, so
// that float32 spends its digits where the choices are made.
func (s *solver) load(l *level, middle float64) *workingSet {
	w, n, padded := &s.working, len(l.working), kernel.Padded(len(l.working))
	w.rows, w.box, w.kernelRows = resized(w.rows, n), resized(w.box, n), resized(w.kernelRows, n)
	for _, slice := range []*[]float32{&w.score, &w.diagonal, &w.noRise, &w.noFall} {
		*slice = resized(*slice, padded)
	}
	clear(w.kernelRows)
	w.ahead = 0
	w.kernelRowsStorage = resized(w.kernelRowsStorage, n*padded)[:0]

	for u, t := range l.working {
		w.rows[u], w.box[u], w.score[u] = l.rows[t], l.box[t], float32(l.score[t]-middle)
		w.diagonal[u] = s.Kernel.Diagonal(s.Data.Row(int(l.rows[t]))) + float32(l.ridge[t])
		w.mark(u)
	}
	for u := n; u < padded; u++ {
		w.score[u], w.diagonal[u], w.noRise[u], w.noFall[u] = 0, 0, kernel.Excluded, kernel.Excluded
	}
	w.panels.Repack(s.Kernel, s.Data, w.rows)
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
	if full := s.cache.peek(l.working[u]); full != nil {
		row := w.newKernelRow(u)
		for v, t := range l.working {
			row[v] = full[t]
		}
		clear(row[len(l.working):])
		row[u] += float32(l.ridge[l.working[u]])
		return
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

func (w *workingSet) newKernelRow(u int) []float32 {
	used := len(w.kernelRowsStorage)
	w.kernelRowsStorage = w.kernelRowsStorage[:used+len(w.score)]
	w.kernelRows[u] = w.kernelRowsStorage[used:]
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
	return &s.moves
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
