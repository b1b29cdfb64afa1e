package deploy

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/testenv"
)

func deployed(name string) string { return filepath.Join(testenv.Root(), "deploy", name) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// swap replaces the one part of a deployed file that cannot work in a test.
func swap(t *testing.T, text, old, replacement string) string {
	t.Helper()
	if !strings.Contains(text, old) {
		t.Fatalf("no %q in:\n%s", old, text)
	}
	return strings.ReplaceAll(text, old, replacement)
}

// run returns the standard output of a command that must succeed.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var messages bytes.Buffer
	cmd.Stderr = &messages
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, &messages)
	}
	return string(output)
}

// command runs a program with the built client on its PATH and, of the SVMTREE_*
// variables, only those in env.
func command(t *testing.T, env []string, program string, args ...string) *exec.Cmd {
	t.Helper()
	_, client := testenv.Binaries(t)
	cmd := exec.Command(program, args...)
	cmd.Dir = filepath.Join(testenv.Root(), "examples", "data")
	cmd.Env = append(testenv.Environ(), "PATH="+filepath.Dir(client)+string(os.PathListSeparator)+os.Getenv("PATH"))
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

func client(t *testing.T, env []string, args ...string) *exec.Cmd {
	t.Helper()
	_, path := testenv.Binaries(t)
	return command(t, env, path, args...)
}

// exampleRows is how many rows one burst of traffic holds.
const exampleRows = 3 * (1 + 16 + 500)

// example runs deploy/example.sh, for a short burst of traffic.
func example(t *testing.T, env []string, args ...string) {
	t.Helper()
	run(t, command(t, append([]string{"ROUNDS=3", "PAUSE=0"}, env...), deployed("example.sh"), args...))
}

// refused checks that the client fails, and gives the reason wanted.
func refused(t *testing.T, cmd *exec.Cmd, reason string) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), reason) {
		t.Errorf("%s: got %v, %q; want a refusal that mentions %q", cmd, err, output, reason)
	}
}

// rowsClassified counts the rows that version 1 of the example model has labelled.
func rowsClassified(t *testing.T, server *testenv.Server) int {
	t.Helper()
	return int(metric(t, server, `svmtree_rows_total{model="satimage",version="1"}`))
}

func metric(t *testing.T, server *testenv.Server, series string) float64 {
	t.Helper()
	metrics, err := testenv.Get("http://" + server.HTTPAddr + "/metrics")
	check(t, err)
	match := regexp.MustCompile(regexp.QuoteMeta(series) + ` (\S+)`).FindStringSubmatch(metrics)
	if match == nil {
		t.Fatalf("the server has no series %s", series)
	}
	value, err := strconv.ParseFloat(match[1], 64)
	check(t, err)
	return value
}
