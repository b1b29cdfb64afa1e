package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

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

// install makes an environment of packages from conda-forge, unless it is there.
func install(ctx context.Context, dir string, packages ...string) error {
	if !missing(dir + "/bin/python") {
		return nil
	}
	log.Print("installing the peers from conda-forge into ", dir)
	prefix, err := filepath.Abs(dir)
	if err == nil {
		args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"}
		_, err = product.Output(exec.CommandContext(ctx, "micromamba", append(args, packages...)...))
	}
	return err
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

// python runs a script of peers/. OpenBLAS is left to choose its best kernels.
func python(ctx context.Context, script string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, peersDir+"/bin/python", append([]string{"bench/peers/" + script}, args...)...)
	command.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "OPENBLAS_") })
	command.Env = append(command.Env, "PYTHONWARNINGS=ignore")
	return command
}

// self runs this program in one of its other modes.
func self(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "/proc/self/exe", args...)
}
