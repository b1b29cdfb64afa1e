package model

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Write writes the model's file.
func (m *Model) Write(w io.Writer) error {
	file, err := m.Marshal()
	if err == nil {
		_, err = w.Write(file)
	}
	return err
}

// Read reads a model file. It stops at the first bytes of anything else.
func Read(r io.Reader) (*Model, error) {
	var file bytes.Buffer
	if _, err := file.ReadFrom(io.LimitReader(r, headerSize)); err != nil {
		return nil, err
	}
	if IsFile(file.Bytes()) {
		if sized, ok := r.(fs.File); ok {
			if info, err := sized.Stat(); err == nil {
				file.Grow(int(info.Size()) + bytes.MinRead)
			}
		}
		if _, err := file.ReadFrom(r); err != nil {
			return nil, err
		}
	}
	return Unmarshal(file.Bytes())
}

// ReadFile is Read from a path, which its errors name.
func ReadFile(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}
