package features

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// Transform encodes all the rows of a table.
func (s *Schema) Transform(t *table.Table) (kernel.Matrix, error) {
	return s.TransformOn(context.Background(), nil, t)
}

// blockRows are encoded together, a feature at a time. They are few enough to
// stay in the processor's cache.
const blockRows = 32

// block is some rows on their way through the encoder.
type block struct {
	cells  []float64 // raw, row after row
	stride int
	out    []float32 // encoded, row after row
	width  int
}

func (b *block) rawRow(i int) []float64 { return b.cells[i*b.stride : (i+1)*b.stride] }

func (b *block) outRow(i int) []float32 { return b.out[i*b.width : (i+1)*b.width] }

// Encode fills into with the dense columns of the rows that start at row from. If outOfRange
// is not nil, outOfRange[i] tells whether row i of into is unlike the training
// rows; Marks says why.
func (e Encoder) Encode(from int, into kernel.Matrix, outOfRange []bool) error {
	var room [blockRows]verdict
	scratch := e.newScratch(min(into.Rows, blockRows))
	for start := 0; start < into.Rows; start += blockRows {
		end := min(start+blockRows, into.Rows)
		b := block{cells: scratch, out: into.Data[start*into.Width : end*into.Width], width: into.Width}
		verdicts := room[:end-start]
		e.encodeBlock(from+start, &b, verdicts)
		for i := range verdicts {
			v := &verdicts[i]
			if v.remark >= refusedGap {
				return e.refusal(from+start+i, v)
			}
			if outOfRange != nil {
				outOfRange[start+i] = e.isFar(v) || e.isShrunk(b.rawRow(i))
			}
		}
	}
	return nil
}

// encodeBlock encodes the rows that start at row from, one for each verdict. If
// they are sparse, the block's cells must have room to spread them in.
func (e *Encoder) encodeBlock(from int, b *block, verdicts []verdict) {
	s := e.schema
	if len(s.numbers) < b.width { // numbers are set, and the rest is added
		clear(b.out)
	}
	clear(verdicts)
	if e.table.Sparse != nil {
		b.stride = len(s.features)
		for i := range verdicts {
			e.spread(from+i, b.rawRow(i), b.outRow(i), &verdicts[i])
		}
	} else {
		b.stride = len(e.table.Columns)
		b.cells = e.table.Values[from*b.stride : (from+len(verdicts))*b.stride]
	}
	e.encodeFeatures(b, verdicts)
	s.curves.Apply(kernel.Matrix{Rows: len(verdicts), Width: b.width, Data: b.out})
}

func (e *Encoder) encodeFeatures(b *block, verdicts []verdict) {
	s := e.schema
	for k := range s.runs {
		s.runs[k].encode(b, verdicts, e.columns)
	}
	for k := range s.dropped {
		n := &s.dropped[k]
		for i := range verdicts {
			if value := b.cells[i*b.stride+e.columns[n.feature]]; !isFinite(value) {
				n.fill(value, b.outRow(i), &verdicts[i])
			}
		}
	}
	for k, levels := range e.levels {
		c := &s.categories[k]
		c.encode(b, verdicts, e.columns[c.feature], levels)
	}
	for _, d := range s.dates {
		for i := range verdicts {
			b.outRow(i)[d.column] = d.encode(b.rawRow(i)[e.columns[d.feature]])
		}
	}
}

// encode scales column j of a block. The inner loop makes no call, so that its
// values stay in registers.
func (n *number) encode(b *block, verdicts []verdict, j int) {
	for i := 0; i < len(verdicts); i++ {
		cells, out, stride, width := b.cells[j:], b.out[n.column:], b.stride, b.width
		low, high, center, factor := n.low, n.high, n.center, n.factor
		to := i * width
		for from := i * stride; uint(to) < uint(len(out)); from, to, i = from+stride, to+width, i+1 {
			value := cells[from]
			if !(value >= low && value <= high) {
				out[to] = n.scaleUnusual(value, b.outRow(i), &verdicts[i])
				break
			}
			out[to] = float32((value - center) * factor)
		}
	}
}

// encode adds the levels of column j of a block, given those of its strings.
func (c *category) encode(b *block, verdicts []verdict, j int, levels []level) {
	for i := 0; i < len(verdicts); i++ {
		cells, out, stride, width := b.cells[j:], b.out, b.stride, b.width
		to := i * width
		for from := i * stride; to < len(out); from, to, i = from+stride, to+width, i+1 {
			cell := cells[from]
			if k := int(cell); cell >= 0 && uint(k) < uint(len(levels)) && levels[k].remark == usual {
				out[to+int(levels[k].column)] += levels[k].value
				continue
			}
			l := c.levelOfCell(cell, levels)
			if out[to+int(l.column)] += l.value; l.remark != usual {
				verdicts[i].note(c.feature, l.remark, certain)
			}
			break
		}
	}
}

func (c *category) levelOfCell(cell float64, levels []level) level {
	switch {
	case math.IsNaN(cell):
		return c.gap
	case math.IsInf(cell, 0):
		return level{remark: refusedInfinite}
	case levels != nil:
		return levels[int(cell)]
	}
	if l, ok := c.byNumber[cell]; ok {
		return l
	}
	return c.wrongType
}

func (e *Encoder) refusal(i int, v *verdict) error {
	switch v.remark {
	case refusedGap:
		return e.cellError(i, int(v.feature), "the value is missing (NaN), and this model has nothing to fill it with")
	case refusedNumber:
		return e.cellError(i, int(v.feature), "the model needs text here, not a number")
	case refusedLength:
		return e.cellError(i, int(v.feature), faultLength)
	case refusedIndex:
		return entryError(i, v.feature, fmt.Sprintf("the model was trained on a table, whose features are the indices 1 to %d", len(e.schema.features)))
	case refusedEntry:
		return entryError(i, v.feature, "the value is missing (NaN) or infinite")
	default:
		return e.cellError(i, int(v.feature), faultInfinite)
	}
}

const faultInfinite = "the value is infinite"

// cellError never includes the cell's value, as servers log it.
func (e *Encoder) cellError(i, f int, fault string) error {
	j := e.columns[f]
	if e.table.Sparse != nil {
		return entryError(i, e.schema.firstIndex()+uint32(j), fault)
	}
	name := cmp.Or(e.table.Columns[j].Name, e.schema.features[f].GetName())
	return problem.Invalid.Errorf("%v, %v: %s", problem.Row(i), table.DescribeColumn(j, name), fault)
}
