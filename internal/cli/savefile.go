package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// writeFile replaces path only once write has succeeded, so a failure leaves
// neither half a file nor a damaged older one.
func writeFile(path string, write func(io.Writer) error) error {
	if isStream(path) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	file, err := pendingFile(path)
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // the failure that left it pending is the one to report
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// checkWritable finds a bad output path before the work that would fill it.
func checkWritable(path string) error {
	if isStream(path) {
		return nil
	}
	file, err := pendingFile(path)
	if err != nil {
		return err
	}
	return file.Cleanup()
}

// isStandardOutput is true of "-" and of its other names, such as /dev/stdout.
func isStandardOutput(path string) bool {
	named, _ := os.Stat(path)
	stdout, _ := os.Stdout.Stat()
	return path == standardStream || os.SameFile(named, stdout) && path != os.DevNull
}

// isStream is true of a pipe or a device, which must be written, not replaced.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func pendingFile(path string) (*renameio.PendingFile, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("cannot write %s: it is a directory", path)
	}
	target := path
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		target = linked
	}
	file, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot write %s: %w", path, failure.Err)
	}
	return file, err
}
