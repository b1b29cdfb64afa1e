package smo

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// slab holds a layout or cached rows. It lies outside Go's heap, so that it goes
// back to the system when freed and does not raise the collector's target, and on
// huge pages, without which touching it costs more than filling it.
type slab struct {
	values  []float32
	mapping []byte
}

func newSlab(floats int) (slab, error) {
	mapping, err := unix.Mmap(-1, 0, 4*floats, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return slab{}, err
	}
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // only advice
	return slab{unsafe.Slice((*float32)(unsafe.Pointer(&mapping[0])), floats), mapping}, nil
}

func (s slab) free() { _ = unix.Munmap(s.mapping) } // fails only for an unknown mapping
