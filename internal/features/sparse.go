package features

import (
	"context"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/features/words"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Sparse reports whether the rows will be encoded as sparse ones, as free text and
// wide rows are. Only linear machines take those.
func (c *Columns) Sparse() bool {
	return c.wide != nil || slices.ContainsFunc(c.columns, func(col column) bool { return col.use == asWords })
}

// Sparse reports whether encoded rows are sparse.
func (s *Schema) Sparse() bool { return s.wide != nil || len(s.texts) > 0 }

// allowsLinear reports whether the options leave the linear kernel open.
func allowsLinear(o *modelv1.TrainOptions) bool {
	switch o.GetKernel() {
	case modelv1.Kernel_KERNEL_LINEAR:
		return true
	case modelv1.Kernel_KERNEL_UNSPECIFIED, modelv1.Kernel_KERNEL_AUTO:
		return o.GetGamma() == 0 && len(o.GetTune().GetGammas()) == 0
	default:
		return false
	}
}

// Scratch is one goroutine's room for encoded rows. The zero value is ready.
type Scratch struct {
	dense  []float32
	values kernel.Vector // of all the sparse rows
	ends   []int
	rows   kernel.Sparse
	words  words.Encoder
}

// Rows encodes the rows from up to to, dense or sparse as the schema has them,
// and marks them as Encode does. They last until the scratch is used again.
func (e Encoder) Rows(from, to int, scratch *Scratch, outOfRange []bool) (kernel.Matrix, error) {
	s := e.schema
	size := (to - from) * len(s.sources)
	if len(scratch.dense) < size {
		scratch.dense = make([]float32, size)
	}
	dense := kernel.Matrix{Rows: to - from, Width: len(s.sources), Data: scratch.dense[:size]}
	if s.wide == nil {
		if err := e.Encode(from, dense, outOfRange); err != nil || !s.Sparse() {
			return dense, err
		}
	}
	values := &scratch.values
	values.Columns, values.Values, scratch.ends = values.Columns[:0], values.Values[:0], scratch.ends[:0]
	for i := range dense.Rows {
		for column, value := range dense.Row(i) {
			values.Append(int32(column), value)
		}
		var v verdict
		if e.appendSparse(from+i, scratch, &v); v.remark >= refusedGap {
			return kernel.Matrix{}, e.refusal(from+i, &v)
		}
		if outOfRange != nil && v.remark != usual {
			outOfRange[i] = true
		}
		scratch.ends = append(scratch.ends, len(values.Columns))
	}
	scratch.rows = slices.Grow(scratch.rows[:0], dense.Rows)[:dense.Rows]
	scratch.cut(*values, scratch.rows)
	return kernel.Matrix{Rows: dense.Rows, Width: s.Width(), Sparse: scratch.rows}, nil
}

// appendSparse appends the values of row i that follow its dense ones.
func (e *Encoder) appendSparse(i int, scratch *Scratch, v *verdict) {
	if w := e.schema.wide; w != nil {
		w.append(e.table, i, &scratch.values, v)
	}
	for _, t := range e.schema.texts {
		text := textAt(e.table, i, e.columns[t.feature])
		if len(text) > words.LongestText {
			v.note(t.feature, refusedLength, certain)
		} else if scratch.words.Append(&scratch.values, t.first, t.Vocabulary, text) {
			v.note(t.feature, unknownWords, certain)
		}
	}
}

// cut divides the values of the last rows encoded, or a copy of them, into rows.
func (s *Scratch) cut(values kernel.Vector, rows kernel.Sparse) {
	start := 0
	for i, end := range s.ends {
		rows[i], start = kernel.Vector{Columns: values.Columns[start:end:end], Values: values.Values[start:end:end]}, end
	}
}

// TransformOn is Transform on the cores of a budget.
func (s *Schema) TransformOn(ctx context.Context, budget *compute.Budget, t *table.Table) (kernel.Matrix, error) {
	e, err := s.Bind(t)
	if err != nil {
		return kernel.Matrix{}, err
	}
	const partRows, cellsPerWorker = 256, 1 << 17
	parts := (t.Rows + partRows - 1) / partRows
	if !s.Sparse() {
		x := kernel.NewMatrix(t.Rows, s.Width())
		return x, budget.For(ctx, len(x.Data)/cellsPerWorker, parts, func(_, part int) error {
			return e.Encode(part*partRows, x.Slice(part*partRows, min((part+1)*partRows, t.Rows)), nil)
		})
	}
	x := kernel.Matrix{Rows: t.Rows, Width: s.Width(), Sparse: make(kernel.Sparse, t.Rows)}
	scratches := make([]Scratch, budget.Cores())
	return x, budget.For(ctx, len(scratches), parts, func(worker, part int) error {
		scratch, from := &scratches[worker], part*partRows
		_, err := e.Rows(from, min(from+partRows, t.Rows), scratch, nil)
		if err == nil {
			scratch.cut(kernel.Vector{Columns: slices.Clone(scratch.values.Columns), Values: slices.Clone(scratch.values.Values)}, x.Sparse[from:])
		}
		return err
	})
}

// balanced returns a schema with free text in which the other features together
// weigh about as much as one text. Many of them would otherwise drown it.
func (s *Schema) balanced() *Schema {
	others := len(s.needed) - len(s.texts)
	if len(s.texts) == 0 || others < 2 {
		return s
	}
	return s.Weighted(slices.Repeat([]float32{float32(1 / math.Sqrt(float64(others)))}, len(s.sources)))
}
