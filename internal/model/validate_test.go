package model_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/routing"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

type content = modelv1.Content

// edited returns a fixture with a change to its content, and a right checksum.
func edited(fixture string, edit func(*content)) []byte {
	var file modelv1.File
	must(0, proto.Unmarshal(testdata(fixture), &file))
	edit(file.Content)
	return must(model.Seal(file.Content))
}

func TestLoadingValidatesEverything(t *testing.T) {
	const tree, pairs = "tree.svmtree", "one-vs-one.svmtree"
	firstValue := func(value float64) func(*content) {
		return func(c *content) { binary.LittleEndian.PutUint32(c.Vectors, math.Float32bits(float32(value))) }
	}
	for _, c := range []struct {
		fixture, want string
		edit          func(*content)
	}{
		{tree, "no feature schema", func(c *content) { c.Reset() }},
		{tree, "not a number", func(c *content) { c.Schema.Features[0].Center = math.NaN() }},
		{tree, "ranges that do not fit", func(c *content) { c.Schema.Features[0].CalendarRanges = []int32{0, 1} }},
		{tree, "at least two", func(c *content) { c.Classes = c.Classes[:1] }},
		{tree, "label of class 0 is empty", func(c *content) { c.Classes[0] = "" }},
		{tree, "repeated or out of order", func(c *content) { c.Classes[1] = c.Classes[0] }},
		{tree, "kernel is unknown", func(c *content) { c.Kernel = nil }},
		{tree, "gamma -1", func(c *content) { c.Kernel.Gamma = -1 }},
		{tree, "a grid that does not fit", func(c *content) { c.Kernel.Grid = &modelv1.Grid{Step: 1} }},
		{tree, "a grid that does not fit", func(c *content) {
			c.Kernel.Kind, c.Kernel.Grid = modelv1.Kernel_KERNEL_LAPLACE, &modelv1.Grid{Step: 1, ExtendedColumns: []int32{99}, Offsets: []int32{255}}
		}},
		{tree, "an origin that does not fit", func(c *content) { c.Kernel.Origin = []float32{0} }},
		{tree, "gamma NaN", func(c *content) { c.Kernel.Gamma = math.NaN() }},
		{pairs, "coef0 +Inf", func(c *content) { c.Kernel.Coef0 = math.Inf(1) }},
		{pairs, "degree 1000000", func(c *content) { c.Kernel.Degree = 1e6 }},
		{pairs, "overflows", func(c *content) { c.Kernel.Degree = 100 }},
		{tree, "not whole rows", func(c *content) { c.Vectors = c.Vectors[4:] }},
		{tree, "support vector 0 holds a value", firstValue(math.NaN())},
		{tree, "overflows", firstValue(1e20)},
		{tree, "scheme is unknown", func(c *content) { c.Scheme = 9 }},
		{tree, "3 nodes, 2 machines", func(c *content) { c.Machines = c.Machines[1:] }},
		{tree, "leads to node 0", func(c *content) { c.Tree[2].Right = 0 }},
		{tree, "leads to node 3", func(c *content) { c.Tree[2].Right = 3 }},
		{tree, "each class at one leaf", func(c *content) { c.Tree[2].Right = c.Tree[2].Left }},
		{tree, "each class at one leaf", func(c *content) { c.Tree[2].Right = math.MinInt32 }},
		{tree, "each class at one leaf", func(c *content) { c.Tree[0] = &modelv1.Split{Left: -1, Right: -2} }},
		{tree, "pair 0 is not of two", func(c *content) { c.Pairs[0].Left = 4 }},
		{tree, "pair 0 is not of two", func(c *content) { c.Pairs[0].Left = c.Pairs[0].Right }},
		{pairs, "pair 1 repeats", func(c *content) { c.Pairs[1].Left, c.Pairs[1].Right = c.Pairs[0].Right, c.Pairs[0].Left }},
		{pairs, "5 pairs, where 4 classes need 0, 0 and 6", func(c *content) { c.Pairs = c.Pairs[1:] }},
		{pairs, "tie order", func(c *content) { c.TieOrder = nil }},
		{pairs, "tie order", func(c *content) { c.TieOrder[0] = 1 }},
		{tree, "machine 1: it has", func(c *content) { c.Machines[1].Coefficients = nil }},
		{tree, "1 weights", func(c *content) { c.Machines[0].Weights = []float64{1} }},
		{tree, "0 weights", func(c *content) { c.Kernel.Kind = modelv1.Kernel_KERNEL_LINEAR }},
		{tree, "vector -1 is absent", func(c *content) { c.Machines[0].Vectors[0] = -1 }},
		{tree, "machine 3: support vector 999 is absent", func(c *content) { c.Pairs[0].Machine.Vectors[0] = 999 }},
		{tree, "or repeated", func(c *content) { c.Machines[0].Vectors[1] = c.Machines[0].Vectors[0] }},
		{tree, "coefficients are out of range", func(c *content) { c.Machines[0].Coefficients[0] = 1e300 }},
		{tree, "counts of rows", func(c *content) { c.Machines[0].Rows = -1 }},
		{tree, "training rows of 3 classes", func(c *content) { c.Training.ClassRows = c.Training.ClassRows[1:] }},
		{tree, "is negative", func(c *content) { c.Training.ClassRows[0] = -1 }},
	} {
		_, err := model.Unmarshal(edited(c.fixture, c.edit))
		wantError(t, err, c.want)
	}
}

func TestEmptyMessagesAreRefusedBeforeTheyAreBuilt(t *testing.T) {
	file := edited("tree.svmtree", func(c *content) {
		c.Training.Tuning = &modelv1.Tuning{Trials: slices.Repeat([]*modelv1.Trial{{}}, 200_000)}
	})
	var err error
	if size := allocatedBy(func() { _, err = model.Unmarshal(file) }); size > len(file) {
		t.Errorf("a file of %d bytes took %d", len(file), size)
	}
	wantError(t, err, "most of them are empty")
}

// longChain returns a chain whose every machine lists every vector.
func longChain(classes, vectors, width int) *model.Model {
	columns := slices.Repeat([]*modelv1.Feature{{Factor: 1, Max: 1}}, width)
	m := &model.Model{Schema: must(features.IndexedSchema(1, columns, false)), Centres: kernel.NewMatrix(vectors, width)}
	machine := model.Machine{Centres: kernel.Sequence(vectors), Coefficients: make([]float64, vectors), SupportVectors: vectors}
	for class := range int32(classes) {
		m.Classes = append(m.Classes, fmt.Sprintf("%04d%s", class, strings.Repeat("x", 96)))
		if class > 0 {
			m.Tree = append(m.Tree, model.Split{Left: model.Leaf(class - 1), Right: model.Child(class)})
			m.Machines = append(m.Machines, machine)
		}
	}
	m.Tree[classes-2].Right = model.Leaf(int32(classes - 1))
	return m
}

func TestSharedVectorsAreNotCopiedWithoutBound(t *testing.T) {
	// A copy for each machine would take 1 GiB.
	file := must(longChain(1025, 64, 4096).Marshal())
	var m *model.Model
	size := allocatedBy(func() {
		m = must(model.Unmarshal(file))
		routing.New(m)
	})
	if estimate := int(m.MemoryBytes()); size > 128<<20 || estimate < size*3/4 || estimate > size*4/3 {
		t.Errorf("a file of %d bytes took %d, and MemoryBytes says %d", len(file), size, estimate)
	}
}
