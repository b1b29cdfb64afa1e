package compute

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// newMapping takes memory outside Go's heap, so that it goes back to the system
// when freed and does not raise the collector's target. It asks for huge pages,
// without which touching the memory costs more than filling it.
func newMapping(floats int) (mapping, error) {
	bytes, err := unix.Mmap(-1, 0, 4*floats, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return mapping{}, err
	}
	_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // only advice
	return mapping{unsafe.Slice((*float32)(unsafe.Pointer(&bytes[0])), floats), func() { _ = unix.Munmap(bytes) }}, nil
}
