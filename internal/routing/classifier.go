package routing

import (
	"cmp"
	"context"
	"sync"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// Classifier answers rows with one model. Any number of goroutines may use it.
type Classifier struct {
	model     *model.Model
	width     int
	rowCost   int // roughly, in multiply-adds
	chunkRows int
	chunks    sync.Pool

	typical    func() kernel.Matrix // rows for explanations to compare with
	blends     func() []lazyBlend   // by class
	explainers sync.Pool
}

// New lays a model out for classifying.
func New(m *model.Model) *Classifier {
	c := &Classifier{model: m, width: m.Centres.Width, chunkRows: chunkRows}
	if m.Scheme == model.Tree && m.SharesCentres() {
		c.chunkRows = min(max(chunkValues/m.Centres.Rows/kernel.Group, 2)*kernel.Group, chunkRows)
	}
	const bookkeeping = 100 // its cost, in kernel values
	c.rowCost = (m.Centres.Rows/2 + len(m.Pairs) + bookkeeping) * m.Kernel.Cost(c.width)
	if m.Schema != nil && m.Schema.Sparse() {
		const sparseRowCost = 30_000 // a few microseconds
		c.rowCost = sparseRowCost
	}

	c.typical = sync.OnceValue(func() kernel.Matrix { return typicalRows(m) })
	c.blends = sync.OnceValue(func() []lazyBlend { return make([]lazyBlend, len(m.Classes)) })

	var newAnswerer func() answerer
	if m.Scheme == model.Tree {
		newAnswerer = newTree(m).newAnswerer
	} else {
		newAnswerer = newBaseline(m).newAnswerer
	}
	c.chunks.New = func() any { return &chunk{answerer: newAnswerer(), model: m, visits: make([]Visits, len(m.Tree))} }
	return c
}

// Classify answers rows of raw features. A row's answer is the same, bit for
// bit, whatever rows are with it.
func (c *Classifier) Classify(ctx context.Context, t *table.Table, o Options) (*Result, error) {
	encoder, err := c.model.Schema.Bind(t)
	if err != nil {
		return nil, err
	}
	result, err := c.run(ctx, source{rows: t.Rows, raw: true, encoder: encoder}, o)
	if err == nil && o.Explain != 0 {
		err = c.explain(ctx, t, result, o)
	}
	if err != nil {
		return nil, err
	}
	if o.Marks {
		result.Marks = c.model.Schema.Marks(t, result.OutOfRange)
	}
	return result, nil
}

// ClassifyScaled answers rows that are already encoded and scaled.
func (c *Classifier) ClassifyScaled(ctx context.Context, x kernel.Matrix, o Options) (*Result, error) {
	if x.Width != c.width {
		return nil, problem.Invalid.Errorf("the rows have %d features, but the model has %d", x.Width, c.width)
	}
	return c.run(ctx, source{rows: x.Rows, scaled: x}, o)
}

// source is a call's rows: scaled already, or behind an encoder.
type source struct {
	rows    int
	raw     bool
	scaled  kernel.Matrix
	encoder features.Encoder
}

const (
	// chunkRows is enough rows to fill the queues at most nodes, and few enough
	// to stay in the processor's cache.
	chunkRows = 256
	// chunkValues is how many shared kernel values stay in that cache.
	chunkValues = 48 << 10
	// workerCost is the work, in multiply-adds, that is worth waking a core for.
	workerCost = 2 << 20
)

func (c *Classifier) run(ctx context.Context, in source, o Options) (*Result, error) {
	o.Band, o.TopK = cmp.Or(o.Band, 1), max(o.TopK, 1)
	result := newResult(in.rows, o)
	if o.Probabilities = o.Probabilities || len(o.Thresholds) > 0; o.Probabilities {
		if c.model.Calibration == nil {
			return nil, ErrUncalibrated
		}
		result.Probabilities = make([]float64, in.rows*len(c.model.Classes))
	}
	workers := 1
	if worth := min(in.rows*c.rowCost/workerCost, in.rows/kernel.Group); worth > 1 {
		workers = min(worth, o.Budget.Cores())
	}

	// After an error a chunk may hold queued rows, so it is not reused.
	lead := c.takeChunk(result, o)
	var err error
	if workers == 1 && in.rows <= c.chunkRows {
		err = c.answer(lead, in, 0, in.rows)
	} else {
		err = c.answerInParts(ctx, lead, in, workers)
	}
	if err != nil {
		return nil, err
	}
	lead.report()
	c.returnChunk(lead)
	return result, nil
}

func (c *Classifier) answerInParts(ctx context.Context, lead *chunk, in source, workers int) error {
	chunks := []*chunk{lead}
	for len(chunks) < workers {
		chunks = append(chunks, c.takeChunk(lead.result, lead.Options))
	}
	parts := (in.rows + workers*c.chunkRows - 1) / (workers * c.chunkRows) * workers
	err := lead.Budget.For(ctx, workers, parts, func(worker, part int) error {
		return c.answer(chunks[worker], in, in.rows*part/parts, in.rows*(part+1)/parts)
	})
	if err != nil {
		return err
	}
	for _, helper := range chunks[1:] {
		lead.absorb(helper)
		c.returnChunk(helper)
	}
	return nil
}

func (c *Classifier) answer(work *chunk, in source, from, to int) (err error) {
	work.first, work.encoder, work.raw = from, in.encoder, in.raw
	if !work.raw {
		work.x = in.scaled.Slice(from, to)
	} else if work.x, err = in.encoder.Rows(from, to, &work.scratch, work.result.OutOfRange[from:to]); err != nil {
		return err
	}
	return work.answer(work)
}

func (c *Classifier) takeChunk(result *Result, o Options) *chunk {
	work, _ := c.chunks.Get().(*chunk)
	work.result, work.Options = result, o
	return work
}

func (c *Classifier) returnChunk(work *chunk) {
	work.reset()
	c.chunks.Put(work)
}

func newResult(rows int, o Options) *Result {
	r := &Result{Class: make([]int32, rows), Membership: make([]float64, rows), OutOfRange: make([]bool, rows)}
	if o.TopK > 1 {
		r.RunnersUp = make([][]Candidate, rows)
	}
	if o.Trace {
		r.Trace = make([][]Step, rows)
	}
	return r
}
