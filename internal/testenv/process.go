package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A Process is a running program whose output is kept. It is killed when its
// test ends, and its output is shown if the test failed.
type Process struct {
	tb      testing.TB
	cmd     *exec.Cmd
	output  *transcript
	exited  chan struct{}
	exitErr error
}

// Start runs cmd in the background.
func Start(tb testing.TB, cmd *exec.Cmd) *Process {
	tb.Helper()
	p := &Process{tb: tb, cmd: cmd, output: &transcript{grew: make(chan struct{})}, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p.output, p.output
	cmd.WaitDelay = time.Second // an orphaned child may hold the output open
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	go func() {
		p.exitErr = cmd.Wait()
		close(p.exited)
	}()
	tb.Cleanup(func() {
		p.Kill()
		if tb.Failed() {
			tb.Logf("output of %s:\n%s", cmd.Path, p.Logs())
		}
	})
	return p
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Logs returns all that the process has written so far.
func (p *Process) Logs() string {
	text, _ := p.output.snapshot()
	return text
}

// WaitForLog blocks until the output matches a regular expression, and returns
// the match followed by its groups.
func (p *Process) WaitForLog(pattern string) []string {
	p.tb.Helper()
	wanted, timeout := regexp.MustCompile(pattern), time.After(patience)
	for running := true; ; {
		text, grew := p.output.snapshot()
		if match := wanted.FindStringSubmatch(text); match != nil {
			return match
		}
		if !running {
			p.tb.Fatalf("%s ended (%v) without logging %s", p.cmd.Path, p.exitErr, pattern)
		}
		select {
		case <-grew:
		case <-p.exited:
			running = false
		case <-timeout:
			p.tb.Fatalf("%s did not log %s within %v", p.cmd.Path, pattern, patience)
		}
	}
}

// Signal sends a signal without waiting for its effect.
func (p *Process) Signal(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal) // fails only if the process has ended, which Wait reports
}

// Wait blocks until the process ends, and returns an error unless it succeeded.
func (p *Process) Wait() error {
	p.tb.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.tb.Fatalf("%s did not end within %v", p.cmd.Path, patience)
	}
	return p.exitErr
}

// Stop asks for a graceful shutdown, and fails the test unless it is clean.
func (p *Process) Stop() {
	p.tb.Helper()
	p.Signal(syscall.SIGTERM)
	if err := p.Wait(); err != nil {
		p.tb.Fatalf("stopping %s: %v", p.cmd.Path, err)
	}
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}

// A transcript collects output and wakes those who wait for more.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
	grew chan struct{}
}

func (t *transcript) Write(more []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.grew)
	t.grew = make(chan struct{})
	return t.text.Write(more)
}

func (t *transcript) snapshot() (text string, grew <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String(), t.grew
}
