package smo

import (
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
)

// workingSet is the small problem of one round, in the form that the kernel
// routines take. Its float32 slices are padded with barred rows.
type workingSet struct {
	rows              []int32 // of the problem's Data
	box               []box
	score, diagonal   []float32
	noRise, noFall    []float32 // kernel.Barred or 0
	panels            kernel.Panels
	kernelRows        [][]float32 // filled on first use
	kernelRowsStorage []float32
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
	w.kernelRowsStorage = resized(w.kernelRowsStorage, n*padded)[:0]

	for u, t := range l.working {
		w.rows[u], w.box[u], w.score[u] = l.rows[t], l.box[t], float32(l.score[t]-middle)
		w.diagonal[u] = s.Kernel.Diagonal(s.Data.Row(int(l.rows[t])))
		w.mark(u)
	}
	for u := n; u < padded; u++ {
		w.score[u], w.diagonal[u], w.noRise[u], w.noFall[u] = 0, 0, kernel.Barred, kernel.Barred
	}
	w.panels.Repack(s.Data, w.rows)
	return w
}

func (w *workingSet) mark(u int) {
	w.noRise[u] = kernel.Barred * float32(bit(!w.box[u].canRise()))
	w.noFall[u] = kernel.Barred * float32(bit(!w.box[u].canFall()))
}

// kernelRow returns K between row u and the whole working set.
func (s *solver) kernelRow(l *level, u int) []float32 {
	w := &s.working
	if w.kernelRows[u] != nil {
		return w.kernelRows[u]
	}
	used := len(w.kernelRowsStorage)
	w.kernelRowsStorage = w.kernelRowsStorage[:used+len(w.score)]
	row := w.kernelRowsStorage[used:]
	w.kernelRows[u] = row

	if full := s.cache.peek(l.working[u]); full != nil {
		for v, t := range l.working {
			row[v] = full[t]
		}
		clear(row[len(l.working):])
		return row
	}
	batch := &s.workers[0].batch
	batch.Reset()
	batch.Add(s.Data.Row(int(w.rows[u])), row)
	s.Kernel.Values(batch, &w.panels, 0)
	Stat[3].Add(int64(len(row)))
	return row
}

// improve runs SMO on l's working set and returns how the variables moved. It
// stops well short of the optimum, which the other rows are about to shift.
func (s *solver) improve(l *level, bounds extremes, tolerance float64) *moves {
	w := s.load(l, bounds.middle())
	enough := float32(max(0.9*tolerance, T.Inner*bounds.gap()))
	if len(l.working) == len(l.rows) {
		enough = float32(max(0.9*tolerance, T.Whole*bounds.gap()))
	}
	limit := min(s.iterations+T.Steps*len(w.score), s.MaxIterations)
	Stat[0].Add(1)

	i := slices.Index(l.working, bounds.riser)
	for first := s.iterations; s.iterations < limit; s.iterations++ {
		rowI := s.kernelRow(l, i)
		j, gap := kernel.Partner(w.score, w.noFall, rowI, w.diagonal, i)
		if !(gap >= enough) && s.iterations > first {
			break
		}
		size := w.move(i, j, rowI[j])
		i = kernel.Step(w.score, w.noRise, rowI, s.kernelRow(l, j), float32(size))
	}

	s.moves.reset()
	for u, t := range l.working {
		s.moves.add(l, t, w.box[u].beta-l.box[t].beta)
		l.box[t] = w.box[u]
	}
	return &s.moves
}

// move raises β_i and lowers β_j by the best amount that their bounds allow.
func (w *workingSet) move(i, j int, kernelIJ float32) (size float64) {
	rising, falling := &w.box[i], &w.box[j]
	roomUp, roomDown := rising.high-rising.beta, falling.beta-falling.low
	curvature := max(w.diagonal[i]+w.diagonal[j]-2*kernelIJ, kernel.Flattest)
	size = max(0, min(float64((w.score[i]-w.score[j])/curvature), roomUp, roomDown))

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
