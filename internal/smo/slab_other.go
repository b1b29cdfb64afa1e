//go:build !linux

package smo

// slab holds a layout or cached rows.
type slab struct{ values []float32 }

func newSlab(floats int) (slab, error) { return slab{make([]float32, floats)}, nil }

func (slab) free() {}
