package structure

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/table"
)

// examples is what Design takes.
type examples struct {
	x       kernel.Matrix
	class   []int32
	classes []string
}

func reference(tb testing.TB, set data.Set) examples {
	tb.Helper()
	rows := set.Train()
	schema, err := features.Fit(tb.Context(), rows, nil, table.Limits{})
	check(tb, err)
	var e examples
	e.x, err = schema.Transform(rows)
	check(tb, err)
	e.classes, e.class, err = table.Classes(rows.Labels, table.Limits{})
	check(tb, err)
	return e
}

// onALine gives classes a, b, … one feature, with the listed values.
func onALine(values ...[]float32) (e examples) {
	for class, own := range values {
		e.classes = append(e.classes, string(rune('a'+class)))
		e.class = append(e.class, slices.Repeat([]int32{int32(class)}, len(own))...)
		e.x.Data = append(e.x.Data, own...)
	}
	e.x.Rows, e.x.Width = len(e.class), 1
	return e
}

// blobs scatters each class's rows around a centre of its own.
func blobs(classes, rowsEach, width int, spread float32) examples {
	random := rand.New(rand.NewPCG(1, uint64(classes)))
	e := examples{x: kernel.NewMatrix(classes*rowsEach, width)}
	for class := range classes {
		e.classes = append(e.classes, fmt.Sprintf("c%04d", class))
		e.class = append(e.class, slices.Repeat([]int32{int32(class)}, rowsEach)...)
		for f := range width {
			centre := random.Float32()
			for i := range rowsEach {
				e.x.Row(class*rowsEach + i)[f] = centre + spread*float32(random.NormFloat64())
			}
		}
	}
	return e
}

func (e examples) reordered(order []int32) examples {
	moved := examples{x: e.x.Select(order), classes: e.classes}
	for _, row := range order {
		moved.class = append(moved.class, e.class[row])
	}
	return moved
}

// design also checks that the shape has each class at one leaf.
func (e examples) design(tb testing.TB, name string) model.Shape {
	tb.Helper()
	shape, err := Design(tb.Context(), nil, name, e.x, e.class, e.classes)
	check(tb, err)
	if leaves := slices.Sorted(slices.Values(shape.Classes(0))); !slices.Equal(leaves, kernel.Sequence(len(e.classes))) || len(shape) != len(leaves)-1 {
		tb.Fatalf("%s gave %d nodes with the leaves %v", name, len(shape), leaves)
	}
	return shape
}

// draw writes out the tree that name designs.
func (e examples) draw(tb testing.TB, name string) string {
	tb.Helper()
	return writeOut(e.design(tb, name), 0, func(class int32) string { return e.classes[class] })
}

func writeOut(shape model.Shape, c model.Child, label func(int32) string) string {
	if c.IsLeaf() {
		return label(c.Class())
	}
	return "(" + writeOut(shape, shape[c].Left, label) + "," + writeOut(shape, shape[c].Right, label) + ")"
}

func depth(shape model.Shape, c model.Child) int {
	if c.IsLeaf() {
		return 0
	}
	return 1 + max(depth(shape, shape[c].Left), depth(shape, shape[c].Right))
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
