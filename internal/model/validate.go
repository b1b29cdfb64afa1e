package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/kernel"
)

// Largest bounds a model's numbers. Each fits a float32, and no sum of their
// products with kernel values can overflow a float64.
const Largest = 1e30

// maxDegree bounds the work of one kernel value.
const maxDegree = 100

// inRange is false for NaN.
func inRange[T float32 | float64](value T) bool { return value >= -Largest && value <= Largest }

// Validate checks everything that classifying and describing a model rely on.
func (m *Model) Validate() error {
	for _, check := range []func() error{
		m.validateClasses, m.validateKernel, m.validateScheme, m.validatePairs, m.validateMachines, m.validateCalibration,
		m.validateFloat64, m.validateTraining,
	} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (m *Model) validateClasses() error {
	if len(m.Classes) < 2 {
		return fmt.Errorf("it has %d classes, and needs at least two", len(m.Classes))
	}
	for i, label := range m.Classes {
		if label == "" || !utf8.ValidString(label) {
			return fmt.Errorf("the label of class %d is empty or not UTF-8", i)
		}
		if i > 0 && m.Classes[i-1] >= label {
			return fmt.Errorf("class %.60q is repeated or out of order", label)
		}
	}
	return nil
}

func (m *Model) validateKernel() error {
	k := m.Kernel
	switch {
	case m.Schema == nil:
		return errors.New("it has no feature schema")
	case k.Kind < 0 || int(k.Kind) >= len(kernels):
		return errors.New("its kernel is unknown")
	case !inRange(k.Gamma) || k.Gamma < 0:
		return fmt.Errorf("gamma %g is out of range", k.Gamma)
	case k.Grid != nil && !m.gridFits():
		return errors.New("its kernel has a grid that does not fit it")
	case k.Origin != nil && !m.originFits():
		return errors.New("its kernel has an origin that does not fit it")
	case !inRange(k.Coef0):
		return fmt.Errorf("coef0 %g is out of range", k.Coef0)
	case k.Kind == kernel.Poly && (k.Degree < 1 || k.Degree > maxDegree):
		return fmt.Errorf("degree %d is not from 1 to %d", k.Degree, maxDegree)
	case len(m.Centres.Data) != m.Centres.Rows*m.Schema.Width():
		return fmt.Errorf("its support vectors have %d features, but its schema has %d", m.Centres.Width, m.Schema.Width())
	}
	for i, value := range m.Centres.Data {
		if !inRange(value) {
			return fmt.Errorf("support vector %d holds a value that is out of range", i/m.Centres.Width)
		}
	}
	return k.Check(m.Centres)
}

func (m *Model) validateScheme() error {
	k := len(m.Classes)
	nodes, machines, pairs := 0, 0, 0
	switch m.Scheme {
	case Tree:
		nodes, machines, pairs = k-1, k-1, len(m.Pairs)
	case OneVsOne, OneVsOneDAG:
		pairs = k * (k - 1) / 2
	case OneVsRest:
		machines = k
	default:
		return errors.New("its scheme is unknown")
	}
	if len(m.Tree) != nodes || len(m.Machines) != machines || len(m.Pairs) != pairs {
		return fmt.Errorf("it has %d nodes, %d machines and %d pairs, where %d classes need %d, %d and %d",
			len(m.Tree), len(m.Machines), len(m.Pairs), k, nodes, machines, pairs)
	}
	if (len(m.TieOrder) > 0 || m.Scheme == OneVsOne || m.Scheme == OneVsOneDAG) && !isPermutation(m.TieOrder, k) {
		return errors.New("its tie order does not list each class once")
	}
	if m.Scheme == Tree {
		return m.Tree.validate()
	}
	return nil
}

// validate checks that s is one tree in preorder, with each class at one leaf.
func (s Shape) validate() error {
	var leaves []int32
	next := Child(0)
	for open := []Child{0}; len(open) > 0; {
		child := open[len(open)-1]
		open = open[:len(open)-1]
		switch {
		case child.IsLeaf():
			leaves = append(leaves, child.Class())
		case child != next || int(child) >= len(s):
			return fmt.Errorf("its tree leads to node %d, which is absent or out of order", child)
		default:
			open = append(open, s[child].Right, s[child].Left)
			next++
		}
	}
	if !isPermutation(leaves, len(s)+1) {
		return errors.New("its tree does not have each class at one leaf")
	}
	return nil
}

func isPermutation(classes []int32, k int) bool {
	for i, class := range slices.Sorted(slices.Values(classes)) {
		if int(class) != i {
			return false
		}
	}
	return len(classes) == k
}

func (m *Model) validatePairs() error {
	seen := make(map[[2]int32]bool, len(m.Pairs))
	for i, pair := range m.Pairs {
		low, high := min(pair.Left, pair.Right), max(pair.Left, pair.Right)
		if low < 0 || low == high || int(high) >= len(m.Classes) {
			return fmt.Errorf("pair %d is not of two of its classes", i)
		}
		if seen[[2]int32{low, high}] {
			return fmt.Errorf("pair %d repeats an earlier one", i)
		}
		seen[[2]int32{low, high}] = true
	}
	return nil
}

func (m *Model) validateMachines() error {
	lastUser := make([]*Machine, m.Centres.Rows)
	for i, machine := range m.AllMachines() {
		if err := m.validateMachine(machine, lastUser); err != nil {
			return fmt.Errorf("machine %d: %w", i, err)
		}
	}
	return nil
}

func (m *Model) validateMachine(machine *Machine, lastUser []*Machine) error {
	if err := m.validateSparse(machine); err != nil {
		return err
	}
	vectors, weights := len(machine.Centres), 0
	if m.Kernel.Kind == kernel.Linear {
		vectors, weights = 0, m.Schema.Width()
	}
	if machine.SparseWeights != nil {
		weights = 0
	}
	if len(machine.Centres) != vectors || len(machine.Coefficients) != vectors || len(machine.Weights) != weights {
		return fmt.Errorf("it has %d support vectors, %d coefficients and %d weights, instead of %d, %[4]d and %d",
			len(machine.Centres), len(machine.Coefficients), len(machine.Weights), vectors, weights)
	}
	if min(machine.Rows, machine.SupportVectors) < 0 || max(machine.Rows, machine.SupportVectors) > math.MaxInt32 {
		return errors.New("its counts of rows and support vectors are out of range")
	}
	for _, vector := range machine.Centres {
		if vector < 0 || int(vector) >= len(lastUser) || lastUser[vector] == machine {
			return fmt.Errorf("support vector %d is absent or repeated", vector)
		}
		lastUser[vector] = machine
	}
	if !inRange(math.Abs(machine.Bias) + floats.Norm(machine.Coefficients, 1) + floats.Norm(machine.Weights, 1)) {
		return errors.New("its coefficients are out of range")
	}
	return nil
}

func (m *Model) validateCalibration() error {
	c, machines := m.Calibration, len(m.Machines)+len(m.Pairs)
	if c != nil && (len(c.Slopes) != machines || len(c.Offsets) != machines || !inRange(floats.Norm(c.Slopes, 1)+floats.Norm(c.Offsets, 1))) {
		return errors.New("its calibration is not one slope and offset in range for each machine")
	}
	return nil
}

func (m *Model) validateTraining() error {
	classRows := m.Training.GetClassRows()
	if len(classRows) != 0 && len(classRows) != len(m.Classes) {
		return fmt.Errorf("it counts the training rows of %d classes, but has %d", len(classRows), len(m.Classes))
	}
	if m.Training.GetRows() < 0 || m.FoldedVectors < 0 || slices.ContainsFunc(classRows, func(rows int64) bool { return rows < 0 }) {
		return errors.New("a count of its training rows is negative")
	}
	return nil
}
