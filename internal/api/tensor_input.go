package api

import (
	"encoding/binary"
	"math"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/wire"
	"github.com/svmtree/svmtree/proto/inference"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const (
	inputName  = "features"
	fp32, fp64 = "FP32", "FP64"
)

// inputTable reads the request's one tensor, raw or typed.
func (s *service) inputTable(request *inference.ModelInferRequest) (*table.Table, error) {
	inputs, raw := request.GetInputs(), request.GetRawInputContents()
	if len(inputs) != 1 || inputs[0].GetName() != inputName {
		return nil, problem.Invalid.Errorf("send exactly one input, named %q", inputName)
	}
	input := inputs[0]
	if datatype := input.GetDatatype(); datatype != fp32 && datatype != fp64 {
		return nil, problem.Invalid.Errorf("input %q has datatype %.16q; use %s or %s", inputName, datatype, fp32, fp64)
	}
	shape := input.GetShape()
	if len(shape) != 2 {
		return nil, problem.Invalid.Errorf("input %q needs the shape [rows, features], but its rank is %d", inputName, len(shape))
	}
	if shape[0] == 0 {
		return nil, errNoRows
	}
	if min(shape[0], shape[1]) < 1 || max(shape[0], shape[1]) > math.MaxInt32 {
		return nil, problem.Invalid.Errorf("input %q has the impossible shape %v", inputName, shape)
	}
	rows, width := int(shape[0]), int(shape[1])
	if err := s.checkRows(rows); err != nil {
		return nil, err
	}
	switch {
	case len(raw) == 0:
		return typedTable(input, rows, width)
	case len(raw) == 1 && len(input.GetContents().GetFp32Contents())+len(input.GetContents().GetFp64Contents()) == 0:
		return rawTable(input.GetDatatype(), raw[0], rows, width)
	default:
		return nil, problem.Invalid.Errorf("put the cells either in the input's contents or in one entry of raw_input_contents")
	}
}

func rawTable(datatype string, cells []byte, rows, width int) (*table.Table, error) {
	packed, cellBytes := svmtreev1.PackedRows{Width: int32(width)}, 8
	if datatype == fp32 {
		packed.Cells, cellBytes = &svmtreev1.PackedRows_Float32S{Float32S: cells}, 4
	} else {
		packed.Cells = &svmtreev1.PackedRows_Float64S{Float64S: cells}
	}
	if len(cells)%cellBytes != 0 || len(cells)/cellBytes != rows*width {
		return nil, problem.Invalid.Errorf("raw_input_contents has %d bytes, which is not %d × %d values of %s", len(cells), rows, width, datatype)
	}
	return wire.Table(nil, &packed, nil)
}

func typedTable(input *inference.ModelInferRequest_InferInputTensor, rows, width int) (*table.Table, error) {
	singles, doubles := input.GetContents().GetFp32Contents(), input.GetContents().GetFp64Contents()
	count, cells := len(singles), rawBytes(singles)
	if input.GetDatatype() == fp64 {
		count, cells = len(doubles), rawBytes(doubles)
	}
	if count != rows*width {
		return nil, problem.Invalid.Errorf("input %q has %d values of %s in its contents, but its shape is [%d, %d]",
			inputName, count, input.GetDatatype(), rows, width)
	}
	return rawTable(input.GetDatatype(), cells, rows, width)
}

// rawBytes lays elements out as the protocol's raw form does.
func rawBytes[Element bool | float32 | float64](elements []Element) []byte {
	raw, _ := binary.Append(nil, binary.LittleEndian, elements) // fails only for other types
	return raw
}
