// Package model owns what training produces, in memory and saved as a file.
package model

import (
	"iter"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Model is everything needed to classify. It never changes once built.
type Model struct {
	Schema  *features.Schema
	Classes []string // sorted
	Kernel  kernel.Params
	Centres kernel.Matrix // each once, scaled
	// FoldedVectors counts, once each, the support vectors that went into
	// Weights and are no longer held.
	FoldedVectors int

	Scheme Scheme
	Tree   Shape
	// Machines has one machine for each node of a tree, or for each class of
	// one-vs-rest.
	Machines []Machine
	// Pairs has every pair of one-vs-one, or a tree's runoff machines.
	Pairs []Pair
	// TieOrder lists the classes of one-vs-one; the earlier wins a tied vote.
	TieOrder []int32
	// TiesByDecision first gives a tied vote to the highest sum of decision values.
	TiesByDecision bool

	Float64     *Float64             // nil if float32 will do
	Calibration *modelv1.Calibration // nil if the model gives no probabilities

	Training *modelv1.Training
}

// Scheme is how two-class machines combine into an answer.
type Scheme int

// The schemes.
const (
	Tree Scheme = iota
	OneVsOne
	OneVsOneDAG
	OneVsRest
)

// Machine is a two-class SVM, f(x) = Σ Coefficients[i] K(Centres[i], x) + Bias.
// A positive f means left.
type Machine struct {
	Centres      []int32 // rows of Model.Centres
	Coefficients []float64
	// Weights replaces both under the linear kernel: f(x) = Weights·x + Bias.
	Weights []float64
	// SparseWeights replaces Weights when the encoded rows are sparse.
	SparseWeights *kernel.Vector
	Bias          float64

	Rows           int // that it was trained on
	SupportVectors int
	Converged      bool
}

// Pair is a machine that separates two classes.
type Pair struct {
	Left, Right int32
	Machine
}

// Expand makes m the sum of the coefficients times the kernel at the listed rows
// of x. Under the linear kernel that is one weight vector.
func (m *Machine) Expand(k kernel.Params, x kernel.Matrix, rows []int32, coefficients []float64) {
	if k.Kind != kernel.Linear {
		m.Centres, m.Coefficients = rows, coefficients
		return
	}
	m.Centres, m.Coefficients, m.Weights = nil, nil, make([]float64, x.Width)
	for i, row := range rows {
		for f, value := range x.Row(int(row)) {
			m.Weights[f] += coefficients[i] * float64(value)
		}
	}
}

// AllMachines yields Machines and then the machines of Pairs, numbered as one list.
func (m *Model) AllMachines() iter.Seq2[int, *Machine] {
	return func(yield func(int, *Machine) bool) {
		for i := range m.Machines {
			if !yield(i, &m.Machines[i]) {
				return
			}
		}
		for i := range m.Pairs {
			if !yield(len(m.Machines)+i, &m.Pairs[i].Machine) {
				return
			}
		}
	}
}
