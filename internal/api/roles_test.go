package api_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/svmtree/svmtree/internal/api"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/proto/inference"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const adminToken, classifyToken = "admin-s3cret", "classify-s3cret"

// registeredMethods asks the server for its services, so a new one cannot be missed.
func registeredMethods(t *testing.T, s *servertest.Server) (methods []string) {
	t.Helper()
	stream, err := grpc_reflection_v1.NewServerReflectionClient(s.Conn).ServerReflectionInfo(servertest.WithToken(t.Context(), adminToken))
	check(t, err)
	check(t, stream.Send(&grpc_reflection_v1.ServerReflectionRequest{MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{}}))
	reply, err := stream.Recv()
	check(t, err)
	for _, service := range reply.GetListServicesResponse().GetService() {
		descriptor, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service.GetName()))
		check(t, err)
		all := descriptor.(protoreflect.ServiceDescriptor).Methods()
		for i := range all.Len() {
			methods = append(methods, "/"+service.GetName()+"/"+string(all.Get(i).Name()))
		}
	}
	return methods
}

// refusal sends an empty request, and returns its code if it is refused for who sent it.
func refusal(ctx context.Context, t *testing.T, s *servertest.Server, method string) codes.Code {
	t.Helper()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := s.Conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method)
	check(t, err)
	if err := stream.SendMsg(&emptypb.Empty{}); !errors.Is(err, io.EOF) {
		check(t, err)
	}
	check(t, stream.CloseSend())
	err = stream.RecvMsg(&emptypb.Empty{})
	if strings.Contains(status.Convert(err).Message(), "s3cret") || status.Code(err) == codes.Internal {
		t.Errorf("%s: %v", method, err)
	}
	if code := status.Code(err); code == codes.Unauthenticated || code == codes.PermissionDenied {
		return code
	}
	return codes.OK
}

func TestEveryMethodButHealthIsGuarded(t *testing.T) {
	config := servertest.Config(t)
	config.Token.Value, config.ClassifyToken.Value = adminToken, classifyToken
	s, ctx := servertest.Start(t, config), t.Context()
	forClassifiers := []string{
		"Classify", "ClassifyStream", "GetModel", "ListModels", "ServerReflectionInfo",
		"ServerLive", "ServerReady", "ServerMetadata", "ModelReady", "ModelMetadata", "ModelInfer", "ModelConfig", "RepositoryIndex",
	}
	methods := registeredMethods(t, s)
	if len(methods) < 30 {
		t.Fatalf("found only %v", methods)
	}
	for _, method := range methods {
		stranger, classifier := codes.Unauthenticated, codes.PermissionDenied
		if strings.HasPrefix(method, "/grpc.health.v1.Health/") {
			stranger, classifier = codes.OK, codes.OK
		} else if slices.Contains(forClassifiers, method[strings.LastIndex(method, "/")+1:]) {
			classifier = codes.OK
		}
		for caller, c := range map[string]struct {
			ctx  context.Context
			want codes.Code
		}{
			"no token":       {ctx, stranger},
			"empty token":    {servertest.WithToken(ctx, ""), stranger},
			"wrong token":    {servertest.WithToken(ctx, adminToken+"2"), stranger},
			"other scheme":   {metadata.AppendToOutgoingContext(ctx, "authorization", "Basic "+adminToken), stranger},
			"classify token": {servertest.WithToken(ctx, classifyToken), classifier},
			"admin token":    {metadata.AppendToOutgoingContext(ctx, "authorization", "bearer "+adminToken), codes.OK},
		} {
			if got := refusal(c.ctx, t, s, method); got != c.want {
				t.Errorf("%s with %s: %v, want %v", method, caller, got, c.want)
			}
		}
	}
	if strings.Contains(s.LogText()+s.Metrics(), "s3cret") {
		t.Error("a token reached the log or the metrics")
	}
	if refused := s.Sum("grpc_server_handled_total", `"Train"`, `"Unauthenticated"`); refused != 4 {
		t.Errorf("counted %v refusals of Train, want 4", refused)
	}
}

func TestClassifyTokenAloneOpensNothingElse(t *testing.T) {
	config := servertest.Config(t)
	config.ClassifyToken.Value = classifyToken
	s := servertest.Start(t, config)
	_, err := s.Train(servertest.WithToken(t.Context(), ""), toyRequest())
	wantStatus(t, err, codes.Unauthenticated)
	_, err = s.Train(servertest.WithToken(t.Context(), classifyToken), toyRequest())
	wantStatus(t, err, codes.PermissionDenied, "--token")

	// The refusal does not wait for a body.
	stream, err := s.Conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true}, svmtreev1.SVMTreeService_Train_FullMethodName)
	check(t, err)
	wantStatus(t, stream.RecvMsg(&emptypb.Empty{}), codes.Unauthenticated)
}

func TestClassifyTokenReadsNoTrainingValue(t *testing.T) {
	config := servertest.Config(t)
	config.Token.Value, config.ClassifyToken.Value = adminToken, classifyToken
	s := servertest.Start(t, config)
	admin, classifier := servertest.WithToken(t.Context(), adminToken), servertest.WithToken(t.Context(), classifyToken)
	request := mixedRequest()
	request.Rows = append(request.Rows, slices.Repeat([]*svmtreev1.Row{mixedRow("stays", 30, "NA", true)}, 10)...)
	_, err := s.Train(admin, request)
	check(t, err)
	const value = "ann@example.com"
	if all, err := s.GetModel(admin, &svmtreev1.GetModelRequest{Model: "mixed"}); !strings.Contains(all.String(), value) {
		t.Fatalf("an admin sees %v, %v", all, err)
	}

	seesNothing := func(reply proto.Message, err error) {
		t.Helper()
		check(t, err)
		if text := fmt.Sprint(reply); strings.Contains(text, "example.com") {
			t.Errorf("the classify token reads %s", text)
		}
	}
	described, err := s.GetModel(classifier, &svmtreev1.GetModelRequest{Model: "mixed"})
	seesNothing(described, err)
	if got := described.GetSummary().GetFeatures()[1].GetCategories(); !slices.Equal(got, []string{"NA", "(hidden)"}) {
		t.Errorf("a client cannot read its files by the categories %q", got)
	}
	seesNothing(s.ListModels(classifier, &svmtreev1.ListModelsRequest{}))
	seesNothing(inference.NewGRPCInferenceServiceClient(s.Conn).ModelMetadata(classifier, &inference.ModelMetadataRequest{Name: "mixed"}))
	seesNothing(s.Classify(classifier, &svmtreev1.ClassifyRequest{Model: "mixed", Rows: []*svmtreev1.Row{mixedRow("", 3, "unseen", true)}, Trace: true}))
}

func TestEveryHTTPRouteIsGuarded(t *testing.T) {
	config := servertest.Config(t)
	config.Token.Value, config.ClassifyToken.Value = adminToken, classifyToken
	s := servertest.Start(t, config)
	for _, route := range api.Routes() {
		url := "http://" + s.RESTAddr + strings.NewReplacer("{model}", "toy", "{version}", "1").Replace(route[1])
		for header, allowed := range map[string]bool{
			"": false, "Bearer": false, "Bearer " + adminToken + "2": false, "Basic " + adminToken: false,
			"Bearer " + classifyToken: true, "bearer " + adminToken: true,
		} {
			reply := servertest.Request(t, route[0], url, nil, "Authorization", header)
			refused := reply.Status == http.StatusUnauthorized && reply.Header.Get("WWW-Authenticate") == "Bearer"
			if refused == allowed || reply.Status >= 500 || strings.Contains(reply.Body, "s3cret") || strings.Contains(reply.Body, "UNIMPLEMENTED") {
				t.Errorf("%v with %q: %v", route, header, reply)
			}
		}
	}
}
