package libsvm

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// model returns the classifier as a one-vs-one model.
func (f *libsvmFile) model(rangeFile []byte, limits table.Limits) (m *model.Model, err error) {
	m = &model.Model{Kernel: f.kernel, Scheme: model.OneVsOne, Training: &modelv1.Training{Options: f.options()}}
	if len(rangeFile) > 0 {
		m.Schema, err = scaledSchema(rangeFile, f.used(), f.first, f.last, limits)
		m.Training.Options.Scale = modelv1.Scale_SCALE_MINMAX
	} else {
		m.Schema, err = f.plainSchema()
	}
	if err != nil {
		return nil, err
	}
	rows := f.total
	if f.kernel.Kind == kernel.Linear {
		rows += 2 * len(f.rho) // each pair's weights, in float64
	}
	if err := checkDenseSize(rows, len(m.Schema.Proto().GetFeatures()), limits); err != nil {
		return nil, err
	}
	m.Classes, m.TieOrder = sortedClasses(f.labels)
	m.Pairs = f.pairs(m.TieOrder)
	vectors := f.denseVectors(m.Schema)
	setVectors(m, vectors)
	if err := m.Validate(); err != nil {
		return nil, problem.Invalid.Errorf("the LIBSVM model cannot be served: %w", err)
	}
	if !float32WillDo(m, vectors) {
		m.Float64 = &model.Float64{Centres: vectors[:len(m.Centres.Data)]}
	}
	return m, nil
}

// setVectors gives a model its support vectors as centres, or folds them into
// each machine's weights.
func setVectors(m *model.Model, vectors []float64) {
	width := m.Schema.Width()
	if m.Kernel.Kind != kernel.Linear {
		m.Centres = kernel.NewMatrix(len(vectors)/width, width)
		for i, value := range vectors {
			m.Centres.Data[i] = float32(value)
		}
		return
	}
	m.Centres, m.FoldedVectors = kernel.NewMatrix(0, width), len(vectors)/width
	for i := range m.Pairs {
		pair := &m.Pairs[i]
		pair.Weights = make([]float64, width)
		for k, vector := range pair.Centres {
			floats.AddScaled(pair.Weights, pair.Coefficients[k], vectors[int(vector)*width:][:width])
		}
		pair.Centres, pair.Coefficients = nil, nil
	}
}

// options returns what the file tells of its training, which leaves out C.
func (f *libsvmFile) options() *modelv1.TrainOptions {
	o := &modelv1.TrainOptions{
		Kernel: model.KernelName(f.kernel.Kind), Coef0: f.kernel.Coef0, Scale: modelv1.Scale_SCALE_NONE, Structure: "one-vs-one",
	}
	if f.kernel.Kind != kernel.Linear {
		o.Gamma = new(f.kernel.Gamma)
	}
	if f.kernel.Kind == kernel.Poly {
		o.Degree = new(int32(f.kernel.Degree))
	}
	return o
}

// plainSchema passes rows through unscaled. The training range is not in the
// file, so every feature is given the widest that any support vector shows:
// enough to flag raw rows that reach a model of scaled ones.
func (f *libsvmFile) plainSchema() (*features.Schema, error) {
	reach := floats.Norm(f.vectors.Values, math.Inf(1))
	columns := slices.Repeat([]*modelv1.Feature{{Factor: 1, Min: -reach, Max: reach}}, f.last-f.first+1)
	// An index that no support vector has still adds to an RBF distance.
	return features.IndexedSchema(uint32(f.first), columns, f.kernel.Kind == kernel.RBF)
}

// used lists the indices at which a support vector is not zero.
func (f *libsvmFile) used() (indices []uint32) {
	for i, index := range f.vectors.Indices {
		if f.vectors.Values[i] != 0 {
			indices = append(indices, index)
		}
	}
	return indices
}

func (f *libsvmFile) denseVectors(schema *features.Schema) []float64 {
	if f.total == 0 {
		return nil
	}
	return f.vectors.Dense(schema.Proto().GetFirstIndex(), schema.Width()).Values
}

// sortedClasses returns the labels in order, and where each of the file's went.
func sortedClasses(labels []int) (classes []string, classOf []int32) {
	for _, label := range labels {
		classes = append(classes, strconv.Itoa(label))
	}
	slices.Sort(classes)
	for _, label := range labels {
		class, _ := slices.BinarySearch(classes, strconv.Itoa(label))
		classOf = append(classOf, int32(class))
	}
	return classes, classOf
}

func (f *libsvmFile) pairs(classOf []int32) []model.Pair {
	starts := []int{0}
	for i, count := range f.counts {
		starts = append(starts, starts[i]+count)
	}
	gather := func(m *model.Machine, class, column int) {
		for vector := starts[class]; vector < starts[class+1]; vector++ {
			if c := f.coefficients[vector*(f.classes-1)+column]; c != 0 {
				m.Centres, m.Coefficients = append(m.Centres, int32(vector)), append(m.Coefficients, c)
				m.SupportVectors++
			}
		}
	}
	pairs := make([]model.Pair, 0, len(f.rho))
	for i := range f.classes {
		for j := i + 1; j < f.classes; j++ {
			pair := model.Pair{Left: classOf[i], Right: classOf[j], Machine: model.Machine{Bias: -f.rho[len(pairs)], Converged: true}}
			gather(&pair.Machine, i, j-1)
			gather(&pair.Machine, j, i)
			pairs = append(pairs, pair)
		}
	}
	return pairs
}
