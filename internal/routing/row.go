package routing

import (
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// RowClassifier answers one row of numbers at a time with the default options,
// and allocates nothing. It is for one goroutine.
type RowClassifier struct {
	classifier *Classifier
	row        []float64 // the cells of the table behind in
	in         source
	work       *chunk
}

// NewRowClassifier takes rows with a number for each of the model's columns.
func (c *Classifier) NewRowClassifier(columns int) (*RowClassifier, error) {
	t := &table.Table{Rows: 1, Columns: make([]table.Column, columns), Values: make([]float64, columns)}
	encoder, err := c.model.Schema.Bind(t)
	if err != nil {
		return nil, err
	}
	o := Options{Band: 1, TopK: 1}
	return &RowClassifier{c, t.Values, source{rows: 1, raw: true, encoder: encoder}, c.takeChunk(newResult(1, o), o)}, nil
}

// Classify returns a result that the next call overwrites. After an error the
// RowClassifier must not be used again.
func (r *RowClassifier) Classify(row []float64) (*Result, error) {
	if len(row) != len(r.row) {
		return nil, problem.Invalid.Errorf("the row has %d features, but the model needs %d", len(row), len(r.row))
	}
	copy(r.row, row)
	return r.work.result, r.classifier.answer(r.work, r.in, 0, 1)
}
