// Package testenv gives tests the real parts they run against: outside
// programs, the project's own binaries, and server processes on free ports.
package testenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// patience bounds every wait. It is generous because it only ever elapses in a
// failing test, and a busy machine must not fail a sound one.
const patience = 2 * time.Minute

// Program returns the path of an outside program. If it is not installed the
// test is skipped, except in CI, where a skip would hide a hole.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name)
	}
	return path
}

// Missing ends a test that lacks something it needs, as Program does.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%s is not installed; .ci/run must install it", what)
	}
	tb.Skipf("%s is not installed", what)
}

// Eventually polls until check succeeds. It is for states that another process
// reaches without sending a signal.
func Eventually(tb testing.TB, check func() error) {
	tb.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			tb.Fatalf("still failing after %v: %v", patience, err)
		}
		time.Sleep(pause)
	}
}

// Environ is the test's environment without the developer's own svmtree and
// tracing settings, which would change what a child process does.
func Environ() []string {
	var kept []string
	for _, setting := range os.Environ() {
		if !strings.HasPrefix(setting, "SVMTREE_") && !strings.HasPrefix(setting, "OTEL_") {
			kept = append(kept, setting)
		}
	}
	return kept
}
