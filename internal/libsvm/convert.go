package libsvm

import (
	"cmp"
	"io"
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

// importLIBSVM returns a LIBSVM classifier as a one-vs-one model.
func importLIBSVM(source io.Reader, rangeFile []byte, limits table.Limits) (*model.Model, error) {
	f, err := readLIBSVM(source, limits)
	if err != nil {
		return nil, err
	}
	m := &model.Model{Kernel: f.kernel, Scheme: model.OneVsOne, Training: &modelv1.Training{Options: f.options()}}
	if len(rangeFile) > 0 {
		m.Schema, err = f.scaledSchema(rangeFile, limits)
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
	m.Centres = f.denseVectors(m.Schema.Width())
	m.Classes, m.TieOrder = f.sortedClasses()
	m.Pairs = f.pairs(m.TieOrder)
	if f.kernel.Kind == kernel.Linear {
		for i := range m.Pairs {
			pair := &m.Pairs[i].Machine
			pair.Expand(m.Kernel, m.Centres, pair.Centres, pair.Coefficients)
		}
		m.Centres, m.FoldedVectors = kernel.NewMatrix(0, m.Centres.Width), f.total
	}
	if err := m.Validate(); err != nil {
		return nil, problem.Invalid.Errorf("the LIBSVM model cannot be served: %w", err)
	}
	return m, nil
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

// scaledSchema scales rows as svm-scale does, dropping features without a range.
func (f *libsvmFile) scaledSchema(rangeFile []byte, limits table.Limits) (*features.Schema, error) {
	ranges, err := readRanges(rangeFile, limits)
	if err != nil {
		return nil, err
	}
	for i, index := range f.vectors.Indices {
		if f.vectors.Values[i] != 0 && ranges[int(index)].GetFactor() == 0 {
			return nil, problem.Invalid.Errorf(
				"the model uses feature %d, for which the range file has no range: it is truncated, or belongs to another model", index)
		}
	}
	for index := range ranges {
		f.first, f.last = min(f.first, index), max(f.last, index)
	}
	columns, dropped := make([]*modelv1.Feature, f.last-f.first+1), &modelv1.Feature{}
	for j := range columns {
		columns[j] = cmp.Or(ranges[f.first+j], dropped)
	}
	return features.IndexedSchema(uint32(f.first), columns, false)
}

func (f *libsvmFile) denseVectors(width int) kernel.Matrix {
	vectors := kernel.NewMatrix(f.total, width)
	for i := range f.total {
		row := vectors.Row(i)
		indices, values := f.vectors.Row(i)
		for k, index := range indices {
			row[int(index)-f.first] = float32(values[k])
		}
	}
	return vectors
}

// sortedClasses returns the labels in order, and where each of the file's went.
func (f *libsvmFile) sortedClasses() (classes []string, classOf []int32) {
	for _, label := range f.labels {
		classes = append(classes, strconv.Itoa(label))
	}
	slices.Sort(classes)
	for _, label := range f.labels {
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
