// Package product runs the built server and client for the benchmark and the
// experiments, which must be started in the root of the checkout.
package product

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// The binaries that "make build" writes.
const (
	serverProgram = "bin/svmtree-server"
	clientProgram = "bin/svmtree"
)

// Server is a throwaway server on free loopback ports. Like the deployed one,
// it demands a token.
type Server struct {
	GRPCAddr string `json:"grpc_addr"`
	HTTPAddr string `json:"http_addr"`
	RESTAddr string `json:"rest_addr"`
	Token    string `json:"-"`
	Dir      string `json:"-"` // holds the store; removed by Stop

	process *exec.Cmd
}

// Start returns a server that is ready.
func Start(ctx context.Context) (*Server, error) {
	dir, err := os.MkdirTemp("", "svmtree-")
	if err != nil {
		return nil, err
	}
	s := &Server{Token: rand.Text(), Dir: dir}
	s.process = exec.CommandContext(ctx, serverProgram, "--grpc-addr=127.0.0.1:0", "--http-addr=127.0.0.1:0", "--rest-addr=127.0.0.1:0",
		"--log-format=json", "--store="+filepath.Join(dir, "store.db"))
	s.process.Env = append(os.Environ(), "SVMTREE_TOKEN="+s.Token)
	logs, err := s.process.StderrPipe()
	if err == nil {
		err = s.process.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	var last string
	for lines := bufio.NewScanner(logs); lines.Scan(); {
		if last = lines.Text(); json.Unmarshal(lines.Bytes(), s) == nil && s.GRPCAddr != "" {
			go func() { _, _ = io.Copy(io.Discard, logs) }()
			return s, nil
		}
	}
	s.Stop()
	return nil, fmt.Errorf("the server did not start: %s", last)
}

// Stop ends the server and removes its store.
func (s *Server) Stop() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
	_ = os.RemoveAll(s.Dir)
}

// Client returns a command that runs the client against the server.
func (s *Server) Client(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, clientProgram, args...)
	command.Env = append(os.Environ(), "SVMTREE_SERVER="+s.GRPCAddr, "SVMTREE_TOKEN="+s.Token)
	return command
}

// Output runs a command and returns what it printed. An error holds its messages.
func Output(command *exec.Cmd) ([]byte, error) {
	var messages bytes.Buffer
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command, err, messages.Bytes())
	}
	return output, nil
}

// JSON runs a command and decodes what it printed.
func JSON[T any](command *exec.Cmd) (result T, err error) {
	output, err := Output(command)
	if err == nil {
		err = json.Unmarshal(output, &result)
	}
	return result, err
}
