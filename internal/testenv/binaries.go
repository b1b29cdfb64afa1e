package testenv

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Root returns the top directory of the checkout.
func Root() string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(thisFile, "..", "..", "..")
}

// Binaries returns the paths of svmtree-server and svmtree, built from the
// checkout. They share a directory, which can be put on PATH.
func Binaries(tb testing.TB) (server, client string) {
	tb.Helper()
	return binary(tb, buildServer), binary(tb, buildClient)
}

var (
	buildServer = sync.OnceValues(func() (string, error) { return build("./cmd/server", "svmtree-server") })
	buildClient = sync.OnceValues(func() (string, error) { return build("./cmd/client", "svmtree") })
)

func binary(tb testing.TB, buildOnce func() (string, error)) string {
	tb.Helper()
	path, err := buildOnce()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// build links into one directory for all test processes. They take turns, and
// "go build" leaves a current binary alone, so only the first pays for a link.
func build(pkg, name string) (string, error) {
	dir := filepath.Join(Root(), ".cache", "testbin")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(Root(), ".cache", "testbin.lock")).Lock()
	if err != nil {
		return "", err
	}
	defer unlock()

	path := filepath.Join(dir, name)
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, pkg)
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return path, dependOnSources()
}

// dependOnSources lists the product's directories. "go test" notes what a test
// reads, so a cached pass does not outlive a change to the binaries' code.
func dependOnSources() error {
	for _, dir := range []string{"cmd", "internal", "proto"} {
		err := filepath.WalkDir(filepath.Join(Root(), dir), func(_ string, _ fs.DirEntry, err error) error { return err })
		if err != nil {
			return err
		}
	}
	return nil
}
