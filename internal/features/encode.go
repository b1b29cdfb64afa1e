package features

import (
	"cmp"
	"fmt"
	"math"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// Transform encodes all the rows of a table.
func (s *Schema) Transform(t *table.Table) (kernel.Matrix, error) {
	e, err := s.Bind(t)
	if err != nil {
		return kernel.Matrix{}, err
	}
	encoded := kernel.NewMatrix(t.Rows, s.Width())
	return encoded, e.Encode(0, encoded, nil)
}

// blockRows is how many rows are scaled before their curves are applied, few
// enough to be still in the processor's cache.
const blockRows = 64

// Encode fills into with the encoded rows that start at row from. If outOfRange
// is not nil, outOfRange[i] tells whether row i of into is unlike the training
// rows; Marks says why.
func (e Encoder) Encode(from int, into kernel.Matrix, outOfRange []bool) error {
	s, scratch := e.schema, e.newScratch()
	for start := 0; start < into.Rows; start += blockRows {
		end := min(start+blockRows, into.Rows)
		block := into.Slice(start, end)
		clear(block.Data)
		for i := start; i < end; i++ {
			var v verdict
			row := e.encodeRow(from+i, into.Row(i), scratch, &v)
			if v.remark >= refusedGap {
				return e.refusal(from+i, &v)
			}
			if outOfRange != nil {
				outOfRange[i] = e.isOutOfRange(row, &v)
			}
		}
		s.curves.Apply(block)
	}
	return nil
}

// encodeRow does all but the curves, into a row of zeros. It returns the raw cells.
func (e *Encoder) encodeRow(i int, out []float32, scratch []float64, v *verdict) (row []float64) {
	s, columns := e.schema, e.columns
	if e.table.Sparse != nil {
		row = e.spread(i, scratch, out, v)
	} else {
		row = e.table.Row(i)
	}
	if s.plain && e.inOrder {
		if _, inside := s.scaling.Apply(out, row); inside {
			return row
		}
		clear(out[:len(row)])
	}
	for k := range s.numbers {
		n := &s.numbers[k]
		if value := row[columns[n.feature]]; value >= n.low && value <= n.high {
			out[n.column] = float32(n.scale(value))
		} else {
			out[n.column] = n.scaleUnusual(value, out, v)
		}
	}
	for k := range s.dropped {
		if n := &s.dropped[k]; !isFinite(row[columns[n.feature]]) {
			n.fill(row[columns[n.feature]], out, v)
		}
	}
	for k, levels := range e.levels {
		c := &s.categories[k]
		var l level
		switch cell := row[columns[c.feature]]; {
		case math.IsNaN(cell):
			l = c.gap
		case levels != nil:
			l = levels[int(cell)]
		default:
			l = c.levelOfNumber(cell)
		}
		out[l.column] += l.value
		if l.remark != usual {
			v.note(c.feature, l.remark, certain)
		}
	}
	for _, d := range s.dates {
		out[d.column] = d.value * calendarValue(d.part, row[columns[d.feature]])
	}
	return row
}

func (c *category) levelOfNumber(cell float64) level {
	if l, ok := c.byNumber[cell]; ok {
		return l
	}
	if !isFinite(cell) {
		return level{remark: refusedInfinite}
	}
	return c.wrongType
}

func (e *Encoder) refusal(i int, v *verdict) error {
	switch v.remark {
	case refusedGap:
		return e.cellError(i, v.feature, "the value is missing (NaN), and this model has nothing to fill it with")
	case refusedNumber:
		return e.cellError(i, v.feature, "the model needs text here, not a number")
	case refusedIndex:
		return entryError(i, v.index, fmt.Sprintf("the model was trained on a table, whose features are the indices 1 to %d", len(e.schema.features)))
	case refusedEntry:
		return entryError(i, v.index, "the value is missing (NaN) or infinite")
	default:
		return e.cellError(i, v.feature, faultInfinite)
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
