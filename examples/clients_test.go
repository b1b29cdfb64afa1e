// Package examples holds the test that runs the example clients, and grpcurl,
// against a server.
package examples

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/testenv"
)

const twoFruits = `^banana [01]\.\d\d\ncherry [01]\.\d\d\n$`

func wantOutput(t *testing.T, pattern string, command ...string) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil || !regexp.MustCompile(pattern).Match(output) {
		t.Fatalf("%v: %v\n%s%s\nwant %s", command, err, output, &stderr, pattern)
	}
}

func start(t *testing.T) *servertest.Server {
	t.Helper()
	if testing.Short() {
		t.Skip("runs other programs")
	}
	return servertest.Start(t, servertest.Config(t))
}

func TestGo(t *testing.T) {
	wantOutput(t, twoFruits, "go", "run", "./go", start(t).GRPCAddr)
}

func TestPython(t *testing.T) {
	s, python := start(t), testenv.Program(t, "python3")
	if exec.CommandContext(t.Context(), python, "-c", "import grpc_tools, tritonclient.grpc").Run() != nil {
		testenv.Missing(t, "Python with grpcio-tools and tritonclient")
	}
	wantOutput(t, twoFruits, python, "python/train_and_classify.py", s.GRPCAddr)
	wantOutput(t, twoFruits, python, "python/triton_client.py", s.GRPCAddr)
}

func TestGrpcurlByReflection(t *testing.T) {
	s, grpcurl := start(t), testenv.Program(t, "grpcurl")
	s.TrainSet(t.Context(), data.Vehicle)
	const bus = "[107,57,106,172,50,6,255,26,28,169,280,957,264,85,5,9,181,183]"
	wantOutput(t, `(?s)inference.GRPCInferenceService.*svmtree.v1.SVMTreeService`, grpcurl, "-plaintext", s.GRPCAddr, "list")
	wantOutput(t, `"label": "bus"`, grpcurl, "-plaintext", "-d", `{"model": "vehicle", "rows": [{"features": `+bus+`}]}`,
		s.GRPCAddr, "svmtree.v1.SVMTreeService/Classify")
	wantOutput(t, `"YnVz"`, grpcurl, "-plaintext", "-d", // "bus" in base64
		`{"model_name": "vehicle", "inputs": [{"name": "features", "datatype": "FP32", "shape": [1, 18], "contents": {"fp32_contents": `+bus+`}}]}`,
		s.GRPCAddr, "inference.GRPCInferenceService/ModelInfer")
}
