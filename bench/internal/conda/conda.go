// Package conda installs the peers from conda-forge, and runs their scripts.
package conda

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/svmtree/svmtree/bench/internal/product"
)

// Env is the directory of an environment.
type Env string

// Install makes the environment, unless it is there.
func (e Env) Install(ctx context.Context, packages ...string) error {
	if _, err := os.Stat(string(e) + "/bin/python"); err == nil {
		return nil
	}
	log.Print("installing the peers from conda-forge into ", e)
	prefix, err := filepath.Abs(string(e))
	if err == nil {
		args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"}
		_, err = product.Output(exec.CommandContext(ctx, "micromamba", append(args, packages...)...))
	}
	return err
}

// Python runs a script of bench/peers. OpenBLAS is left to choose its best kernels.
func (e Env) Python(ctx context.Context, script string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, string(e)+"/bin/python", append([]string{"bench/peers/" + script}, args...)...)
	command.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "OPENBLAS_") })
	command.Env = append(command.Env, "PYTHONWARNINGS=ignore")
	return command
}
