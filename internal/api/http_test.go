package api_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/api"
	"github.com/svmtree/svmtree/internal/server"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const classifyToy, inferToy = "/v1/models/toy/classify", "/v2/models/toy/infer"

// startSmall returns a server with the models "toy" and "mixed".
func startSmall(t *testing.T, config server.Config) *servertest.Server {
	t.Helper()
	s := servertest.Start(t, config)
	for _, request := range []*svmtreev1.TrainRequest{toyRequest(), mixedRequest()} {
		_, err := s.Train(t.Context(), request)
		check(t, err)
	}
	return s
}

func get(t *testing.T, s *servertest.Server, path string) servertest.HTTPReply {
	t.Helper()
	return servertest.Request(t, "GET", "http://"+s.RESTAddr+path, nil)
}

func post(t *testing.T, s *servertest.Server, path, body string, headers ...string) servertest.HTTPReply {
	t.Helper()
	return servertest.Request(t, "POST", "http://"+s.RESTAddr+path, strings.NewReader(body), headers...)
}

func wantReply(t *testing.T, reply servertest.HTTPReply, status int, phrases ...string) {
	t.Helper()
	if reply.Status != status || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(reply.Body, phrase) }) {
		t.Errorf("got %d %.500s, want %d with %q", reply.Status, reply.Body, status, phrases)
	}
}

func TestJSONRowsGetTheAnswersOfGRPC(t *testing.T) {
	s := startSmall(t, servertest.Config(t))
	want, err := s.Classify(t.Context(), &svmtreev1.ClassifyRequest{
		Model: "mixed", TopK: 2, Trace: true, Explain: 1, Rows: []*svmtreev1.Row{
			mixedRow("", 31.5, "ann@example.com", true), mixedRow("", math.NaN(), "bob@example.com", false), mixedRow("", 1e9, "", true),
		},
	})
	check(t, err)
	for _, rows := range []string{
		`[{"age": 31.5, "agent": "ann@example.com", "member": true},
		  {"member": false, "note": [1], "age": null, "agent": "bob@example.com"},
		  {"age": 1e9, "agent": null, "member": true}]`,
		`[[31.5, "ann\u0040example.com", true], [null, "bob@example.com", false], [1e9, "", true]]`,
		`[["ann@example.com", "31.5", "True"], ["bob@example.com", "", "false"], [null, "1e9", true]], "feature_names": ["agent", "age", "member"]`,
	} {
		for _, model := range []string{"mixed", "mixed@1", "mixed/versions/default"} {
			reply := post(t, s, "/v1/models/"+model+"/classify", "\uFEFF"+`{"top_k": 2, "rows": `+rows+`, "trace": true, "explain": 1}`)
			var got svmtreev1.ClassifyResponse
			if err := protojson.Unmarshal([]byte(reply.Body), &got); err != nil || !proto.Equal(&got, want) {
				t.Errorf("%s of %s: got %s, want %v", model, rows, reply.Body, want)
			}
		}
	}
	if calls := s.Sum("grpc_server_handled_total", `"Classify"`, `"OK"`); calls != 10 || s.Sum("svmtree_rows_total") != 30 {
		t.Errorf("counted %v calls and %v rows, want 10 and 30", calls, s.Sum("svmtree_rows_total"))
	}
}

func TestJSONTensors(t *testing.T) {
	s := startSmall(t, servertest.Config(t))
	for _, input := range []string{
		`"datatype": "FP32", "data": [0, 1, 9, 9]`, `"datatype": "INT64", "data": [[0, 1], [9, 9]]`, `"datatype": "BYTES", "data": ["0", 1, "9", " 9"]`,
	} {
		wantReply(t, post(t, s, inferToy, `{"id": "7", "inputs": [{"name": "any", "shape": [2, 2], `+input+`}]}`), http.StatusOK,
			`{"model_name":"toy","model_version":"1","id":"7","outputs":[{"name":"label","datatype":"BYTES","shape":[2],"data":["a","b"]},{"name":"membership"`)
	}
	// As MLServer's pandas codec writes a frame.
	wantReply(t, post(t, s, "/v2/models/mixed/versions/1/infer", `{"parameters": {"content_type": "pd"}, "inputs": [
		{"name": "member", "shape": [2, 1], "datatype": "BOOL", "data": [true, false]},
		{"name": "agent", "shape": [2, 1], "datatype": "BYTES", "parameters": {"content_type": "str"}, "data": ["bob@example.com", "ann@example.com"]},
		{"name": "age", "shape": [2, 1], "datatype": "INT64", "data": [30, 31]}], "outputs": [{"name": "label"}, {"name": "out_of_range"}]}`),
		http.StatusOK, `"data":["leaves","stays"]`, `"data":[false,false]`)

	const head = `{"inputs": [{"name": "x", "shape": [1], "datatype": "UINT8", "parameters": {"binary_data_size": 1}},
		{"name": "y", "shape": [1], "datatype": "FP64", "data": [9]}],
		"outputs": [{"name": "out_of_range"}, {"name": "label", "parameters": {"binary_data": true}}]}`
	reply := post(t, s, inferToy, head+"\x09", "Inference-Header-Content-Length", fmt.Sprint(len(head)))
	wantReply(t, reply, http.StatusOK, `"data":[false]`, `{"binary_data_size":5}`)
	if tail := "\x01\x00\x00\x00b"; !strings.HasSuffix(reply.Body, tail) || reply.Header.Get("Inference-Header-Content-Length") != fmt.Sprint(len(reply.Body)-len(tail)) {
		t.Errorf("got %q after %v", reply.Body, reply.Header)
	}
	wantReply(t, post(t, s, inferToy, head, "Inference-Header-Content-Length", fmt.Sprint(len(head))), http.StatusBadRequest, "0 bytes are left")
	wantReply(t, post(t, s, inferToy, head+"\x09\x09", "Inference-Header-Content-Length", fmt.Sprint(len(head))), http.StatusBadRequest, "no input")
	wantReply(t, post(t, s, inferToy, head, "Inference-Header-Content-Length", "9999"), http.StatusBadRequest, "Inference-Header")
}

func TestHTTPMetadata(t *testing.T) {
	s := startSmall(t, servertest.Config(t))
	for path, want := range map[string]string{
		"/v2":                             `"binary_tensor_data"`,
		"/v2/health/live":                 `{"live":true}`,
		"/v2/health/ready":                `{"ready":true}`,
		"/v2/models/toy/versions/1/ready": `{"ready":true}`,
		"/v2/models/toy":                  `"inputs":[{"name":"features","datatype":"FP32","shape":[-1,2]}]`,
		"/v2/models/mixed":                `{"name":"age","datatype":"FP64","shape":[-1,1]},{"name":"agent","datatype":"BYTES","shape":[-1,1]}`,
		"/v2/models/mixed/config":         `{"name":"agent","data_type":"TYPE_STRING","dims":[-1,1]}`,
	} {
		wantReply(t, get(t, s, path), http.StatusOK, want)
	}
	wantReply(t, get(t, s, "/v2/models/nobody/ready"), http.StatusBadRequest, `{"ready":false}`)
	wantReply(t, post(t, s, "/v2/repository/index", ""), http.StatusOK, `[{"name":"mixed","version":"1","state":"READY"},{"name":"toy"`)
	wantReply(t, get(t, s, classifyToy), http.StatusMethodNotAllowed, "takes POST, not GET")
	for _, routing := range []string{"hard", "ROUTING_HARD"} {
		wantReply(t, post(t, s, classifyToy, `{"rows": [[4, 4]], "routing": "`+routing+`"}`), http.StatusOK, `"membership":1`)
	}
	wantReply(t, post(t, s, classifyToy, `{"rows": [[4, 4]], "routing": "soft"}`), http.StatusBadRequest, "membership, hard or piecewise")
	wantReply(t, get(t, s, "/metrics"), http.StatusNotFound, "openapi.yaml")
	wantReply(t, servertest.Request(t, "POST", "http://"+s.HTTPAddr+classifyToy, nil), http.StatusNotFound)
}

func TestHTTPErrors(t *testing.T) {
	s := startSmall(t, servertest.Config(t))
	_, err := s.Classify(t.Context(), &svmtreev1.ClassifyRequest{Model: "toy", Rows: []*svmtreev1.Row{row("", 1, 2), row("", 1, math.Inf(1))}})
	message, _ := json.Marshal(status.Convert(err).Message())
	wantReply(t, post(t, s, classifyToy, `{"rows": [[1, 2], [1, 1e999]]}`), http.StatusBadRequest,
		`{"error":`+string(message)+`,"code":"INVALID_ARGUMENT","row":2,"column":"y"}`)
	wantReply(t, post(t, s, "/v1/models/nobody/classify", `{"rows": [[1]]}`), http.StatusNotFound, "nobody")

	for body, mention := range map[string]string{
		``:                                "not valid JSON",
		`{"rows": [{"x": 1, "y": NaN}]}`:  "at byte 25",
		`{"rows": [{"x": 1, "y"`:          "not valid JSON",
		`{"rows": [[1, 2]]} {}`:           "not valid JSON",
		`{}`:                              "no rows",
		`[{"x": 1, "y": 2}]`:              "wrong kind",
		`{"x": 1, "y": 2}`:                `{\"rows\": [`,
		`{"rows": {"x": 1, "y": 2}}`:      "one list",
		`{"rows": [1, 2]}`:                "all be objects",
		`{"rows": [[1, 2], {"x": 1}]}`:    "row 2",
		`{"rows": [{"x": 1}]}`:            `\"y\"`,
		`{"rows": [{}]}`:                  "no features",
		`{"rows": [{"x": 1, "y": [2]}]}`:  "must be a number",
		`{"rows": [[1, 2]], "topk": 2}`:   "topk",
		`{"rows": [[1, 2]], "top_k": -1}`: "negative",

		`{"rows": [{"x": 1, "y": 2, "x": 3}]}`:                   `\"x\"`,
		`{"rows": [{"x": 1, "y": 2}, {"x": 1, "y": 2, "x": 3}]}`: "twice",
		`{"rows": [{"x": 1, "y": 2}, {"x": 1, "z": 2}]}`:         `"row":2,"column":"y"`,
		`{"rows": [[` + strings.Repeat("[", 20_000):              "depth",
	} {
		wantReply(t, post(t, s, classifyToy, body), http.StatusBadRequest, mention)
	}
	for input, mention := range map[string]string{
		`"datatype": "FP32", "shape": [1, 2], "data": [1, "2"]`: "value 2",
		`"datatype": "BYTES", "shape": [1, 2], "data": [{}]`:    "value 1",
		`"datatype": "FP32", "shape": [1, 2]`:                   "0 values",
		`"datatype": "FP16", "shape": [1, 2], "data": [1, 2]`:   "FP16",
		`"datatype": "FP32", "shape": "1x2"`:                    "/inputs/0/shape",
	} {
		wantReply(t, post(t, s, inferToy, `{"inputs": [{"name": "f", `+input+`}]}`), http.StatusBadRequest, mention)
	}
}

func TestHTTPBodiesAreBoundedHoweverTheyCome(t *testing.T) {
	config := servertest.Config(t)
	config.Limits.MessageBytes, config.Limits.InFlightBytes = 1<<20, 8<<20
	s := startSmall(t, config)
	url := "http://" + s.RESTAddr + classifyToy
	for length, want := range map[int]int{100: http.StatusOK, 1 << 20: http.StatusOK, 1<<20 + 1: http.StatusRequestEntityTooLarge, 8 << 20: http.StatusRequestEntityTooLarge} {
		body := `{"rows": [[1, 2]]}`
		body += strings.Repeat(" ", length-len(body))
		wantReply(t, post(t, s, classifyToy, body), want)
		wantReply(t, servertest.Request(t, "POST", url, io.MultiReader(strings.NewReader(body))), want) // chunked
		var compressed bytes.Buffer
		for encoding, writer := range map[string]io.WriteCloser{"gzip": gzip.NewWriter(&compressed), "deflate": zlib.NewWriter(&compressed)} {
			compressed.Reset()
			_, _ = io.WriteString(writer, body)
			check(t, writer.Close())
			wantReply(t, post(t, s, classifyToy, compressed.String(), "Content-Encoding", encoding), want)
		}
	}
	wantReply(t, post(t, s, classifyToy, "{}", "Content-Encoding", "br"), http.StatusBadRequest, "gzip or deflate")
	wantReply(t, post(t, s, classifyToy, `{"rows": [`+strings.Repeat("[],", 200_000)+`[]]}`), http.StatusRequestEntityTooLarge, "--max-inflight-size")
}

func TestStalledHTTPClientsLoseTheirPlace(t *testing.T) {
	config := servertest.Config(t)
	config.Limits.Stall = 500 * time.Millisecond
	s := startSmall(t, config)
	unread := `{"top_k": 2, "trace": true, "rows": [` + strings.Repeat("[4,4],", 80_000) + `[4,4]]}`
	for body, length := range map[string]int{unread: len(unread), "{": 100} {
		conn, err := net.Dial("tcp", s.RESTAddr)
		check(t, err)
		t.Cleanup(func() { conn.Close() })
		_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n%s", classifyToy, length, body)
		check(t, err)
	}
	testenv.Eventually(t, func() error {
		if stalled := s.Sum("grpc_server_handled_total", `"DeadlineExceeded"`); stalled != 2 || s.Sum("svmtree_in_flight_bytes") != 0 {
			return fmt.Errorf("%v calls have stalled, or memory is still held", stalled)
		}
		return nil
	})
}

func TestOpenAPIHasEveryRouteAndField(t *testing.T) {
	description := get(t, servertest.Start(t, servertest.Config(t)), "/openapi.yaml").Body
	for _, route := range api.Routes() {
		if !regexp.MustCompile(`\n  ` + regexp.QuoteMeta(route[1]) + `:\n(    parameters: .*\n)?    ` + strings.ToLower(route[0]) + `:`).MatchString(description) {
			t.Errorf("openapi.yaml lacks %v", route)
		}
	}
	for _, message := range []proto.Message{&svmtreev1.ClassifyRequest{}, &svmtreev1.ClassifyResponse{}, &svmtreev1.Prediction{}} {
		fields := message.ProtoReflect().Descriptor().Fields()
		for i := range fields.Len() {
			if name := string(fields.Get(i).Name()); name != "packed" && !strings.Contains(description, " "+name+":") {
				t.Errorf("openapi.yaml lacks %s", fields.Get(i).FullName())
			}
		}
	}
}
