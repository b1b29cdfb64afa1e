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
	Vectors kernel.Matrix // each support vector once, scaled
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

// Machine is a two-class SVM, f(x) = Σ Coefficients[i] K(Vectors[i], x) + Bias.
// A positive f means left.
type Machine struct {
	Vectors      []int32 // rows of Model.Vectors
	Coefficients []float64
	// Weights replaces both under the linear kernel: f(x) = Weights·x + Bias.
	Weights []float64
	Bias    float64

	Rows           int // that it was trained on
	SupportVectors int
	Converged      bool
}

// Pair is a machine that separates two classes.
type Pair struct {
	Left, Right int32
	Machine
}

// Fold turns a machine of the linear kernel into one weight vector. vectors
// holds the rows that m.Vectors lists.
func (m *Machine) Fold(vectors kernel.Matrix) {
	m.Weights = make([]float64, vectors.Width)
	for i, vector := range m.Vectors {
		for f, value := range vectors.Row(int(vector)) {
			m.Weights[f] += m.Coefficients[i] * float64(value)
		}
	}
	m.Vectors, m.Coefficients = nil, nil
}

// allMachines yields Machines and then the machines of Pairs, numbered as one list.
func (m *Model) allMachines() iter.Seq2[int, *Machine] {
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
