package testenv

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

const anyPort = "127.0.0.1:0"

// A Server is a real svmtree-server process.
type Server struct {
	*Process
	GRPCAddr, HTTPAddr string
	// Dir is its working directory, which holds the default SQLite store.
	Dir string

	env, args []string
}

// StartServer runs the server on free loopback ports, in an empty directory,
// and returns once it is ready.
func StartServer(tb testing.TB, args ...string) *Server {
	tb.Helper()
	return StartServerEnv(tb, nil, args...)
}

// StartServerEnv is StartServer with more NAME=value environment variables.
func StartServerEnv(tb testing.TB, env []string, args ...string) *Server {
	tb.Helper()
	s := &Server{GRPCAddr: anyPort, HTTPAddr: anyPort, Dir: tb.TempDir(), env: env, args: args}
	s.start(tb)
	return s
}

// Restart stops the server if it still runs, and starts it again with the same
// store, addresses and arguments.
func (s *Server) Restart() {
	s.tb.Helper()
	select {
	case <-s.exited:
	default:
		s.Stop()
	}
	s.start(s.tb)
}

func (s *Server) start(tb testing.TB) {
	tb.Helper()
	args := append([]string{"--grpc-addr", s.GRPCAddr, "--http-addr", s.HTTPAddr}, s.args...)
	cmd := exec.Command(binary(tb, buildServer), args...)
	cmd.Dir, cmd.Env = s.Dir, append(Environ(), s.env...)
	s.Process = Start(tb, cmd)
	s.GRPCAddr = s.WaitForLog(`"grpc_addr": ?"([^"]+)"`)[1]
	s.HTTPAddr = s.WaitForLog(`"http_addr": ?"([^"]+)"`)[1]
	Eventually(tb, func() error {
		select {
		case <-s.exited:
			tb.Fatalf("the server ended before it was ready: %v", s.exitErr)
		default:
		}
		_, err := Get("http://" + s.HTTPAddr + "/readyz")
		return err
	})
}

// RESTAddr returns the address of a server that was given --rest-addr.
func (s *Server) RESTAddr() string {
	s.tb.Helper()
	return s.WaitForLog(`"rest_addr": ?"([^"]+)"`)[1]
}

// Dial connects in clear text, unless options say otherwise. The connection is
// closed when the test ends.
func (s *Server) Dial(options ...grpc.DialOption) *grpc.ClientConn {
	s.tb.Helper()
	options = append([]grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}, options...)
	conn, err := grpc.NewClient(s.GRPCAddr, options...)
	if err != nil {
		s.tb.Fatal(err)
	}
	s.tb.Cleanup(func() { _ = conn.Close() })
	return conn
}

// Metrics returns the text of /metrics.
func (s *Server) Metrics() string {
	s.tb.Helper()
	text, err := Get("http://" + s.HTTPAddr + "/metrics")
	if err != nil {
		s.tb.Fatal(err)
	}
	return text
}

// Get returns the body at a URL, or an error unless the status is 200.
func Get(url string) (string, error) {
	client := http.Client{Timeout: patience}
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}
