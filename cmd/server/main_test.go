package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/version"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

var check = servertest.Check

func execute(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var output strings.Builder
	cmd := newCommand()
	cmd.SetArgs(args)
	cmd.SetOut(&output)
	err := cmd.ExecuteContext(t.Context())
	return output.String(), err
}

func TestFlagBeatsEnvironmentBeatsDefault(t *testing.T) {
	t.Setenv("SVMTREE_MAX_ROWS", "7")
	t.Setenv("SVMTREE_TRAIN_MEMORY", "1.5GiB")
	t.Setenv("SVMTREE_MAX_CALLS", "")
	cmd := newCommand()
	check(t, cmd.ParseFlags([]string{"--max-rows", "9"}))
	check(t, readEnvironment(cmd, nil))
	for flag, want := range map[string]string{"max-rows": "9", "train-memory": "1.5GiB", "max-calls": "1024"} {
		if got := cmd.Flag(flag).Value.String(); got != want {
			t.Errorf("--%s is %s, want %s", flag, got, want)
		}
	}
	t.Setenv("SVMTREE_MAX_CALLS", "lots")
	if err := readEnvironment(cmd, nil); err == nil || !strings.Contains(err.Error(), "SVMTREE_MAX_CALLS") {
		t.Errorf("a bad variable gave %v", err)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, bad := range []string{
		"--role=both", "--max-calls=0", "--train-memory=512", "--train-memory=1,5GiB", "--stall-timeout=0s", "--drain-delay=5",
		"--token=", "--tls-cert=cert.pem", "--tls-client-ca=ca.pem", "--log-level=loud", "--log-format=xml", "--trace-sample=50",
		"--grpc-addr=50051", "--otlp-endpoint=nowhere", "--import-dir=" + filepath.Join(t.TempDir(), "absent"), "--no-such-flag",
		"--trace-sample=NaN",
	} {
		config := servertest.Config(t)
		_, err := execute(t, "--grpc-addr", config.GRPCAddr, "--http-addr", config.HTTPAddr, "--store", config.Store, bad)
		if flag, _, _ := strings.Cut(bad, "="); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s gave %v", bad, err)
		}
	}
}

func TestStrayArgumentIsNotEchoed(t *testing.T) {
	_, err := execute(t, "postgres://svmtree:s3cret@db/svmtree")
	if err == nil || !strings.Contains(err.Error(), "--help") || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("a URL without --store gave %v", err)
	}
}

func TestHelpVersionAndCompletion(t *testing.T) {
	t.Setenv("SVMTREE_TOKEN", "s3cret")
	for args, want := range map[string]string{
		"--help": "--train-memory", "--version": version.String(), "completion bash": "svmtree-server", "__complete --role s": "serve",
	} {
		output, err := execute(t, strings.Fields(args)...)
		if err != nil || !strings.Contains(output, want) || strings.Contains(output, "s3cret") {
			t.Errorf("%s gave %v and %s", args, err, output)
		}
	}
}

func TestHealthcheckAndMoveStore(t *testing.T) {
	from, to := servertest.Config(t), servertest.Config(t)
	s := servertest.Start(t, from)
	s.TrainSet(t.Context(), data.Vehicle)
	t.Setenv("SVMTREE_HTTP_ADDR", s.HTTPAddr)
	_, err := execute(t, "healthcheck")
	check(t, err)
	s.Stop()

	output, err := execute(t, "move-store", from.Store, to.Store)
	if err != nil || !strings.Contains(output, "versions: 1") {
		t.Fatalf("move-store gave %q, %v", output, err)
	}
	_, err = servertest.Start(t, to).GetModel(t.Context(), &svmtreev1.GetModelRequest{Model: "vehicle"})
	check(t, err)
}

func TestReferenceListsEveryFlagAndMetric(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference.md")
	check(t, err)
	newCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		row := "| `--" + flag.Name + "` |"
		if flag.DefValue != "" && flag.DefValue != "false" {
			row += " `" + flag.DefValue + "` |"
		}
		if !strings.Contains(string(page), row) {
			t.Errorf("docs/reference.md lacks %s", row)
		}
	})
	s := servertest.Start(t, servertest.Config(t))
	s.TrainSet(t.Context(), data.Vehicle)
	for _, metric := range regexp.MustCompile(`# TYPE ((?:svmtree|grpc)_\w+)`).FindAllStringSubmatch(s.Metrics(), -1) {
		if !strings.Contains(string(page), "`"+metric[1]+"`") {
			t.Errorf("docs/reference.md lacks %s", metric[1])
		}
	}
}
