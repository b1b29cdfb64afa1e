package compute

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapFloats takes memory outside Go's heap, so that it goes back to the system
// when freed and does not raise the collector's target. It asks for huge pages,
// without which touching the memory costs more than filling it.
func mapFloats(count int) (values []float32, unmap func(), err error) {
	const hugePage = 2 << 20 // the system aligns only a mapping of whole ones
	size := 4 * count
	if size > hugePage {
		size += -size & (hugePage - 1)
	}
	mapping, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, nil, err
	}
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // only advice
	return unsafe.Slice((*float32)(unsafe.Pointer(&mapping[0])), count), func() { _ = unix.Munmap(mapping) }, nil
}
