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
func (m *Manager) Import(ctx context.Context, req *svmtreev1.ImportModelRequest) (*svmtreev1.Model, error) {
	n, err := m.read(req)
	if err != nil {
		return nil, err
	}
	verdict, err := m.Publish(ctx, n, func(v store.NewVersion, _ Verdict) (int32, error) { return m.Store.AddVersion(ctx, v) })
	if err := cmp.Or(err, verdict.Refusal()); err != nil {
		return nil, err
	}
	return m.served(ctx, store.Ref{Name: n.Name, Version: verdict.Version}), nil
}

func (m *Manager) read(req *svmtreev1.ImportModelRequest) (n NewModel, err error) {
	if err := (store.NewVersion{Name: req.GetName(), Alias: req.GetAlias()}).Check(); err != nil {
		return n, err
	}
	n = NewModel{Name: req.GetName(), Alias: req.GetAlias(), Replace: req.GetReplace()}
	n.Model, err = libsvm.Import(req.GetData(), req.GetLibsvmRange(), m.Limits)
	if names := req.GetNames(); err == nil && names != nil {
		err = libsvm.Names{Features: names.GetFeatures(), Classes: names.GetClasses(), LabelType: names.GetLabelType()}.Apply(n.Model)
	}
	return n, err
}

// ImportDir imports each file NAME.svmtree in dir that differs from the last one
// taken for NAME. A file that is no good is reported and harms no other.
func (m *Manager) ImportDir(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("import directory: %w", err)
	}
	ctx, met := store.WithOrigin(ctx, store.Origin{Role: "import-dir"}), map[string]bool{}
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if !strings.EqualFold(extension, modelExtension) || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		name, path := strings.TrimSuffix(entry.Name(), extension), filepath.Join(dir, entry.Name())
		if met[name] { // the two would replace each other at every start
			m.refuseFile(path, fmt.Errorf("another file is named for model %q", name))
			continue
		}
		met[name] = true
		if err := m.importFile(ctx, name, path); err != nil {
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
	checksum := store.Checksum(file)
	if imported, err := m.Store.WasImported(ctx, name, checksum); imported || err != nil {
		return err
	}
	n, err := m.read(&svmtreev1.ImportModelRequest{Name: name, Data: file})
	if err != nil {
		m.refuseFile(path, err)
		return nil
	}
	verdict, err := m.Publish(ctx, n, func(v store.NewVersion, _ Verdict) (int32, error) { return m.Store.ImportOnce(ctx, checksum, v) })
	if err != nil || verdict.Version == 0 {
		return err
	}
	if refusal := verdict.Refusal(); refusal != nil {
		m.refuseFile(path, refusal)
	} else {
		m.Log.Info("model file imported", zap.String("file", path), zap.Stringer("model", store.Ref{Name: name, Version: verdict.Version}))
	}
	return nil
}

// refuseFile counts a file as failed until the process ends, since only a new
// start reads it again.
func (m *Manager) refuseFile(path string, cause error) {
	m.Log.Error("model file not imported", zap.String("file", path), zap.Error(cause))
	m.refusedFiles.Add(1)
}
