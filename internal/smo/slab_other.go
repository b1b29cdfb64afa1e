//go:build !linux

package smo

// slab is cache memory.
type slab struct{ values []float32 }

func newSlab(floats int) slab { return slab{make([]float32, floats)} }

func (slab) free() {}
