package api

import (
	"encoding/binary"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/wire"
	"github.com/svmtree/svmtree/proto/inference"
)

// output is a tensor that ModelInfer can return, in each of its two forms.
type output struct {
	name, datatype string
	perClass       bool // of shape [rows, classes] rather than [rows]
	raw            func(answers) []byte
	typed          func(answers) *inference.InferTensorContents
}

// outputs starts with the two that are returned unless the caller chooses.
var outputs = []*output{
	{name: "label", datatype: "BYTES", raw: answers.rawLabels, typed: answers.typedLabels},
	floatOutput("membership", false, answers.winnerMemberships),
	floatOutput("memberships", true, answers.classMemberships),
	{
		name: "out_of_range", datatype: "BOOL",
		raw: func(a answers) []byte { return rawBytes(a.OutOfRange) },
		typed: func(a answers) *inference.InferTensorContents {
			return &inference.InferTensorContents{BoolContents: a.OutOfRange}
		},
	},
}

// What a row costs in the outputs of shape [rows], and a cell in "memberships".
var (
	tensorRowCost  = rowCost{wire: 9, memory: 50}
	tensorCellCost = rowCost{wire: 4, memory: 24}
)

func floatOutput(name string, perClass bool, values func(answers) []float32) *output {
	return &output{
		name: name, datatype: fp32, perClass: perClass,
		raw: func(a answers) []byte { return rawBytes(values(a)) },
		typed: func(a answers) *inference.InferTensorContents {
			return &inference.InferTensorContents{Fp32Contents: values(a)}
		},
	}
}

func (o *output) shape(rows, classes int) []int64 {
	if o.perClass {
		return []int64{int64(rows), int64(classes)}
	}
	return []int64{int64(rows)}
}

func wantedOutputs(requested []*inference.ModelInferRequest_InferRequestedOutputTensor) ([]*output, error) {
	if len(requested) == 0 {
		return outputs[:2], nil
	}
	wanted := make([]*output, 0, len(outputs))
	for _, tensor := range requested {
		i := slices.IndexFunc(outputs, func(o *output) bool { return o.name == tensor.GetName() })
		if i < 0 {
			return nil, problem.Invalid.Errorf("there is no output %.64q; ask for label, membership, memberships or out_of_range", tensor.GetName())
		}
		if slices.Contains(wanted, outputs[i]) {
			return nil, problem.Invalid.Errorf("output %q is asked for twice", tensor.GetName())
		}
		wanted = append(wanted, outputs[i])
	}
	return wanted, nil
}

// answers is a result and the labels of its classes.
type answers struct {
	*routing.Result
	classes []string
}

// addTensors fills in the reply's outputs. A raw request gets a raw reply,
// because Triton's clients read no other.
func (a answers) addTensors(reply *inference.ModelInferResponse, wanted []*output, raw bool) {
	reply.Outputs = wire.Messages[inference.ModelInferResponse_InferOutputTensor](len(wanted))
	if raw {
		reply.RawOutputContents = make([][]byte, len(wanted))
	}
	for i, output := range wanted {
		tensor := reply.Outputs[i]
		tensor.Name, tensor.Datatype, tensor.Shape = output.name, output.datatype, output.shape(len(a.Class), len(a.classes))
		if raw {
			reply.RawOutputContents[i] = output.raw(a)
		} else {
			tensor.Contents = output.typed(a)
		}
	}
}

func (a answers) rawLabels() []byte {
	size := 4 * len(a.Class)
	for _, class := range a.Class {
		size += len(a.classes[class])
	}
	raw := make([]byte, 0, size)
	for _, class := range a.Class {
		label := a.classes[class]
		raw = append(binary.LittleEndian.AppendUint32(raw, uint32(len(label))), label...)
	}
	return raw
}

func (a answers) typedLabels() *inference.InferTensorContents {
	labels, converted := make([][]byte, len(a.Class)), make([][]byte, len(a.classes))
	for row, class := range a.Class {
		if converted[class] == nil {
			converted[class] = []byte(a.classes[class])
		}
		labels[row] = converted[class]
	}
	return &inference.InferTensorContents{BytesContents: labels}
}

func (a answers) winnerMemberships() []float32 {
	memberships := make([]float32, len(a.Membership))
	for row, membership := range a.Membership {
		memberships[row] = float32(membership)
	}
	return memberships
}

// classMemberships needs a result whose top k is every class.
func (a answers) classMemberships() []float32 {
	memberships := make([]float32, len(a.Class)*len(a.classes))
	for row, winner := range a.Class {
		cells := memberships[row*len(a.classes):]
		cells[winner] = float32(a.Membership[row])
		for _, candidate := range a.RunnersUp[row] {
			cells[candidate.Class] = float32(candidate.Membership)
		}
	}
	return memberships
}
