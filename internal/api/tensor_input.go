package api

import (
	"context"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/wire"
	"github.com/svmtree/svmtree/proto/inference"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// tensor is an input whose shape has been checked.
type tensor struct {
	*inference.ModelInferRequest_InferInputTensor
	raw         []byte // nil if it has typed contents
	rows, width int
}

// inputTable reads a request's rows: one tensor of [rows, features] with any
// name, or a named tensor for each column.
func (s *service) inputTable(ctx context.Context, request *inference.ModelInferRequest, schema *features.Schema) (*table.Table, error) {
	tensors, err := tensorsOf(request)
	if err != nil {
		return nil, err
	}
	first := tensors[0]
	if err := s.checkRows(first.rows); err != nil {
		return nil, err
	}
	var names []string
	if len(tensors) > 1 || first.width == 1 && hasColumn(schema, first.GetName()) {
		for _, t := range tensors {
			if t.rows != first.rows || t.width != 1 {
				return nil, problem.Invalid.Errorf("input %.64q has the shape %v; as one column of %d rows it needs [%[3]d] or [%[3]d, 1]", t.GetName(), t.GetShape(), first.rows)
			}
			names = append(names, t.GetName())
		}
	}
	packed := &svmtreev1.PackedRows{Width: int32(first.width * len(tensors))}
	switch whole := len(tensors) == 1 && first.raw != nil; {
	case whole && first.GetDatatype() == fp32: // these two are laid out as packed rows are
		packed.Cells = &svmtreev1.PackedRows_Float32S{Float32S: first.raw}
	case whole && first.GetDatatype() == fp64:
		packed.Cells = &svmtreev1.PackedRows_Float64S{Float64S: first.raw}
	default:
		if err := pack(ctx, packed, tensors); err != nil {
			return nil, err
		}
	}
	return wire.Table(nil, packed, names)
}

func hasColumn(schema *features.Schema, name string) bool {
	return name != "" && slices.ContainsFunc(schema.Proto().GetFeatures(), func(f *modelv1.Feature) bool { return f.GetName() == name })
}

// tensorsOf gives each input that has no contents the next raw entry.
func tensorsOf(request *inference.ModelInferRequest) ([]tensor, error) {
	inputs, raw := request.GetInputs(), request.GetRawInputContents()
	if len(inputs) == 0 {
		return nil, problem.Invalid.Errorf("there are no inputs; send one of shape [rows, features], or one for each column")
	}
	tensors := make([]tensor, len(inputs))
	for i, input := range inputs {
		t := &tensors[i]
		t.ModelInferRequest_InferInputTensor = input
		datatype, known := datatypes[input.GetDatatype()]
		if !known {
			return nil, problem.Invalid.Errorf("input %.64q has datatype %.16q; use FP32, FP64, BYTES, BOOL or an integer type", input.GetName(), input.GetDatatype())
		}
		if err := t.readShape(); err != nil {
			return nil, err
		}
		count := datatype.count(input.GetContents())
		if count == 0 && len(raw) > 0 {
			t.raw, raw = raw[0], raw[1:]
			if datatype.rawCount(t.raw) != t.rows*t.width {
				return nil, problem.Invalid.Errorf("input %.64q has %d bytes of raw contents, which is not %d × %d values of %s",
					input.GetName(), len(t.raw), t.rows, t.width, input.GetDatatype())
			}
		} else if count != t.rows*t.width {
			return nil, problem.Invalid.Errorf("input %.64q has %d values of %s, but its shape is %v", input.GetName(), count, input.GetDatatype(), input.GetShape())
		}
	}
	if len(raw) > 0 {
		return nil, problem.Invalid.Errorf("put each input's cells either in its contents or in one entry of raw_input_contents")
	}
	return tensors, nil
}

func (t *tensor) readShape() error {
	shape := t.GetShape()
	switch {
	case len(shape) != 1 && len(shape) != 2:
		return problem.Invalid.Errorf("input %.64q needs the shape [rows, features], or [rows] for one column, but its rank is %d", t.GetName(), len(shape))
	case shape[0] == 0:
		return errNoRows
	case slices.Min(shape) < 1 || slices.Max(shape) > math.MaxInt32:
		return problem.Invalid.Errorf("input %.64q has the impossible shape %v", t.GetName(), shape)
	}
	t.rows, t.width = int(shape[0]), 1
	if len(shape) == 2 {
		t.width = int(shape[1])
	}
	return nil
}

// pack sets tensors of the same shape side by side.
func pack(ctx context.Context, packed *svmtreev1.PackedRows, tensors []tensor) error {
	const cellBytes, textColumnBytes = 32, 512 // a byte on the wire may become several doubles
	rows, width := tensors[0].rows, int(packed.GetWidth())
	if err := admission.Reserve(ctx, int64(width)*(textColumnBytes+cellBytes*int64(rows))); err != nil {
		return err
	}
	cells := make([]float64, rows*width)
	for k, t := range tensors {
		datatype, place := datatypes[t.GetDatatype()], func(i int) *float64 { return &cells[i*len(tensors)+k] }
		if datatype.numbers != nil {
			for i, number := range datatype.numbers(t) {
				*place(i) = number
			}
			continue
		}
		columns := make([]table.Dictionary, t.width)
		for i, text := range datatype.texts(t) {
			if *place(i) = math.NaN(); text != "" {
				*place(i) = float64(columns[i%t.width].Add(text))
			}
		}
		for j, column := range columns {
			if len(column.Words) > 0 {
				packed.TextColumns = append(packed.TextColumns, &svmtreev1.TextColumn{Column: int32(k + j), Categories: column.Words})
			}
		}
	}
	packed.Cells = &svmtreev1.PackedRows_Float64S{Float64S: rawBytes(cells)}
	return nil
}
