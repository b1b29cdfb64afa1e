package e2e

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/svmtree/svmtree/internal/testenv"
)

// client runs the svmtree binary against a server of its own.
type client struct {
	t      *testing.T
	binary string
	server *testenv.Server
}

func newClient(t *testing.T, serverArgs ...string) client {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the built binaries")
	}
	_, binary := testenv.Binaries(t)
	return client{t, binary, testenv.StartServer(t, serverArgs...)}
}

func (c client) command(args ...string) *exec.Cmd {
	cmd := exec.Command(c.binary, args...)
	cmd.Env = append(testenv.Environ(), "SVMTREE_SERVER="+c.server.GRPCAddr)
	return cmd
}

// run returns the standard output of a command that must succeed.
func (c client) run(args ...string) string {
	c.t.Helper()
	var stderr bytes.Buffer
	cmd := c.command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		c.t.Fatalf("svmtree %v: %v\n%s", args, err, &stderr)
	}
	return string(stdout)
}

// runJSON fails unless the output is one object whose fields have T's types.
func runJSON[T any](c client, args ...string) (result T) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.run(append(args, "--json")...)), &result); err != nil {
		c.t.Fatalf("svmtree %v --json: %v", args, err)
	}
	return result
}
