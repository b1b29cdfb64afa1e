package routing

import (
	"math"
	"time"

	"github.com/svmtree/svmtree/internal/kernel"
)

// walker takes many rows down a tree at once. Rows queue at the machine that
// their search needs next, and each queue is evaluated as one matrix product.
type walker struct {
	*tree
	searches  []search  // by row
	queues    [][]int32 // by machine
	waiting   []int32   // machines whose queues have rows, oldest first
	rows      []int32
	decisions []float64
	inherited []float64 // by node and then row
	batch     kernel.Batch
	spread    spread
	values    kernel.Matrix // of each row with the shared centres
}

func (t *tree) newAnswerer() answerer {
	return &walker{tree: t, queues: make([][]int32, len(t.machines))}
}

func (w *walker) answer(c *chunk) error {
	if missing := c.x.Rows - len(w.searches); missing > 0 {
		w.searches = append(w.searches, make([]search, missing)...)
		w.decisions = make([]float64, (1+w.mostHeirs)*c.x.Rows)
		w.inherited = make([]float64, min(w.mostHeirs, 1)*len(w.nodes)*c.x.Rows)
	}
	if c.Probabilities {
		w.spread.forget(c.x.Rows * len(w.nodes))
	}
	if w.shared != nil {
		w.computeShared(c)
	}
	w.waiting = w.waiting[:0]
	for row := range int32(c.x.Rows) {
		w.searches[row].begin()
		w.send(c, row, 0)
	}
	for served := 0; served < len(w.waiting); { // which grows meanwhile
		index := w.waiting[served]
		served++
		w.rows, w.queues[index] = w.queues[index], w.rows[:0]
		if err := w.evaluate(c, index); err != nil {
			return err
		}
	}
	if c.Probabilities {
		return w.probabilities(c)
	}
	return nil
}

func (w *walker) computeShared(c *chunk) {
	if w.values.Rows < c.x.Rows {
		w.values = kernel.NewMatrix(c.x.Rows, w.shared.Stride())
	}
	c.model.Kernel.Fill(&w.batch, w.shared, 0, c.x.Rows, func(i int) (x, out []float32) { return c.x.Row(i), w.values.Row(i) })
	c.KernelValues += int64(c.x.Rows * w.shared.Len())
}

// send queues a row at a machine, or records its answer.
func (w *walker) send(c *chunk, row, machine int32) {
	if machine == finished {
		s := &w.searches[row]
		c.record(int(row), s.leaves)
		if s.inBand {
			c.BandRows++
		}
		return
	}
	if len(w.queues[machine]) == 0 {
		w.waiting = append(w.waiting, machine)
	}
	w.queues[machine] = append(w.queues[machine], row)
}

// evaluate takes w.rows through one machine.
func (w *walker) evaluate(c *chunk, index int32) error {
	var began time.Time
	if c.Timed {
		began = time.Now()
	}
	if err := w.decide(c, index, w.rows); err != nil {
		return err
	}
	c.Machines += int64(len(w.rows))
	if w.shared == nil {
		c.KernelValues += int64(len(w.rows) * w.machines[index].centres)
	}

	if int(index) >= len(w.nodes) {
		w.settle(c, int(index)-len(w.nodes))
		return nil
	}
	if c.Probabilities {
		w.remember(c, index, w.rows)
	}
	visits := c.visitsAt(index)
	w.route(c, visits)
	if c.Timed {
		visits.Elapsed += time.Since(began)
	}
	return nil
}

// decide fills w.decisions with a machine's decision values for the rows.
func (w *walker) decide(c *chunk, index int32, rows []int32) error {
	m := &w.machines[index]
	if w.shared == nil {
		m.decide(&w.batch, c.x, rows, w.decisions)
		w.inherit(c, index, rows)
	}
	for i, row := range rows {
		if w.shared != nil {
			w.decisions[i] = m.Bias + m.terms.Of(w.values.Row(int(row)))
		}
		if !finite(w.decisions[i]) {
			return c.overflow(int(row))
		}
	}
	return nil
}

func (w *walker) route(c *chunk, visits *Visits) {
	n := &w.nodes[visits.Node]
	for i, row := range w.rows {
		s, f := &w.searches[row], w.decisions[i]/c.Band
		left, inBand := c.Rule.left(f), math.Abs(f) < 1
		switch {
		case inBand && c.Rule != Hard:
			visits.Both++
		case left == 1:
			visits.Left++
		default:
			visits.Right++
		}
		s.inBand = s.inBand || inBand
		if c.Trace {
			c.trace(int(row), Step{visits.Node, -1, -1, w.decisions[i], left, 1 - left})
		}
		w.send(c, row, s.pass(w.tree, n, left, c.TopK))
	}
}

func (w *walker) settle(c *chunk, index int) {
	pair := &w.pairs[index]
	for i, row := range w.rows {
		left := c.Rule.left(w.decisions[i] / c.Band)
		if c.Trace {
			c.trace(int(row), Step{-1, pair.Left, pair.Right, w.decisions[i], left, 1 - left})
		}
		s := &w.searches[row]
		s.settle(pair, left)
		s.settledBy, s.settledAt = index, w.decisions[i]
		w.send(c, row, finished)
	}
}
