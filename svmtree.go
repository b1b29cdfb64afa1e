// Package svmtree trains and runs SVM decision trees inside a Go program. It is
// the engine of the svmtree server and client, reads and writes the same model
// files, and gives the same answers bit for bit.
//
// Nothing here starts a goroutine unless an option grants it cores.
package svmtree

import (
	"io"
	"slices"
	"sync"

	"github.com/google/renameio/v2/maybe"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Model is a trained classifier, from Train, Load or LoadFile. It never changes,
// and any number of goroutines may use it.
type Model struct {
	model      *model.Model
	classifier *routing.Classifier
	columns    []string
	rows       sync.Pool // of *routing.RowClassifier
}

var errNoModel = problem.Invalid.Errorf("the model is empty: get one from Train, Load or LoadFile")

func (m *Model) empty() bool { return m == nil || m.model == nil }

func newModel(inner *model.Model, err error) (*Model, error) {
	if err != nil {
		return nil, public(err)
	}
	m := &Model{model: inner, classifier: routing.New(inner)}
	for _, feature := range inner.Schema.Features() {
		m.columns = append(m.columns, feature.GetName())
	}
	return m, nil
}

// Load reads a model file and checks all of it.
func Load(r io.Reader) (*Model, error) {
	if r == nil {
		return nil, public(problem.Invalid.Errorf("the reader is nil"))
	}
	return newModel(model.Read(r))
}

// LoadFile is Load from a path.
func LoadFile(path string) (*Model, error) { return newModel(model.ReadFile(path)) }

// Save writes the model's file, which the client and the server also read.
func (m *Model) Save(w io.Writer) error {
	switch {
	case m.empty():
		return public(errNoModel)
	case w == nil:
		return public(problem.Invalid.Errorf("the writer is nil"))
	}
	return public(m.model.Write(w))
}

// SaveFile is Save to a path. Except on Windows it replaces a file in one step,
// so a failure leaves the old one whole.
func (m *Model) SaveFile(path string) error {
	if m.empty() {
		return public(errNoModel)
	}
	file, err := m.model.Marshal()
	if err == nil {
		err = maybe.WriteFile(path, file, 0o666)
	}
	return public(err)
}

// Classes returns the labels that the model can give, sorted.
func (m *Model) Classes() []string {
	if m.empty() {
		return nil
	}
	return slices.Clone(m.model.Classes)
}

// Columns returns the names of the model's input, in the order that ClassifyRow
// takes it. They are empty if the training columns had none.
func (m *Model) Columns() []string {
	if m.empty() {
		return nil
	}
	return slices.Clone(m.columns)
}

// Calibrated reports whether the model gives probabilities.
func (m *Model) Calibrated() bool { return !m.empty() && m.model.Calibration != nil }

// Importance is how much a model's answers depend on one column.
type Importance struct {
	Column string
	Share  float64 // from 0 to 1
}

// Importance returns the columns that matter, largest first.
func (m *Model) Importance() (columns []Importance) {
	for _, column := range m.training().GetImportance() {
		columns = append(columns, Importance{column.GetColumn(), column.GetShare()})
	}
	return columns
}

// Finding is something that training noticed, with what it did about it.
type Finding struct {
	Kind, Column, Message string
	Row                   int // counted from 1; 0 if it is about no row
}

// Findings returns what training noticed about the columns, labels and scores.
func (m *Model) Findings() (findings []Finding) {
	for _, f := range m.training().GetFindings() {
		findings = append(findings, Finding{f.GetKind(), f.GetColumn(), f.GetMessage(), int(f.GetRow())})
	}
	for _, warning := range m.training().GetWarnings() {
		findings = append(findings, Finding{Kind: "warning", Message: warning})
	}
	return findings
}

func (m *Model) training() *modelv1.Training {
	if m.empty() {
		return nil
	}
	return m.model.Training
}
