package wire

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// Packed converts a table without loss, and may share its memory. Cells go as
// floats when that changes none of them.
func Packed(t *table.Table) *svmtreev1.PackedRows {
	packed := &svmtreev1.PackedRows{Width: int32(len(t.Columns)), Labels: t.Labels, Weights: t.Weights, Reading: t.Reading}
	if s := t.Sparse; s != nil {
		packed.Cells = &svmtreev1.PackedRows_Sparse{Sparse: &svmtreev1.SparseCells{RowEnds: s.RowEnds, Indices: s.Indices, Values: s.Values}}
		return packed
	}
	if cells, exact := encodeFloat32s(t.Values); exact {
		packed.Cells = &svmtreev1.PackedRows_Float32S{Float32S: cells}
	} else {
		packed.Cells = &svmtreev1.PackedRows_Float64S{Float64S: encodeFloat64s(t.Values)}
	}
	for j, column := range t.Columns {
		if column.Text {
			packed.TextColumns = append(packed.TextColumns, &svmtreev1.TextColumn{Column: int32(j), Categories: column.Categories})
		}
		if column.Kind != modelv1.ColumnKind_COLUMN_KIND_UNSPECIFIED {
			packed.KnownColumns = append(packed.KnownColumns, &svmtreev1.KnownColumn{Column: int32(j), Kind: column.Kind, Stated: column.Stated})
		}
	}
	return packed
}

func fromPacked(t *table.Table, packed *svmtreev1.PackedRows, names []string) (err error) {
	t.Labels, t.Weights, t.Reading = slices.Clip(packed.GetLabels()), slices.Clip(packed.GetWeights()), packed.GetReading()
	if s := packed.GetSparse(); s != nil {
		if len(packed.GetTextColumns()) > 0 {
			return problem.Invalid.Errorf("sparse rows cannot have text columns")
		}
		t.Rows = len(s.GetRowEnds())
		t.Sparse = &table.Sparse{RowEnds: slices.Clip(s.GetRowEnds()), Indices: slices.Clip(s.GetIndices()), Values: slices.Clip(s.GetValues())}
		return nil
	}
	cells, cellSize, decode := packed.GetFloat64S(), 8, decodeFloat64s
	if len(cells) == 0 {
		cells, cellSize, decode = packed.GetFloat32S(), 4, decodeFloat32s
	}
	width := int(packed.GetWidth())
	switch {
	case len(cells) == 0:
		return nil
	case width <= 0:
		return problem.Invalid.Errorf("packed rows need a width of 1 or more")
	case len(cells)%(width*cellSize) != 0:
		return problem.Invalid.Errorf("%d bytes do not make whole rows of width %d, at %d bytes a cell", len(cells), width, cellSize)
	}
	if t.Columns, err = newColumns(width, names, len(packed.GetTextColumns())+len(packed.GetKnownColumns()) > 0); err != nil {
		return err
	}
	for _, text := range packed.GetTextColumns() {
		j := int(text.GetColumn())
		if j < 0 || j >= width || t.Columns[j].Text {
			return problem.Invalid.Errorf("text column %d is listed twice or is not from 0 to %d", j, width-1)
		}
		t.Columns[j].Text, t.Columns[j].Categories = true, slices.Clip(text.GetCategories())
	}
	for _, known := range packed.GetKnownColumns() {
		j, kind := int(known.GetColumn()), known.GetKind()
		if j < 0 || j >= width || kind <= 0 || modelv1.ColumnKind_name[int32(kind)] == "" {
			return problem.Invalid.Errorf("known column %d has no valid kind or is not from 0 to %d", j, width-1)
		}
		if !t.Columns[j].Text && (kind == modelv1.ColumnKind_COLUMN_KIND_CATEGORY || kind == modelv1.ColumnKind_COLUMN_KIND_WORDS) {
			return problem.Invalid.Errorf("known column %d holds categories or words, but is not a text column", j)
		}
		t.Columns[j].Kind, t.Columns[j].Stated = kind, known.GetStated()
	}
	t.Values = decode(cells)
	t.Rows = len(t.Values) / width
	return nil
}

// decodeFloat64s copies nothing where the processor can read the bytes as they are.
func decodeFloat64s(cells []byte) []float64 {
	if start := unsafe.Pointer(unsafe.SliceData(cells)); !cpu.IsBigEndian && uintptr(start)%8 == 0 {
		return unsafe.Slice((*float64)(start), len(cells)/8)
	}
	values := make([]float64, len(cells)/8)
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(cells[8*i:]))
	}
	return values
}

func decodeFloat32s(cells []byte) []float64 {
	values := make([]float64, len(cells)/4)
	for i := range values {
		values[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(cells[4*i : 4*i+4])))
	}
	return values
}

func encodeFloat64s(values []float64) []byte {
	if !cpu.IsBigEndian {
		return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
	}
	cells := make([]byte, 8*len(values))
	for i, value := range values {
		binary.LittleEndian.PutUint64(cells[8*i:], math.Float64bits(value))
	}
	return cells
}

func encodeFloat32s(values []float64) (cells []byte, exact bool) {
	for _, value := range values {
		if float64(float32(value)) != value && !math.IsNaN(value) {
			return nil, false
		}
	}
	cells = make([]byte, 4*len(values))
	for i, value := range values {
		binary.LittleEndian.PutUint32(cells[4*i:4*i+4], math.Float32bits(float32(value)))
	}
	return cells, true
}
