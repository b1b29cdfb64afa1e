//go:build !linux

package compute

func (m mapping) resize(floats int) (mapping, error) {
	if len(m) == floats {
		return m, nil
	}
	return make(mapping, floats), nil
}

func (m mapping) unmap() {}
