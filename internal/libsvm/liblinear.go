package libsvm

import (
	"slices"
	"strings"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// linearFile is a classifier as LIBLINEAR's train saves it. It has a machine for
// each class, in the order of the labels, or one for two classes.
type linearFile struct {
	labels []int
	width  int // the features are the indices from 1 to this
	// indices lists the features that have a weight. Each machine's weights are a
	// row, whose entries are at positions in that list.
	indices  []int32
	machines []table.Sparse
	biases   []float64
}

// readLIBLINEAR reads on from the first line, which has the solver's type.
func readLIBLINEAR(l *lines, limits table.Limits) (*linearFile, error) {
	f := &linearFile{}
	l.word("solver_type")
	solver := l.word("the solver's type")
	if strings.Contains(solver, "SVR") || strings.Contains(solver, "ONECLASS") {
		l.fail("solver_type %.40q cannot be imported; only classifiers can", solver)
	}
	expect := func(key string) {
		if l.end(); !l.next() {
			l.fail("the file is truncated: it ends before the line %s", key)
		}
		if l.word(key) != key {
			l.fail("expected the line %s", key)
		}
	}
	expect("nr_class")
	classes := l.classCount(limits)
	expect("label")
	f.labels = l.labelList(classes)
	expect("nr_feature")
	if f.width = l.count("nr_feature"); l.err == nil && (f.width == 0 || f.width > table.MaxIndex) {
		l.fail("nr_feature must be from 1 to %d", table.MaxIndex)
	}
	expect("bias")
	constant := l.number("bias") // one more feature, unless it is negative
	expect("w")
	if l.end(); l.err != nil {
		return nil, l.err
	}
	columns, machines := classes, classes
	if classes == 2 {
		if machines = 1; solver != "MCSVM_CS" {
			columns = 1
		}
	}
	f.machines, f.biases = make([]table.Sparse, machines), make([]float64, machines)
	f.readWeights(l, columns, constant)
	return f, l.err
}

func (f *linearFile) readWeights(l *lines, columns int, constant float64) {
	weights := make([]float64, columns)
	readLine := func() {
		if !l.next() {
			l.fail("the file is truncated: it ends before the last of its weights")
		}
		for i := range weights {
			weights[i] = l.number("a weight")
		}
		l.end()
	}
	for index := 1; index <= f.width && l.err == nil; index++ {
		readLine()
		used := index == f.width // so that the model knows its width
		for i := range f.machines {
			if m := &f.machines[i]; weights[i] != 0 {
				m.Indices, m.Values, used = append(m.Indices, uint32(len(f.indices))), append(m.Values, weights[i]), true
			}
		}
		if used {
			f.indices = append(f.indices, int32(index))
		}
	}
	if constant >= 0 {
		readLine()
		for i := range f.biases {
			f.biases[i] = constant * weights[i]
		}
	}
	if l.next() {
		l.fail("there are more weights than nr_feature and bias call for")
	}
}

// mostDense is the most features that a linear model holds densely, unless it has
// a range file. Dense weights cost little there, and are kept in float64.
const mostDense = 1000

// model returns the classifier as one-vs-rest, or as one pair.
func (f *linearFile) model(rangeFile []byte, limits table.Limits) (*model.Model, error) {
	m := &model.Model{Kernel: kernel.Params{Kind: kernel.Linear}, Scheme: model.OneVsRest, Training: &modelv1.Training{
		Options: &modelv1.TrainOptions{Kernel: modelv1.Kernel_KERNEL_LINEAR, Scale: modelv1.Scale_SCALE_NONE, Structure: "one-vs-rest"},
	}}
	var err error
	switch {
	case len(rangeFile) > 0:
		m.Training.Options.Scale = modelv1.Scale_SCALE_MINMAX
		m.Schema, err = scaledSchema(rangeFile, f.used(), 1, f.width, limits)
	case f.width <= mostDense:
		m.Schema, err = features.IndexedSchema(1, slices.Repeat([]*modelv1.Feature{{Factor: 1, Min: -unknownReach, Max: unknownReach}}, f.width), false)
	default:
		m.Schema, err = features.WideSchema(f.indices)
	}
	if err == nil && !m.Schema.Sparse() {
		m.Float64, err = &model.Float64{}, checkDenseSize(2*len(f.machines), m.Schema.Width(), limits)
	}
	if err != nil {
		return nil, err
	}
	m.Centres = kernel.NewMatrix(0, m.Schema.Width())
	if m.Classes, m.TieOrder = sortedClasses(f.labels); len(f.machines) == 1 {
		m.Scheme, m.Training.Options.Structure = model.OneVsOne, "one-vs-one"
		m.Pairs = []model.Pair{{Left: m.TieOrder[0], Right: m.TieOrder[1], Machine: f.machine(0, m.Schema)}}
	} else {
		m.Machines = make([]model.Machine, len(f.machines))
		for i, class := range m.TieOrder {
			m.Machines[class] = f.machine(i, m.Schema)
		}
	}
	if err := m.Validate(); err != nil {
		return nil, problem.Invalid.Errorf("the LIBLINEAR model cannot be served: %w", err)
	}
	return m, nil
}

// unknownReach is the range of features of which the file tells nothing.
const unknownReach = 1e14

// used lists the indices at which a machine has a weight.
func (f *linearFile) used() (indices []uint32) {
	for _, m := range f.machines {
		for _, position := range m.Indices {
			indices = append(indices, uint32(f.indices[position]))
		}
	}
	return indices
}

func (f *linearFile) machine(i int, schema *features.Schema) model.Machine {
	m, stored := model.Machine{Bias: f.biases[i], Converged: true}, f.machines[i]
	if schema.Sparse() {
		m.SparseWeights = new(kernel.Vector)
		for k, position := range stored.Indices {
			m.SparseWeights.Append(int32(position), float32(stored.Values[k]))
		}
		return m
	}
	m.Weights = make([]float64, schema.Width())
	for k, position := range stored.Indices {
		m.Weights[f.indices[position]-int32(schema.Proto().GetFirstIndex())] = stored.Values[k]
	}
	return m
}
