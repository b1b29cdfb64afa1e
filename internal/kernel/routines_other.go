//go:build !amd64 || purego

package kernel

func vectorised() []routines { return nil }
