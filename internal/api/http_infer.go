package api

import (
	"bytes"
	"context"
	"math"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/svmtree/svmtree/internal/api/guard"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/proto/inference"
)

// jsonLength is the header of Triton's binary tensor extension: the length of a
// body's JSON, after which come the raw tensors.
const jsonLength = "Inference-Header-Content-Length"

// inferBody is the JSON of a request or a reply.
type inferBody struct {
	ModelName    string       `json:"model_name,omitzero"`
	ModelVersion string       `json:"model_version,omitzero"`
	ID           string       `json:"id,omitzero"`
	Parameters   parameters   `json:"parameters,omitzero"`
	Inputs       []jsonTensor `json:"inputs,omitzero"`
	Outputs      []jsonTensor `json:"outputs"`
}

type jsonTensor struct {
	Name       string         `json:"name"`
	Datatype   string         `json:"datatype"`
	Shape      []int64        `json:"shape"`
	Parameters parameters     `json:"parameters,omitzero"`
	Data       jsontext.Value `json:"data,omitzero"`
}

type parameters struct {
	BinaryDataOutput bool  `json:"binary_data_output,omitzero"` // of a request
	BinaryData       *bool `json:"binary_data,omitzero"`        // of an output that is asked for
	BinaryDataSize   *int  `json:"binary_data_size,omitzero"`   // of a raw tensor
}

func (s *inferenceService) httpInfer(ctx context.Context, call httpCall) (guard.Reply, error) {
	text, raw := call.body, []byte(nil)
	if header := call.header.Get(jsonLength); header != "" {
		length, err := strconv.Atoi(header)
		if err != nil || length < 1 || length > len(text) {
			return guard.Reply{}, problem.Invalid.Errorf("%s must be the length of the JSON that starts the body", jsonLength)
		}
		text, raw = text[:length], text[length:]
	}
	var body inferBody
	if err := decodeJSON(ctx, text, &body); err != nil {
		return guard.Reply{}, err
	}
	request, err := body.request(raw)
	if err != nil {
		return guard.Reply{}, err
	}
	request.ModelName, request.ModelVersion = call.model, call.version
	a, err := s.infer(ctx, request)
	if err != nil {
		return guard.Reply{}, err
	}
	return body.reply(a, call.replies)
}

func (b *inferBody) request(raw []byte) (*inference.ModelInferRequest, error) {
	request := &inference.ModelInferRequest{}
	for _, t := range b.Inputs {
		input := &inference.ModelInferRequest_InferInputTensor{Name: t.Name, Datatype: t.Datatype, Shape: t.Shape}
		switch size := t.Parameters.BinaryDataSize; {
		case size == nil:
			if err := readData(input, t.Data); err != nil {
				return nil, err
			}
		case *size < 0 || *size > len(raw):
			return nil, problem.Invalid.Errorf("input %.64q has a binary_data_size of %d, but %d bytes are left", t.Name, *size, len(raw))
		default:
			request.RawInputContents, raw = append(request.RawInputContents, raw[:*size]), raw[*size:]
		}
		request.Inputs = append(request.Inputs, input)
	}
	if len(raw) > 0 {
		return nil, problem.Invalid.Errorf("the body ends with %d bytes that belong to no input", len(raw))
	}
	for _, t := range b.Outputs {
		request.Outputs = append(request.Outputs, &inference.ModelInferRequest_InferRequestedOutputTensor{Name: t.Name})
	}
	return request, nil
}

// readData reads a flat or nested list into an input's contents. JSON can hold
// null where an integer or a boolean cannot, so those become FP64 and BYTES.
func readData(input *inference.ModelInferRequest_InferInputTensor, data jsontext.Value) error {
	datatype, known := datatypes[input.GetDatatype()]
	if !known {
		return nil // refused later, as over gRPC
	}
	c, isText := &contents{}, datatype.texts != nil
	if !isText {
		c.Fp64Contents = make([]float64, 0, bytes.Count(data, []byte(","))+1)
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(data))
	for d.InputOffset() < int64(len(data)) {
		token, err := d.ReadToken()
		switch kind := token.Kind(); {
		case err != nil:
			return jsonError(err)
		case kind == '[' || kind == ']':
		case kind == 'n' && isText:
			c.BytesContents = append(c.BytesContents, nil)
		case kind == 'n':
			c.Fp64Contents = append(c.Fp64Contents, math.NaN())
		case kind != '{' && isText:
			c.BytesContents = append(c.BytesContents, []byte(token.String()))
		case kind == '0':
			number, _ := token.Float() // too large a one is infinite, and refused later
			c.Fp64Contents = append(c.Fp64Contents, number)
		default:
			return problem.Invalid.Errorf("value %d of input %.64q does not suit its datatype, %s", len(c.Fp64Contents)+len(c.BytesContents)+1, input.GetName(), input.GetDatatype())
		}
	}
	switch {
	case isText:
		input.Datatype = bytesType
	case input.GetDatatype() == fp32:
		c.Fp32Contents, c.Fp64Contents = convert[float32](c.Fp64Contents), nil
	default:
		input.Datatype = fp64
	}
	input.Contents = c
	return nil
}

// reply gives each output in the form that was asked for.
func (b *inferBody) reply(a answers, header http.Header) (guard.Reply, error) {
	reply := inferBody{ModelName: a.model, ModelVersion: a.version, ID: b.ID, Outputs: make([]jsonTensor, len(a.wanted))}
	var raw []byte
	for i, output := range a.wanted {
		t := &reply.Outputs[i]
		t.Name, t.Datatype, t.Shape = output.name, output.datatype, output.shape(len(a.Class), len(a.classes))
		binary := b.Parameters.BinaryDataOutput
		if len(b.Outputs) > 0 && b.Outputs[i].Parameters.BinaryData != nil {
			binary = *b.Outputs[i].Parameters.BinaryData
		}
		var err error
		if binary {
			cells := output.raw(a)
			t.Parameters.BinaryDataSize, raw = new(len(cells)), append(raw, cells...)
		} else if t.Data, err = output.json(a); err != nil {
			return guard.Reply{}, err
		}
	}
	whole, err := jsonReply(&reply, nil)
	if raw != nil {
		header.Set(jsonLength, strconv.Itoa(len(whole.Body)))
		whole.ContentType, whole.Body = "application/octet-stream", append(whole.Body, raw...)
	}
	return whole, err
}
