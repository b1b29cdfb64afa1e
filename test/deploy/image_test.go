package deploy

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/svmtree/svmtree/internal/testenv"
)

// A builder runs buildah with storage of its own. It needs root, but no engine
// and no registry: the base images are made from this machine's Go and BusyBox.
type builder struct {
	t   *testing.T
	dir string
}

func (b builder) command(args ...string) *exec.Cmd {
	storage := []string{"--storage-driver=vfs", "--root", filepath.Join(b.dir, "root"), "--runroot", filepath.Join(b.dir, "run")}
	cmd := exec.Command(testenv.Program(b.t, "buildah"), append(storage, args...)...)
	cmd.Env = append(testenv.Environ(), "BUILDAH_ISOLATION=chroot")
	return cmd
}

func (b builder) run(args ...string) string {
	b.t.Helper()
	return strings.TrimSpace(run(b.t, b.command(args...)))
}

func (b builder) buildBase() {
	context := b.t.TempDir()
	run(b.t, exec.Command("cp", testenv.Program(b.t, "busybox"), context))
	write(b.t, filepath.Join(context, "Dockerfile"), `FROM scratch
COPY busybox /bin/busybox
RUN ["/bin/busybox", "--install", "-s", "/bin"]
RUN mkdir -m 1777 /tmp
ENV PATH=/usr/local/go/bin:/usr/local/bin:/bin GOPROXY=off GOMODCACHE=/modules GOCACHE=/compiled
`)
	b.run("build", "--tag", "localhost/base", context)
}

// container builds a stage of the Dockerfile and makes a container from it.
func (b builder) container(stage string) string {
	args := []string{
		"build", "--pull-never", "--format=docker", "--target", stage, "--tag", "localhost/" + stage, "--build-arg=VERSION=v9.9.9",
		"--build-arg=GO_IMAGE=localhost/base", "--build-arg=SHELL_IMAGE=localhost/base", "--build-arg=RUNTIME_IMAGE=scratch",
	}
	for variable, target := range map[string]string{"GOROOT": "/usr/local/go:ro", "GOMODCACHE": "/modules", "GOCACHE": "/compiled"} {
		args = append(args, "--volume", strings.TrimSpace(run(b.t, exec.Command("go", "env", variable)))+":"+target)
	}
	b.run(append(args, testenv.Root())...)
	return b.run("from", "--pull-never", "localhost/"+stage)
}

func TestImageTrainsAndClassifies(t *testing.T) {
	if os.Getenv("SVMTREE_TEST_IMAGE") == "" {
		t.Skip(`slow, and needs root: run "make test-image"`)
	}
	run(t, exec.Command("go", "-C", testenv.Root(), "mod", "download"))
	b := builder{t, t.TempDir()}
	b.buildBase()
	server, example := b.container("server"), b.container("example")

	var image struct {
		Docker struct {
			Config struct {
				User        string
				Entrypoint  []string
				Healthcheck struct{ Test []string }
			}
		}
	}
	check(t, json.Unmarshal([]byte(b.run("inspect", server)), &image))
	config := image.Docker.Config
	if config.User != "65532:65532" {
		t.Errorf("the image runs as %q", config.User)
	}

	secrets := filepath.Join(t.TempDir(), "secrets")
	run(t, exec.Command(deployed("secrets.sh"), secrets))
	inside := func(container string, env []string, command ...string) *exec.Cmd {
		args := []string{"run", "--volume", filepath.Join(secrets, "token") + ":/run/secrets/token:ro", "--env=SVMTREE_TOKEN_FILE=/run/secrets/token"}
		for _, setting := range env {
			args = append(args, "--env="+setting)
		}
		return b.command(slices.Concat(args, []string{container, "--"}, command)...)
	}
	if version := run(t, inside(server, nil, append(config.Entrypoint, "--version")...)); !strings.Contains(version, "v9.9.9") {
		t.Errorf("--version printed %q", version)
	}

	// The containers share this machine's network.
	process := testenv.Start(t, inside(server, []string{"SVMTREE_GRPC_ADDR=127.0.0.1:0", "SVMTREE_HTTP_ADDR=127.0.0.1:0"}, config.Entrypoint...))
	defer func() {
		process.Signal(syscall.SIGTERM) // on which buildah kills the container, and fails
		_ = process.Wait()
	}()
	running := &testenv.Server{GRPCAddr: process.WaitForLog(`"grpc_addr":"(.+?)"`)[1], HTTPAddr: process.WaitForLog(`"http_addr":"(.+?)"`)[1]}
	env := []string{"SVMTREE_SERVER=" + running.GRPCAddr, "SVMTREE_HTTP_ADDR=" + running.HTTPAddr, "ROUNDS=3", "PAUSE=0"}
	run(t, inside(server, env, config.Healthcheck.Test[1:]...))
	run(t, inside(example, env, "/bin/sh", "example.sh", "train"))
	run(t, inside(example, env, "/bin/sh", "example.sh", "traffic"))
	if got := rowsClassified(t, running); got != exampleRows {
		t.Errorf("classified %d rows, want %d", got, exampleRows)
	}
}
