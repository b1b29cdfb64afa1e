//go:build !linux

package compute

func mapFloats(count int) (values []float32, unmap func(), err error) {
	return make([]float32, count), func() {}, nil
}
