package api

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/api/guard"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/proto/inference"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

//go:embed openapi.yaml
var openAPI []byte

// route is an HTTP form of a gRPC method, whose token, limits and metrics it shares.
type route struct {
	verb, path, method string
	answer             func(*inferenceService, context.Context, httpCall) (guard.Reply, error)
}

// httpCall is a request that has been admitted and read.
type httpCall struct {
	model, version  string
	body            []byte
	header, replies http.Header // of the request, and of its reply
}

// In routes, {model} may also be followed by /versions/{version}.
var routes = []route{
	{"GET", "/openapi.yaml", inference.GRPCInferenceService_ServerMetadata_FullMethodName, (*inferenceService).httpDescription},
	{"GET", "/v2", inference.GRPCInferenceService_ServerMetadata_FullMethodName, (*inferenceService).httpServerMetadata},
	{"GET", "/v2/health/live", inference.GRPCInferenceService_ServerLive_FullMethodName, (*inferenceService).httpServerLive},
	{"GET", "/v2/health/ready", inference.GRPCInferenceService_ServerReady_FullMethodName, (*inferenceService).httpServerReady},
	{"GET", "/v2/models/{model}", inference.GRPCInferenceService_ModelMetadata_FullMethodName, (*inferenceService).httpModelMetadata},
	{"GET", "/v2/models/{model}/ready", inference.GRPCInferenceService_ModelReady_FullMethodName, (*inferenceService).httpModelReady},
	{"GET", "/v2/models/{model}/config", inference.GRPCInferenceService_ModelConfig_FullMethodName, (*inferenceService).httpModelConfig},
	{"POST", "/v2/repository/index", inference.GRPCInferenceService_RepositoryIndex_FullMethodName, (*inferenceService).httpRepositoryIndex},
	{"POST", "/v2/models/{model}/infer", inference.GRPCInferenceService_ModelInfer_FullMethodName, (*inferenceService).httpInfer},
	{"POST", "/v1/models/{model}/classify", svmtreev1.SVMTreeService_Classify_FullMethodName, (*inferenceService).httpClassify},
}

// eachRoute calls use with every path of every route.
func eachRoute(use func(path string, r route)) {
	for _, r := range routes {
		if strings.Contains(r.path, "{model}") {
			use(strings.Replace(r.path, "{model}", "{model}/versions/{version}", 1), r)
		}
		use(r.path, r)
	}
}

// httpRoutes has no generated handlers, because the protocol's JSON, with its
// tensors and binary tail, is not protobuf's.
func (s *inferenceService) httpRoutes(server *guard.Server) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		server.Refuse(w, r, http.StatusNotFound, status.Newf(codes.Unimplemented, "there is no %.16s %.200s; GET /openapi.yaml lists the routes", r.Method, r.URL.Path))
	})
	eachRoute(func(path string, route route) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", route.verb)
			server.Refuse(w, r, http.StatusMethodNotAllowed, status.Newf(codes.Unimplemented, "%.200s takes %s, not %.16s", r.URL.Path, route.verb, r.Method))
		})
		mux.HandleFunc(route.verb+" "+path, func(w http.ResponseWriter, r *http.Request) {
			r, end := s.Tracing.StartHTTP(r, route.method)
			end(server.Call(w, r, route.method, func(ctx context.Context, body []byte) (guard.Reply, error) {
				return route.answer(s, ctx, httpCall{r.PathValue("model"), r.PathValue("version"), body, r.Header, w.Header()})
			}))
		})
	})
	return mux
}

func (*inferenceService) httpDescription(context.Context, httpCall) (guard.Reply, error) {
	return guard.Reply{ContentType: "application/yaml", Body: openAPI}, nil
}

func (s *inferenceService) httpServerMetadata(ctx context.Context, _ httpCall) (guard.Reply, error) {
	return jsonReply(s.ServerMetadata(ctx, nil))
}

func (s *inferenceService) httpServerLive(ctx context.Context, _ httpCall) (guard.Reply, error) {
	return jsonReply(s.ServerLive(ctx, nil))
}

func (s *inferenceService) httpServerReady(ctx context.Context, _ httpCall) (guard.Reply, error) {
	return readiness(s.ServerReady(ctx, nil))
}

func (s *inferenceService) httpModelReady(ctx context.Context, call httpCall) (guard.Reply, error) {
	return readiness(s.ModelReady(ctx, &inference.ModelReadyRequest{Name: call.model, Version: call.version}))
}

// readiness says "not ready" with a 4xx status, as the protocol asks.
func readiness[Answer interface{ GetReady() bool }](answer Answer, err error) (guard.Reply, error) {
	reply, err := jsonReply(answer, err)
	if !answer.GetReady() {
		reply.Status = http.StatusBadRequest
	}
	return reply, err
}

func (s *inferenceService) httpModelMetadata(ctx context.Context, call httpCall) (guard.Reply, error) {
	return jsonReply(s.ModelMetadata(ctx, &inference.ModelMetadataRequest{Name: call.model, Version: call.version}))
}

func (s *inferenceService) httpModelConfig(ctx context.Context, call httpCall) (guard.Reply, error) {
	reply, err := s.ModelConfig(ctx, &inference.ModelConfigRequest{Name: call.model, Version: call.version})
	if err != nil {
		return guard.Reply{}, err
	}
	body, err := json.Marshal(reply.GetConfig(), json.WithMarshalers(json.MarshalFunc(
		func(t inference.DataType) ([]byte, error) { return json.Marshal(t.String()) })))
	return guard.Reply{Body: body}, err
}

func (s *inferenceService) httpRepositoryIndex(ctx context.Context, call httpCall) (guard.Reply, error) {
	var request inference.RepositoryIndexRequest
	if len(call.body) > 0 {
		if err := decodeJSON(ctx, call.body, &request); err != nil {
			return guard.Reply{}, err
		}
	}
	reply, err := s.RepositoryIndex(ctx, &request)
	return jsonReply(reply.GetModels(), err)
}

// jsonReply writes a message by its Go fields, which have protobuf's names.
// Protobuf's own JSON would quote the numbers of a shape and leave out "false".
func jsonReply[Message any](message Message, err error) (guard.Reply, error) {
	if err != nil {
		return guard.Reply{}, err
	}
	body, err := json.Marshal(message)
	return guard.Reply{Body: append(body, '\n')}, err
}

// byteOrderMark starts the files that PowerShell and Notepad save.
var byteOrderMark = []byte("\uFEFF")

// decodeJSON sets memory aside for what a body becomes, and decodes it.
func decodeJSON[Request any](ctx context.Context, body []byte, request *Request, options ...json.Options) error {
	const valueBytes, containerBytes = 64, 192 // "[]," is three bytes on the wire and a row in memory
	containers := bytes.Count(body, []byte("{")) + bytes.Count(body, []byte("["))
	if err := admission.Reserve(ctx, int64(valueBytes*bytes.Count(body, []byte(","))+containerBytes*containers)); err != nil {
		return err
	}
	return jsonError(json.Unmarshal(bytes.TrimPrefix(body, byteOrderMark), request, options...))
}

// jsonError says where a request is wrong without naming Go's types or quoting a cell.
func jsonError(err error) error {
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return known
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return problem.Invalid.Errorf("the request is not valid JSON at byte %d: %v; a missing value is written null", syntax.ByteOffset+1, syntax.Err)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return problem.Invalid.Errorf("the request has the wrong kind of value at %.200q; GET /openapi.yaml gives its form", cmp.Or(semantic.JSONPointer, "/"))
	}
	return err
}
