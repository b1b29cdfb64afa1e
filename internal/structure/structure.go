// Package structure owns the rules that decide a tree's shape from its classes.
package structure

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
)

// Default is the rule that an empty name stands for.
const Default = "confusion"

// Rules names the rules that design a tree from the data.
var Rules = []string{"hypersphere", "hypercuboid", "distance", "cluster", Default}

// labelled is scaled rows with their classes. Every class has a row.
type labelled struct {
	x       kernel.Matrix
	class   []int32
	classes int
}

// Validate checks all of a rule's name, or of a written-out tree, that can be
// checked without the classes.
func Validate(name string) error {
	if isWrittenOut(name) {
		_, _, err := parse(name)
		return err
	}
	if name != "" && !slices.Contains(Rules, name) {
		return problem.Invalid.Errorf(
			"unknown structure %.60q: use %s, one-vs-one, one-vs-one-dag, one-vs-rest, or a tree such as ((a,b),(c,d))",
			name, strings.Join(Rules, ", "))
	}
	return nil
}

// CheckWrittenOut checks a written-out tree against the classes, and passes any other name.
func CheckWrittenOut(name string, classes []string) (err error) {
	if isWrittenOut(name) {
		_, err = writtenOut(name, classes)
	}
	return err
}

// Design returns the tree that name describes: one of Rules, or a written-out
// tree. Row i of x belongs to classes[class[i]]; classes is sorted, and each
// has at least one row.
func Design(ctx context.Context, budget *compute.Budget, name string, x kernel.Matrix, class []int32, classes []string) (model.Shape, error) {
	if err := Validate(name); err != nil {
		return nil, err
	}
	if len(classes) < 2 {
		return nil, problem.Invalid.Errorf("a tree needs at least two classes, not %d", len(classes))
	}
	if x.Sparse != nil {
		if name = cmp.Or(name, SparseDefault); NeedsDenseRows(name) {
			return nil, problem.Invalid.Errorf("%v %s needs dense rows; for free text and wide sparse rows use cluster, distance, a baseline or a written-out tree",
				problem.Option("structure"), name)
		}
	}
	var root *tree
	var err error
	switch data := (labelled{x, class, len(classes)}); name {
	case "", Default:
		root, err = byConfusion(ctx, budget, data)
	case "hypersphere":
		root, err = byHypersphere(ctx, data)
	case "hypercuboid":
		root, err = byHypercuboid(ctx, data)
	case "distance":
		root, err = byDistance(ctx, data)
	case "cluster":
		root, err = byCluster(ctx, data, 0)
		if err == nil && x.Sparse != nil && root.isLopsided() {
			root, err = byCluster(ctx, data, sparseBalance)
		}
	default:
		root, err = writtenOut(name, classes)
	}
	if err != nil {
		return nil, err
	}
	shape := make(model.Shape, 0, len(classes)-1)
	root.appendTo(&shape)
	return shape, nil
}

// tree is a shape under construction: a leaf's class, or two sides.
type tree struct {
	class       int32
	left, right *tree
}

func leaf(class int32) *tree { return &tree{class: class} }

func join(left, right *tree) *tree { return &tree{left: left, right: right} }

// chain splits the classes off to the left, in order.
func chain(order []int32) *tree {
	root := leaf(order[len(order)-1])
	for _, class := range slices.Backward(order[:len(order)-1]) {
		root = join(leaf(class), root)
	}
	return root
}

// appendTo adds t's nodes to shape in preorder.
func (t *tree) appendTo(shape *model.Shape) model.Child {
	if t.left == nil {
		return model.Leaf(t.class)
	}
	node := len(*shape)
	*shape = append(*shape, model.Split{})
	left := t.left.appendTo(shape)
	right := t.right.appendTo(shape)
	(*shape)[node] = model.Split{Left: left, Right: right}
	return model.Child(node)
}

// eachRow visits the rows in order, unless ctx ends first.
func (d labelled) eachRow(ctx context.Context, visit func(i int, class int32, row []float32)) error {
	const rowsBetweenChecks = 1024
	for i, class := range d.class {
		if i%rowsBetweenChecks == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		visit(i, class, d.x.Row(i))
	}
	return nil
}
