package api_test

import (
	"encoding/binary"
	"math"
	"os/exec"
	"slices"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/testenv"
	"github.com/svmtree/svmtree/proto/inference"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func inferRequest(model string, width int, cells []float64, datatype string, raw bool, outputs ...string) *inference.ModelInferRequest {
	input := &inference.ModelInferRequest_InferInputTensor{Name: "features", Datatype: datatype, Shape: []int64{int64(len(cells) / width), int64(width)}}
	request := &inference.ModelInferRequest{ModelName: model, Id: "call-1", Inputs: []*inference.ModelInferRequest_InferInputTensor{input}}
	contents := &inference.InferTensorContents{}
	if datatype == "FP64" {
		contents.Fp64Contents = cells
	} else {
		for _, cell := range cells {
			contents.Fp32Contents = append(contents.Fp32Contents, float32(cell))
		}
	}
	if raw {
		bytes, _ := binary.Append(nil, binary.LittleEndian, contents.Fp64Contents)
		bytes, _ = binary.Append(bytes, binary.LittleEndian, contents.Fp32Contents)
		request.RawInputContents = [][]byte{bytes}
	} else {
		input.Contents = contents
	}
	for _, name := range outputs {
		request.Outputs = append(request.Outputs, &inference.ModelInferRequest_InferRequestedOutputTensor{Name: name})
	}
	return request
}

// contentsOf returns an output's elements, from whichever form the reply has.
func contentsOf(t *testing.T, reply *inference.ModelInferResponse, output int) *inference.InferTensorContents {
	t.Helper()
	if len(reply.GetRawOutputContents()) == 0 {
		return reply.GetOutputs()[output].GetContents()
	}
	contents := &inference.InferTensorContents{}
	for raw := reply.GetRawOutputContents()[output]; len(raw) > 0; {
		word, size := uint32(raw[0]), 1
		switch reply.GetOutputs()[output].GetDatatype() {
		case "BYTES":
			size = 4 + int(binary.LittleEndian.Uint32(raw))
			contents.BytesContents = append(contents.BytesContents, raw[4:size])
		case "FP32":
			word, size = binary.LittleEndian.Uint32(raw), 4
			contents.Fp32Contents = append(contents.Fp32Contents, math.Float32frombits(word))
		default:
			contents.BoolContents = append(contents.BoolContents, word != 0)
		}
		raw = raw[size:]
	}
	return contents
}

func TestModelInferAgreesWithClassify(t *testing.T) {
	s, test := startVehicle(t)
	test.Values[0] = 1e6 // far out of range
	client, classes := inference.NewGRPCInferenceServiceClient(s.Conn), []string{"bus", "opel", "saab", "van"}
	want, err := s.Classify(t.Context(), &svmtreev1.ClassifyRequest{Model: "vehicle", Rows: servertest.Rows(test), TopK: 4})
	check(t, err)
	for _, datatype := range []string{"FP32", "FP64"} {
		for _, raw := range []bool{false, true} {
			reply, err := client.ModelInfer(t.Context(), inferRequest("vehicle", 18, test.Values, datatype, raw, "memberships", "label", "membership", "out_of_range"))
			check(t, err)
			shape := reply.GetOutputs()[0].GetShape()
			if (len(reply.GetRawOutputContents()) > 0) != raw || reply.GetId() != "call-1" || reply.GetModelVersion() != "1" ||
				!slices.Equal(shape, []int64{int64(test.Rows), 4}) {
				t.Fatalf("%s, raw %v: id %q, version %q, shape %v", datatype, raw, reply.GetId(), reply.GetModelVersion(), shape)
			}
			all, labels := contentsOf(t, reply, 0).GetFp32Contents(), contentsOf(t, reply, 1).GetBytesContents()
			winners, far := contentsOf(t, reply, 2).GetFp32Contents(), contentsOf(t, reply, 3).GetBoolContents()
			for i, p := range want.GetPredictions() {
				memberships := make([]float32, 4)
				for _, c := range append(p.GetRunnersUp(), &svmtreev1.Candidate{Label: p.GetLabel(), Membership: p.GetMembership()}) {
					memberships[slices.Index(classes, c.GetLabel())] = float32(c.GetMembership())
				}
				if string(labels[i]) != p.GetLabel() || winners[i] != float32(p.GetMembership()) || far[i] != (i == 0) || !slices.Equal(all[4*i:4*i+4], memberships) {
					t.Fatalf("%s, raw %v, row %d: %s %v %v %v, want %v", datatype, raw, i+1, labels[i], winners[i], far[i], all[4*i:4*i+4], p)
				}
			}
		}
	}
	if counted := s.Sum("svmtree_node_visits_total", `node="0"`); counted != float64(5*test.Rows) {
		t.Errorf("the root saw %v rows, want %d", counted, 5*test.Rows)
	}
}

func TestInferenceMetadataAndReadiness(t *testing.T) {
	s, ctx := servertest.Start(t, servertest.Config(t)), t.Context()
	client := inference.NewGRPCInferenceServiceClient(s.Conn)
	for range 2 {
		_, err := s.Train(ctx, toyRequest())
		check(t, err)
	}
	for version, want := range map[string]bool{"": true, "1": true, "default": true, "3": false} {
		reply, err := client.ModelReady(ctx, &inference.ModelReadyRequest{Name: "toy", Version: version})
		if err != nil || reply.GetReady() != want {
			t.Errorf("ModelReady of version %q: %v, %v", version, reply, err)
		}
	}
	ready, err := client.ServerReady(ctx, &inference.ServerReadyRequest{})
	check(t, err)
	metadata, err := client.ModelMetadata(ctx, &inference.ModelMetadataRequest{Name: "toy"})
	check(t, err)
	if !ready.GetReady() || !slices.Equal(metadata.GetVersions(), []string{"1", "2"}) || !slices.Equal(metadata.GetInputs()[0].GetShape(), []int64{-1, 2}) {
		t.Errorf("got %v and %v", ready, metadata)
	}
	_, err = client.ModelMetadata(ctx, &inference.ModelMetadataRequest{Name: "nobody"})
	wantStatus(t, err, codes.NotFound, "nobody")
}

func TestBadTensors(t *testing.T) {
	s := servertest.Start(t, servertest.Config(t))
	_, err := s.Train(t.Context(), toyRequest())
	check(t, err)
	type request = inference.ModelInferRequest
	shape := func(dimensions ...int64) func(*request) { return func(r *request) { r.Inputs[0].Shape = dimensions } }
	outputs := func(names ...string) func(*request) {
		return func(r *request) { r.Outputs = inferRequest("", 1, nil, "", false, names...).Outputs }
	}
	for mention, spoil := range map[string]func(*request){
		"no inputs": func(r *request) { r.Inputs = nil },
		"as one column": func(r *request) {
			r.Inputs, r.RawInputContents = slices.Repeat(r.Inputs, 2), slices.Repeat(r.RawInputContents, 2)
		},
		`"FP16"`:            func(r *request) { r.Inputs[0].Datatype = "FP16" },
		"of BYTES":          func(r *request) { r.Inputs[0].Datatype = "BYTES" },
		"of FP32":           func(r *request) { r.Inputs[0].Datatype = "FP32" },
		"rank is 3":         shape(1, 2, 2),
		"no rows":           shape(0, 2),
		"[-2 -2]":           shape(-2, -2),
		"impossible":        shape(2, 1<<62),
		"of FP64":           shape(3, 2),
		"needs 2":           shape(1, 4),
		"either":            func(r *request) { r.RawInputContents = append(r.RawInputContents, nil) },
		`no output "proba"`: outputs("proba"),
		"twice":             outputs("label", "label"),
		`row 2, column "y"`: func(*request) {},
	} {
		for _, raw := range []bool{false, true} {
			request := inferRequest("toy", 2, []float64{1, 2, 3, math.Inf(1)}, "FP64", raw)
			spoil(request)
			_, err := inference.NewGRPCInferenceServiceClient(s.Conn).ModelInfer(t.Context(), request)
			wantStatus(t, err, codes.InvalidArgument, mention)
		}
	}
}

type inputTensor = inference.ModelInferRequest_InferInputTensor

func TestEveryDatatypeRawAndTyped(t *testing.T) {
	s := startSmall(t, servertest.Config(t))
	client := inference.NewGRPCInferenceServiceClient(s.Conn)
	raw := func(cells any) []byte {
		bytes, err := binary.Append(nil, binary.LittleEndian, cells)
		check(t, err)
		return bytes
	}
	type contents = inference.InferTensorContents
	ints, uints := &contents{IntContents: []int32{-1, 9}}, &contents{UintContents: []uint32{1, 9}}
	for datatype, c := range map[string]struct {
		typed *contents
		raw   []byte
		want  []float64
	}{
		"INT8":   {ints, raw([]int8{-1, 9}), []float64{-1, 9}},
		"INT16":  {ints, raw([]int16{-1, 9}), []float64{-1, 9}},
		"INT32":  {ints, raw([]int32{-1, 9}), []float64{-1, 9}},
		"INT64":  {&contents{Int64Contents: []int64{-1, 9}}, raw([]int64{-1, 9}), []float64{-1, 9}},
		"UINT8":  {uints, raw([]uint8{1, 9}), []float64{1, 9}},
		"UINT16": {uints, raw([]uint16{1, 9}), []float64{1, 9}},
		"UINT32": {uints, raw([]uint32{1, 9}), []float64{1, 9}},
		"UINT64": {&contents{Uint64Contents: []uint64{1, 9}}, raw([]uint64{1, 9}), []float64{1, 9}},
		"BOOL":   {&contents{BoolContents: []bool{false, true}}, []byte{0, 1}, []float64{0, 1}},
		"BYTES":  {&contents{BytesContents: [][]byte{[]byte("1"), []byte("9")}}, []byte("\x01\x00\x00\x001\x01\x00\x00\x009"), []float64{1, 9}},
	} {
		want, err := client.ModelInfer(t.Context(), inferRequest("toy", 2, []float64{5, c.want[0], 4, c.want[1]}, "FP64", false, "memberships"))
		check(t, err)
		x := &inputTensor{Name: "x", Datatype: "FP32", Shape: []int64{2}, Contents: &contents{Fp32Contents: []float32{5, 4}}}
		for _, request := range []*inference.ModelInferRequest{
			{Inputs: []*inputTensor{{Name: "y", Datatype: datatype, Shape: []int64{2, 1}, Contents: c.typed}, x}},
			{Inputs: []*inputTensor{{Name: "y", Datatype: datatype, Shape: []int64{2}}, x}, RawInputContents: [][]byte{c.raw}},
		} {
			request.ModelName, request.Outputs = "toy", []*inference.ModelInferRequest_InferRequestedOutputTensor{{Name: "memberships"}}
			got, err := client.ModelInfer(t.Context(), request)
			check(t, err)
			if !proto.Equal(contentsOf(t, got, 0), contentsOf(t, want, 0)) {
				t.Errorf("%s: got %v, want %v", datatype, got, want)
			}
		}
	}
}

func TestTritonClients(t *testing.T) {
	if testing.Short() {
		t.Skip("runs Python")
	}
	python := testenv.Program(t, "python3")
	if exec.CommandContext(t.Context(), python, "-c", "import tritonclient.grpc, tritonclient.http").Run() != nil {
		testenv.Missing(t, "Python with tritonclient for gRPC and HTTP")
	}
	config := servertest.Config(t)
	config.Token.Value, config.ClassifyToken.Value = adminToken, classifyToken
	s, mixed := servertest.Start(t, config), mixedRequest()
	mixed.Options.Calibrate = modelv1.Choice_CHOICE_ON
	for _, request := range []*svmtreev1.TrainRequest{toyRequest(), mixed} {
		_, err := s.Train(servertest.WithToken(t.Context(), adminToken), request)
		check(t, err)
	}
	if output, err := exec.CommandContext(t.Context(), python, "testdata/triton.py", s.GRPCAddr, s.RESTAddr, classifyToken).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
