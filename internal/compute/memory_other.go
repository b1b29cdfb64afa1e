//go:build !linux

package compute

func newMapping(floats int) (mapping, error) { return mapping{make([]float32, floats), func() {}}, nil }
