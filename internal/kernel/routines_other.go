//go:build !(amd64 || arm64) || purego

package kernel

func vectorised() []routines { return nil }
