package rollout

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/libsvm"
	"github.com/svmtree/svmtree/internal/store"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const modelExtension = ".svmtree"

// Import stores an svmtree or LIBSVM model file as a model's next version.
func (m *Manager) Import(ctx context.Context, name, alias string, file, libsvmRange []byte) (*svmtreev1.Model, error) {
	v, err := m.convert(store.NewVersion{Name: name, Alias: alias, File: file}, libsvmRange)
	if err != nil {
		return nil, err
	}
	ref := store.Ref{Name: name}
	if ref.Version, err = m.Store.AddVersion(ctx, v); err != nil {
		return nil, err
	}
	m.Registry.Changed(ctx, name)
	if described, err := m.Get(ctx, ref.String()); err == nil {
		return described, nil
	}
	// The version is stored, so the call has succeeded even without the details.
	return &svmtreev1.Model{Name: name, Version: ref.Version, Aliases: []string{cmp.Or(alias, store.DefaultAlias)}}, nil
}

// convert checks v and puts its file in our format.
func (m *Manager) convert(v store.NewVersion, libsvmRange []byte) (store.NewVersion, error) {
	if err := v.Check(); err != nil {
		return v, err
	}
	imported, err := libsvm.Import(v.File, libsvmRange, m.Limits)
	if err != nil {
		return v, err
	}
	v.File, err = imported.Marshal()
	return v, err
}

// ImportDir imports each file NAME.svmtree in dir that the store has never
// taken before. A file that is no good is reported and harms no other.
func (m *Manager) ImportDir(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("import directory: %w", err)
	}
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if !strings.EqualFold(extension, modelExtension) || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if err := m.importFile(ctx, strings.TrimSuffix(entry.Name(), extension), path); err != nil {
			return fmt.Errorf("import %s: %w", path, err)
		}
	}
	return nil
}

// importFile returns only the store's errors.
func (m *Manager) importFile(ctx context.Context, name, path string) error {
	file, err := os.ReadFile(path)
	if err != nil {
		m.refuseFile(path, err)
		return nil
	}
	// With the name, so that a copy of a file can start another model.
	checksum := name + " " + store.Checksum(file)
	if imported, err := m.Store.WasImported(ctx, checksum); imported || err != nil {
		return err
	}
	v, err := m.convert(store.NewVersion{Name: name, File: file}, nil)
	if err != nil {
		m.refuseFile(path, err)
		return nil
	}
	number, err := m.Store.ImportOnce(ctx, checksum, v)
	if err == nil && number > 0 {
		m.Log.Info("model file imported", zap.String("file", path), zap.Stringer("model", store.Ref{Name: name, Version: number}))
	}
	return err
}

// refuseFile counts a file as failed until the process ends, since only a new
// start reads it again.
func (m *Manager) refuseFile(path string, cause error) {
	m.Log.Error("model file not imported", zap.String("file", path), zap.Error(cause))
	m.refusedFiles.Add(1)
}
