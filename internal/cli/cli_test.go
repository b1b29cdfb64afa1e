package cli

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// These tests script what a real server cannot be made to do on cue, such as
// failing half way through a reply. test/e2e has the real one.

func TestMain(m *testing.M) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "SVMTREE_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

// oneModel knows version 7 of a model with one feature, under any reference.
type oneModel struct {
	svmtreev1.UnimplementedSVMTreeServiceServer
}

func (oneModel) GetModel(context.Context, *svmtreev1.GetModelRequest) (*svmtreev1.Model, error) {
	summary := &modelv1.Summary{Features: []*modelv1.FeatureSummary{{Name: "x"}}, Classes: []string{"even", "odd"}, Machines: 1}
	return &svmtreev1.Model{Name: "m", Version: 7, Summary: summary}, nil
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func serve(t *testing.T, service svmtreev1.SVMTreeServiceServer, options ...grpc.ServerOption) (address string) {
	t.Helper()
	listener, server := listen(t), grpc.NewServer(options...)
	svmtreev1.RegisterSVMTreeServiceServer(server, service)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

type outcome struct {
	status         int
	stdout, stderr string
}

func runAt(address string, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	exit := run(append(args, "--server", address), &stdout, &stderr)
	return outcome{exit, stdout.String(), stderr.String()}
}

func (o outcome) expect(t *testing.T, exit int, inStderr string) {
	t.Helper()
	if o.status != exit || !strings.Contains(o.stderr, inStderr) {
		t.Errorf("got status %d and %q, want status %d and a message with %q", o.status, o.stderr, exit, inStderr)
	}
}

func fileWith(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMistakesAreCaughtBeforeAnyCall(t *testing.T) {
	address := serve(t, oneModel{}, grpc.InTapHandle(func(ctx context.Context, call *tap.Info) (context.Context, error) {
		t.Errorf("the server got a call to %s", call.FullMethodName)
		return ctx, nil
	}))
	for line, want := range map[string]string{
		"train m f --cost 0":                        "above 0",
		"train m f --gamma -1":                      "above 0",
		"train m f --cost NaN":                      "above 0",
		"train m f --folds 1":                       "2 or more",
		"train m f --degree 0":                      "1 or more",
		"train m f --timeout 0s":                    "above 0",
		"train m f --kernel gauss":                  "linear, poly, rbf, sigmoid",
		"train m f --structure ((a,b)":              "structure",
		"train m f --structure one-vs-one --runoff": "runoff",
		"train m f --class-weight a=-1":             "weight",
		"train m f --class-weight heavy":            "bus=2",
		"train m f --alias=":                        "want a value",
		"train m f --gate g":                        "--min-accuracy",
		"train m f --gate g --min-accuracy 90":      "0 to 1",
		"train m - --gate - --min-accuracy 0.9":     "standard input",
		"train m f --detach --report r.html":        "--detach",
		"train m f --report no/such/dir/r.html":     "cannot write",
		"train m f --dataset 1":                     "either a FILE or --dataset",
		"train m --dataset 1 --ignore id":           "datasets upload",
		"train f":                                   "either a FILE or --dataset",
		"classify m f --band 0":                     "above 0",
		"classify m f --top-k 0":                    "1 or more",
		"classify m f --top-k 4294967297":           "whole number",
		"classify m f --min-membership 2":           "0 to 1",
		"classify m":                                "usage: svmtree classify REF FILE",
		"evaluate m f --routing soft":               "hard, membership, piecewise",
		"evaluate m cli.go --report cli.go":         "overwrite",
		"compare f g --structure cluster,oak":       "oak",
		"models delete m":                           "m --all",
		"models delete m@1 --all":                   "m@VERSION",
		"models delete m@stable":                    "not a version",
		"models lsit":                               "unknown command",
		"models list --tls-client-cert c":           "go together",
		"clasify":                                   "classify",
	} {
		t.Run(line, func(t *testing.T) {
			got := runAt(address, strings.Fields(line)...)
			got.expect(t, exitUsage, want)
			if got.stdout != "" {
				t.Errorf("standard output has %q", got.stdout)
			}
		})
	}
}

func TestEmptyArgumentIsNamed(t *testing.T) {
	runAt(serve(t, oneModel{}), "compare", "train.csv", "").expect(t, exitUsage, "TEST is empty")
}

func TestMissingServerSaysHowToStartOne(t *testing.T) {
	listener := listen(t)
	listener.Close()
	runAt(listener.Addr().String(), "models", "list").expect(t, exitFailure, "start one by running svmtree-server")
}

type failingList struct{ oneModel }

func (failingList) ListModels(context.Context, *svmtreev1.ListModelsRequest) (*svmtreev1.ListModelsResponse, error) {
	return nil, status.Error(codes.InvalidArgument, "column \x1b[2J is bad")
}

func TestServerErrorIsOneCleanLine(t *testing.T) {
	got := runAt(serve(t, failingList{}), "models", "list")
	if want := (outcome{exitFailure, "", `svmtree: column \x1b[2J is bad` + "\n"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

type twoPages struct{ oneModel }

func (twoPages) ListDatasets(_ context.Context, request *svmtreev1.ListDatasetsRequest) (*svmtreev1.ListDatasetsResponse, error) {
	if request.GetPageToken() == "" {
		return &svmtreev1.ListDatasetsResponse{Datasets: []*svmtreev1.Dataset{{Id: "first"}}, NextPageToken: "more"}, nil
	}
	return &svmtreev1.ListDatasetsResponse{Datasets: []*svmtreev1.Dataset{{Id: "second"}}}, nil
}

func TestListReadsEveryPage(t *testing.T) {
	got := runAt(serve(t, twoPages{}), "datasets", "list")
	if !strings.Contains(got.stdout, "first") || !strings.Contains(got.stdout, "second") {
		t.Errorf("got %+v", got)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestLostOutputIsAFailure(t *testing.T) {
	address, rows := serve(t, &parity{}), fileWith(t, "rows.csv", "x\n1\n")
	for _, args := range [][]string{{"models", "show", "m"}, {"models", "show", "m", "--json"}, {"classify", "m", rows}, {"--version"}} {
		var stderr bytes.Buffer
		exit := run(append(args, "--server", address), fullDisk{}, &stderr)
		outcome{status: exit, stderr: stderr.String()}.expect(t, exitFailure, "no space left")
	}
}

type brokenExport struct{ oneModel }

func (brokenExport) ExportModel(_ *svmtreev1.ExportModelRequest, stream svmtreev1.SVMTreeService_ExportModelServer) error {
	return errors.Join(stream.Send(&svmtreev1.ExportModelResponse{Data: []byte("half")}), status.Error(codes.DataLoss, "damaged"))
}

func TestFailedExportLeavesTheOldFileAlone(t *testing.T) {
	path := fileWith(t, "m.svmtree", "old")
	runAt(serve(t, brokenExport{}), "models", "export", "m", path).expect(t, exitFailure, "damaged")
	if text, _ := os.ReadFile(path); string(text) != "old" {
		t.Errorf("the file holds %q", text)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the directory holds %v", entries)
	}
}
