package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/svmtree/svmtree/bench/internal/conda"
	"github.com/svmtree/svmtree/bench/internal/product"
)

const (
	cacheDir  = ".cache/bench"
	peersDir  = cacheDir + "/peers"
	debianDir = cacheDir + "/debian"
)

var condaPackages = []string{"python", "scikit-learn", "scikit-learn-intelex", "onnxruntime", "skl2onnx", "libsvm", "grpcio", "pyreadr"}

// debianPackages hold data. They are unpacked, not installed, so root is not needed.
var debianPackages = []string{"dataset-fashion-mnist", "r-cran-mlbench"}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist)
}

func unpackDebianData(ctx context.Context) error {
	if !missing(debianDir) {
		return nil
	}
	const script = `apt-get download "$@" && for file in *.deb; do dpkg-deb -x "$file" unpacked && rm "$file"; done && mv unpacked debian`
	command := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh"}, debianPackages...)...)
	command.Dir = cacheDir
	if _, err := product.Output(command); err != nil {
		return fmt.Errorf("unpack Debian's %s into %s by hand: %w", strings.Join(debianPackages, " and "), debianDir, err)
	}
	return nil
}

func python(ctx context.Context, script string, args ...string) *exec.Cmd {
	return conda.Env(peersDir).Python(ctx, script, args...)
}

// self runs this program in one of its other modes.
func self(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "/proc/self/exe", args...)
}
