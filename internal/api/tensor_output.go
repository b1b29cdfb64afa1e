package api

import (
	"encoding/binary"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/wire"
	"github.com/svmtree/svmtree/proto/inference"
)

// output is a tensor that ModelInfer can return, in each of its forms.
type output struct {
	name, datatype string
	perClass       bool // of shape [rows, classes] rather than [rows]
	raw            func(answers) []byte
	typed          func(answers) *contents
	json           func(answers) ([]byte, error)
}

var (
	memberships   = floatOutput("memberships", true, answers.classMemberships)
	probabilities = floatOutput("probabilities", true, func(a answers) []float32 { return convert[float32](a.Probabilities) })
)

// outputs starts with the two that are returned unless the caller chooses.
var outputs = []*output{
	{name: "label", datatype: bytesType, raw: answers.rawLabels, typed: answers.typedLabels, json: answers.jsonLabels},
	floatOutput("membership", false, func(a answers) []float32 { return convert[float32](a.Membership) }),
	memberships,
	probabilities,
	{
		name: "out_of_range", datatype: boolType,
		raw:  func(a answers) []byte { return rawBytes(a.OutOfRange) },
		json: func(a answers) ([]byte, error) { return json.Marshal(a.OutOfRange) },
		typed: func(a answers) *contents {
			return &contents{BoolContents: a.OutOfRange}
		},
	},
}

// What a row costs in the outputs of shape [rows], and a cell in those of [rows, classes].
var (
	tensorRowCost  = rowCost{wire: 9, memory: 50}
	tensorCellCost = rowCost{wire: 4, memory: 24}
)

func floatOutput(name string, perClass bool, values func(answers) []float32) *output {
	return &output{
		name: name, datatype: fp32, perClass: perClass,
		raw:  func(a answers) []byte { return rawBytes(values(a)) },
		json: func(a answers) ([]byte, error) { return json.Marshal(values(a)) },
		typed: func(a answers) *contents {
			return &contents{Fp32Contents: values(a)}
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
			return nil, problem.Invalid.Errorf("there is no output %.64q; ask for label, membership, memberships, probabilities or out_of_range", tensor.GetName())
		}
		if slices.Contains(wanted, outputs[i]) {
			return nil, problem.Invalid.Errorf("output %q is asked for twice", tensor.GetName())
		}
		wanted = append(wanted, outputs[i])
	}
	return wanted, nil
}

// answers is a result, the version that gave it, and the outputs that were asked for.
type answers struct {
	*routing.Result
	model, version string
	classes        []string
	wanted         []*output
}

func (a answers) reply(id string, raw bool) *inference.ModelInferResponse {
	reply := &inference.ModelInferResponse{ModelName: a.model, ModelVersion: a.version, Id: id}
	reply.Outputs = wire.Messages[inference.ModelInferResponse_InferOutputTensor](len(a.wanted))
	if raw {
		reply.RawOutputContents = make([][]byte, len(a.wanted))
	}
	for i, output := range a.wanted {
		tensor := reply.Outputs[i]
		tensor.Name, tensor.Datatype, tensor.Shape = output.name, output.datatype, output.shape(len(a.Class), len(a.classes))
		if raw {
			reply.RawOutputContents[i] = output.raw(a)
		} else {
			tensor.Contents = output.typed(a)
		}
	}
	return reply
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

func (a answers) typedLabels() *contents {
	labels, converted := make([][]byte, len(a.Class)), make([][]byte, len(a.classes))
	for row, class := range a.Class {
		if converted[class] == nil {
			converted[class] = []byte(a.classes[class])
		}
		labels[row] = converted[class]
	}
	return &contents{BytesContents: labels}
}

func (a answers) jsonLabels() ([]byte, error) {
	labels := make([]string, len(a.Class))
	for row, class := range a.Class {
		labels[row] = a.classes[class]
	}
	return json.Marshal(labels)
}

// classMemberships needs a result whose top k is every class.
func (a answers) classMemberships() []float32 {
	all := make([]float32, len(a.Class)*len(a.classes))
	for row, winner := range a.Class {
		cells := all[row*len(a.classes):]
		cells[winner] = float32(a.Membership[row])
		for _, candidate := range a.RunnersUp[row] {
			cells[candidate.Class] = float32(candidate.Membership)
		}
	}
	return all
}
