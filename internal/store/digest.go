package store

import (
	"encoding/binary"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/svmtree/svmtree/internal/table"
)

// rowDigest identifies a dataset by its content, however that was cut into
// batches, so that a retried upload is recognised. It guards against mistakes,
// not against forgery.
type rowDigest struct {
	hash *xxhash.Digest
	row  []byte
}

func (d *rowDigest) add(t *table.Table) {
	if d.hash == nil {
		d.hash = xxhash.New()
		d.text(t.LabelColumn)
		for _, column := range t.Columns {
			d.text(column.Name)
		}
	}
	for i := range t.Rows {
		if t.Sparse != nil {
			d.sparseCells(t.Sparse.Row(i))
		} else {
			d.denseCells(t, i)
		}
		if len(t.Labels) > 0 {
			d.text(t.Labels[i])
		}
		if len(t.Weights) > 0 && t.Weights[i] != 1 {
			d.number(t.Weights[i])
		}
		_, _ = d.hash.Write(d.row) // it cannot fail
		d.row = d.row[:0]
	}
}

func (d *rowDigest) denseCells(t *table.Table, row int) {
	for j, cell := range t.Row(row) {
		if column := &t.Columns[j]; column.Text && !math.IsNaN(cell) {
			d.text(column.Categories[int(cell)])
		} else {
			d.number(cell)
		}
	}
}

func (d *rowDigest) sparseCells(indices []uint32, values []float64) {
	for i, index := range indices {
		d.number(float64(index))
		d.number(values[i])
	}
}

func (d *rowDigest) number(x float64) {
	d.row = binary.LittleEndian.AppendUint64(d.row, math.Float64bits(x))
}

// text hashes s first, so that a row's bytes do not grow with its strings.
func (d *rowDigest) text(s string) {
	d.row = binary.LittleEndian.AppendUint64(d.row, xxhash.Sum64String(s))
}

func (d *rowDigest) String() string { return formatHash(d.hash) }
