package compute

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// resize keeps the pages that it can, and unmaps m if it fails. The memory is outside Go's heap, so that
// it goes back to the system when freed and does not raise the collector's target. It asks
// for huge pages, without which touching the memory costs more than filling it.
func (m mapping) resize(floats int) (_ mapping, err error) {
	var bytes []byte
	if m == nil {
		bytes, err = unix.Mmap(-1, 0, 4*floats, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	} else {
		bytes, err = unix.Mremap(m.bytes(), 4*floats, unix.MREMAP_MAYMOVE)
	}
	if err != nil {
		m.unmap()
		return nil, err
	}
	_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // only advice
	return unsafe.Slice((*float32)(unsafe.Pointer(&bytes[0])), floats), nil
}

func (m mapping) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(m))), 4*len(m))
}

func (m mapping) unmap() { _ = unix.Munmap(m.bytes()) }
