package features

import (
	"math"
	"strconv"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// What can be wrong with a cell.
const (
	faultMissing  = "the value is missing (NaN); fill it in, or train with --impute mean or median"
	faultInfinite = "the value is infinite"
	faultNumber   = "the model needs text here, not a number"
)

// A row is out of range when its squared distance from the box of training
// values passes 1, measuring each feature in lengths of its training range.
// Thus one wild feature counts, and so do many that are all somewhat off, as
// when rows come in a smaller unit.
const (
	farDistance = 1
	wild        = farDistance + 1 // enough alone
)

// Transform scales all the rows of a table.
func (s *Schema) Transform(t *table.Table) (kernel.Matrix, error) {
	e, err := s.Bind(t)
	if err != nil {
		return kernel.Matrix{}, err
	}
	scaled := kernel.NewMatrix(t.Rows, s.width)
	return scaled, e.Encode(0, scaled, nil)
}

// Encode fills into with the scaled rows that start at row from. If outOfRange
// is not nil, outOfRange[i] tells whether row i of into lies far outside the
// training range. Goroutines may share an Encoder.
func (e Encoder) Encode(from int, into kernel.Matrix, outOfRange []bool) error {
	for i := range into.Rows {
		far, err := e.encodeRow(from+i, into.Row(i))
		if err != nil {
			return err
		}
		if outOfRange != nil {
			outOfRange[i] = far
		}
	}
	return nil
}

func (e Encoder) encodeRow(i int, out []float32) (outOfRange bool, err error) {
	var distance float64
	switch {
	case e.table.Sparse != nil:
		distance, err = e.encodeSparse(i, out)
	case e.mapping == nil:
		// The usual row: numbers in order, all inside the training range.
		out[len(out)-1] = 0 // the remainder, if there is one
		if magnitude, inside := e.schema.scaling.Apply(out, e.table.Row(i)); inside {
			return magnitude < e.schema.stored.GetLeastSum(), nil
		}
		fallthrough
	default:
		distance, err = e.encodeDense(i, out)
	}
	return distance > farDistance || e.isShrunk(i), err
}

func (e Encoder) encodeDense(i int, out []float32) (distance float64, err error) {
	clear(out)
	row := e.table.Row(i)
	for f, feature := range e.schema.features {
		j := f
		if e.mapping != nil {
			j = e.mapping.columns[f]
		}
		var excess float64
		var fault string
		if start := e.schema.starts[f]; isText(feature) {
			excess, fault = e.encodeCategory(f, row[j], out[start:])
		} else {
			out[start], excess, fault = e.schema.scale(f, row[j])
		}
		if fault != "" {
			name := e.table.Columns[j].Name
			if name == "" {
				name = feature.GetName()
			}
			return 0, problem.Invalid.Errorf("row %d, %s: %s", i+1, table.DescribeColumn(j, name), fault)
		}
		distance += excess
	}
	return distance, nil
}

// encodeCategory sets one of out to 1, or none for a category not seen in training.
func (e Encoder) encodeCategory(f int, cell float64, out []float32) (excess float64, fault string) {
	feature := e.schema.features[f]
	var code int
	switch {
	case math.IsNaN(cell) && feature.Fill == nil:
		return 0, faultMissing
	case math.IsNaN(cell):
		code = int(feature.GetFill())
	case e.table.Columns[e.mapping.columns[f]].Text:
		code = e.mapping.codes[f][int(cell)]
	default: // a code such as 4, sent as a number
		if code = e.schema.categoryCode(f, strconv.FormatFloat(cell, 'f', -1, 64)); code == unseen {
			return 0, faultNumber
		}
	}
	if code == unseen {
		return wild, ""
	}
	out[code] = 1
	return 0, ""
}

// scale returns a value of numeric feature f scaled, and its share of the
// row's squared distance from the training range.
func (s *Schema) scale(f int, value float64) (scaled float32, excess float64, fault string) {
	c, feature := &s.scaling, s.features[f]
	low, high := c.Range(f)
	switch {
	case value >= low && value <= high:
		return float32(c.Of(f, value)), 0, ""
	case math.IsInf(value, 0):
		return 0, 0, faultInfinite
	case math.IsNaN(value) && feature.Fill == nil:
		return 0, 0, faultMissing
	case math.IsNaN(value):
		return s.scale(f, feature.GetFill())
	case feature.GetFactor() == 0:
		return 0, wild, ""
	}
	beyond := max(low-value, value-high) / (feature.GetMax() - feature.GetMin())
	limit := max(clampScaled, 2*math.Abs(c.Of(f, low)), 2*math.Abs(c.Of(f, high)))
	return float32(max(-limit, min(limit, c.Of(f, value)))), beyond * beyond, ""
}
