package deploy

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/testenv"
)

// A stack is the compose files as docker-compose reads them, with fresh secrets.
// Its services run as plain processes.
type stack struct {
	Services map[string]struct {
		Image       string
		Command     []string
		Environment map[string]string
		Secrets     []struct{ Source, Target string }
		Volumes     []struct{ Type, Source string }
		Ports       []struct {
			HostIP string `json:"host_ip"`
		}
		Deploy struct{ Replicas int }
	}
	Secrets map[string]struct{ File string }

	secretsDir string
}

func loadStack(t *testing.T, files ...string) *stack {
	t.Helper()
	args := []string{"--profile", "traffic"}
	for _, file := range files {
		args = append(args, "--file", deployed(file))
	}
	config := run(t, exec.Command(testenv.Program(t, "docker-compose"), append(args, "config", "--format", "json")...))
	s := &stack{secretsDir: filepath.Join(t.TempDir(), "secrets")}
	check(t, json.Unmarshal([]byte(config), s))
	run(t, exec.Command(deployed("secrets.sh"), s.secretsDir))
	return s
}

// env is a service's environment. Only the secrets that it is given can be found.
func (s *stack) env(name string) (env []string) {
	service := s.Services[name]
	for variable, value := range service.Environment {
		for _, secret := range service.Secrets {
			if value == secret.Target {
				value = filepath.Join(s.secretsDir, filepath.Base(s.Secrets[secret.Source].File))
			}
		}
		env = append(env, variable+"="+value)
	}
	return env
}

func (s *stack) startServer(t *testing.T, name string, env ...string) *testenv.Server {
	t.Helper()
	env = append(s.env(name), env...)
	if i := slices.Index(env, "SVMTREE_REST_ADDR=:8080"); i >= 0 {
		env[i] = "SVMTREE_REST_ADDR=127.0.0.1:0"
	}
	return testenv.StartServerEnv(t, env, s.Services[name].Command...)
}

func (s *stack) runExample(t *testing.T, name, address string) {
	t.Helper()
	example(t, append(s.env(name), "SVMTREE_SERVER="+address), s.Services[name].Command...)
}

// startPostgres returns the server's store URL, pointed at a real database whose
// password is the stack's secret.
func (s *stack) startPostgres(t *testing.T) string {
	t.Helper()
	write(t, filepath.Join(s.secretsDir, "postgres-password"), testenv.PostgresPassword)
	run(t, exec.Command(deployed("secrets.sh"), s.secretsDir))

	postgres := testenv.StartPostgres(t)
	scratch, err := url.Parse(postgres.NewDatabase(t))
	check(t, err)
	// The image names its database after its user.
	run(t, exec.Command(postgres.Program("psql"), scratch.String(), "-c", "CREATE DATABASE "+s.Services["postgres"].Environment["POSTGRES_USER"]))
	return swap(t, s.Services["server"].Environment["SVMTREE_STORE"], "@postgres/", "@"+scratch.Host+"/")
}

func TestComposeIsPinnedAndPrivate(t *testing.T) {
	t.Parallel()
	pinned := regexp.MustCompile(`:v?\d+\.\d+`)
	for _, s := range []*stack{loadStack(t, "compose.yaml"), loadStack(t, "compose.yaml", "compose.cluster.yaml")} {
		for name, service := range s.Services {
			if service.Image != "" && !pinned.MatchString(service.Image) {
				t.Errorf("%s: image %s is not pinned", name, service.Image)
			}
			for _, port := range service.Ports {
				if port.HostIP != "127.0.0.1" {
					t.Errorf("%s publishes a port on %q", name, port.HostIP)
				}
			}
			for _, volume := range service.Volumes {
				if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	}
}

func TestSecretsAreReadableInContainersOnlyAndKept(t *testing.T) {
	t.Parallel()
	s := loadStack(t, "compose.yaml", "compose.cluster.yaml")
	wantMode := func(path string, want os.FileMode) {
		info, err := os.Stat(path)
		check(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %v, want %v", path, got, want)
		}
	}
	wantMode(s.secretsDir, 0o700)
	var seen []string
	for name, secret := range s.Secrets {
		path := filepath.Join(s.secretsDir, filepath.Base(secret.File))
		wantMode(path, 0o644)
		value := read(t, path)
		run(t, exec.Command(deployed("secrets.sh"), s.secretsDir))
		if len(value) < 32 || slices.Contains(seen, value) || read(t, path) != value {
			t.Errorf("%s is short, shared or not kept", name)
		}
		seen = append(seen, value)
	}
}

func TestComposeServerRunsTheExample(t *testing.T) {
	t.Parallel()
	s := loadStack(t, "compose.yaml")
	server := s.startServer(t, "server")
	s.runExample(t, "example", server.GRPCAddr)
	s.runExample(t, "example", server.GRPCAddr) // as after a second "make up"
	s.runExample(t, "traffic", server.GRPCAddr)
	if got := rowsClassified(t, server); got != exampleRows {
		t.Errorf("version 1 classified %d rows, want %d", got, exampleRows)
	}

	address := "SVMTREE_SERVER=" + server.GRPCAddr
	refused(t, client(t, []string{address}, "models", "list"), "token")
	refused(t, client(t, append(s.env("traffic"), address), "models", "delete", "satimage", "--all"), "token")
}

func TestClusterSpreadsCallsAndOutlivesAReplica(t *testing.T) {
	t.Parallel()
	s := loadStack(t, "compose.yaml", "compose.cluster.yaml")
	store := "SVMTREE_STORE=" + s.startPostgres(t)
	s.startServer(t, "worker", store)
	var replicas []*testenv.Server
	for range s.Services["server"].Deploy.Replicas {
		replicas = append(replicas, s.startServer(t, "server", store))
	}
	proxy, rest := startProxy(t, replicas)
	if _, err := testenv.Get("http://" + rest + "/v2"); !strings.Contains(fmt.Sprint(err), "needs a token") {
		t.Errorf("HTTP through the proxy: %v", err)
	}

	s.runExample(t, "example", proxy)
	for _, replica := range replicas {
		testenv.Eventually(t, func() error {
			if !strings.Contains(replica.Metrics(), `model="satimage"`) {
				return errors.New("a replica has not loaded the model")
			}
			return nil
		})
	}
	var first, second, sent int
	for ; first == 0 || second == 0; sent += exampleRows { // the proxy draws at random
		if sent > 5*exampleRows {
			t.Fatalf("the replicas classified %d and %d rows", first, second)
		}
		s.runExample(t, "traffic", proxy)
		first, second = rowsClassified(t, replicas[0]), rowsClassified(t, replicas[1])
	}
	if first+second != sent {
		t.Errorf("the replicas classified %d rows of %d", first+second, sent)
	}

	replicas[0].Kill()
	s.runExample(t, "traffic", proxy)
	if got := rowsClassified(t, replicas[1]) - second; got != exampleRows {
		t.Errorf("the remaining replica classified %d rows, want %d", got, exampleRows)
	}
}

// startProxy runs HAProxy with the replicas listed in place of found by DNS.
func startProxy(t *testing.T, replicas []*testenv.Server) (grpcAddr, restAddr string) {
	t.Helper()
	config := swap(t, read(t, deployed("haproxy/haproxy.cfg")), "resolvers docker\n    nameserver embedded 127.0.0.11:53\n", "")
	config = swap(t, config, " init-addr none resolvers docker resolve-prefer ipv4", "")
	var sockets []*os.File
	front := func(port, options string, addressOf func(*testenv.Server) string) string {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		check(t, err)
		defer listener.Close()
		socket, err := listener.File()
		check(t, err)
		config = swap(t, config, "bind :"+port, fmt.Sprint("bind fd@", 3+len(sockets)))
		sockets = append(sockets, socket)
		var servers string
		for i, replica := range replicas {
			_, httpPort, _ := net.SplitHostPort(replica.HTTPAddr)
			servers += fmt.Sprintf("    server replica%d %s port %s %s\n", i, addressOf(replica), httpPort, options)
		}
		config = swap(t, config, "    server-template replica 8 server:"+port+" port 9464 "+options+"\n", servers)
		return listener.Addr().String()
	}
	grpcAddr = front("50051", "proto h2 check", func(s *testenv.Server) string { return s.GRPCAddr })
	restAddr = front("8080", "check", (*testenv.Server).RESTAddr)
	cmd := exec.Command(testenv.Program(t, "haproxy"), "-f", write(t, filepath.Join(t.TempDir(), "haproxy.cfg"), config))
	cmd.ExtraFiles = sockets
	testenv.Start(t, cmd)
	for _, socket := range sockets {
		socket.Close()
	}
	return grpcAddr, restAddr
}
