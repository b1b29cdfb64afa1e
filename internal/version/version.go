// Package version says which build of svmtree is running.
package version

import "runtime/debug"

// stamped is set by the Makefile and the Dockerfile, with the linker's -X flag.
var stamped string

// String returns the version stamped at link time or, as after "go install",
// the module version that the Go toolchain recorded.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
