package registry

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
func (r *Registry) Import(ctx context.Context, name, alias string, file, libsvmRange []byte) (*svmtreev1.Model, error) {
	v, err := r.convert(store.NewVersion{Name: name, Alias: alias, File: file}, libsvmRange)
	if err != nil {
		return nil, err
	}
	ref := store.Ref{Name: name}
	if ref.Version, err = r.store.AddVersion(ctx, v); err != nil {
		return nil, err
	}
	r.Changed(ctx, name)
	if described, err := r.Get(ctx, ref.String()); err == nil {
		return described, nil
	}
	// The version is stored, so the call has succeeded even without the details.
	return &svmtreev1.Model{Name: name, Version: ref.Version, Aliases: []string{cmp.Or(alias, store.DefaultAlias)}}, nil
}

// convert checks v and puts its file in our format.
func (r *Registry) convert(v store.NewVersion, libsvmRange []byte) (store.NewVersion, error) {
	if err := v.Check(); err != nil {
		return v, err
	}
	m, err := libsvm.Import(v.File, libsvmRange, r.config.Limits)
	if err != nil {
		return v, err
	}
	v.File, err = m.Marshal()
	return v, err
}

// ImportDir imports each file NAME.svmtree in dir that the store has never
// taken before. A file that is no good is reported and harms no other.
func (r *Registry) ImportDir(ctx context.Context, dir string) error {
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
		if err := r.importFile(ctx, strings.TrimSuffix(entry.Name(), extension), path); err != nil {
			return fmt.Errorf("import %s: %w", path, err)
		}
	}
	return nil
}

// importFile returns only the store's errors.
func (r *Registry) importFile(ctx context.Context, name, path string) error {
	file, err := os.ReadFile(path)
	if err != nil {
		r.refuseFile(path, err)
		return nil
	}
	// With the name, so that a copy of a file can start another model.
	checksum := name + " " + store.Checksum(file)
	if imported, err := r.store.WasImported(ctx, checksum); imported || err != nil {
		return err
	}
	v, err := r.convert(store.NewVersion{Name: name, File: file}, nil)
	if err != nil {
		r.refuseFile(path, err)
		return nil
	}
	number, err := r.store.ImportOnce(ctx, checksum, v)
	if err == nil && number > 0 {
		r.config.Log.Info("model file imported", zap.String("file", path), zap.Stringer("model", store.Ref{Name: name, Version: number}))
	}
	return err
}

// refuseFile counts a file as failed until the process ends, since only a new
// start reads it again.
func (r *Registry) refuseFile(path string, cause error) {
	r.config.Log.Error("model file not imported", zap.String("file", path), zap.Error(cause))
	r.refusedFiles.Add(1)
}
