package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// deepTree is the depth past which the terminal stops indenting chains.
const deepTree = 10

// Tree writes a model's tree, with each node's training rows, support vectors
// and classes. For a baseline it lists the classes.
func Tree(w io.Writer, summary *modelv1.Summary) error {
	if len(summary.GetNodes()) == 0 {
		return writeGrids(w, notes(noTree(summary)), trainingClasses(summary))
	}
	o := outline{
		grid:       grid{Columns: slices.Concat(textColumns("tree"), numberColumns("rows", "support vectors"), textColumns("left | right"))},
		nodes:      summary.GetNodes(),
		classRows:  classRows(summary),
		flatChains: depth(summary.GetNodes()) > deepTree,
	}
	o.addNode(0, "", "")
	return writeGrids(w, o.grid)
}

// outline is a tree as lines of text, the left side first.
type outline struct {
	grid
	nodes      []*modelv1.NodeSummary
	classRows  map[string]int64
	flatChains bool
}

// addNode starts the node's own line with lead, and those under it with indent.
func (o *outline) addNode(index int32, lead, indent string) {
	node := o.nodes[index]
	left, right := node.GetLeft(), node.GetRight()
	name := fmt.Sprintf("%snode %d", lead, index)
	if !node.GetConverged() {
		name += " (not converged)"
	}
	o.add(name, humanize.Comma(node.GetRows()), humanize.Comma(node.GetSupportVectors()), split(node))
	o.addSide(left, indent+"├─ ", indent+"│  ")
	if o.flatChains && isLeaf(left) && !isLeaf(right) {
		o.addNode(right.GetNode(), indent, indent)
	} else {
		o.addSide(right, indent+"└─ ", indent+"   ")
	}
}

func (o *outline) addSide(side *modelv1.Side, lead, indent string) {
	if !isLeaf(side) {
		o.addNode(side.GetNode(), lead, indent)
		return
	}
	label := side.GetClasses()[0]
	o.add(lead+shortLabel(label), humanize.Comma(o.classRows[label]))
}

func isLeaf(side *modelv1.Side) bool { return side.Node == nil }

// split names the classes on a node's two sides.
func split(node *modelv1.NodeSummary) string {
	names := func(side *modelv1.Side) string {
		return labelList(side.GetClasses(), int(side.GetClassCount()), listWidth)
	}
	return names(node.GetLeft()) + " | " + names(node.GetRight())
}

// depth returns the number of nodes on the longest path.
func depth(nodes []*modelv1.NodeSummary) int {
	below := make([]int, len(nodes))
	for i, node := range slices.Backward(nodes) {
		for _, side := range []*modelv1.Side{node.GetLeft(), node.GetRight()} {
			if !isLeaf(side) {
				below[i] = max(below[i], below[side.GetNode()])
			}
		}
		below[i]++
	}
	return below[0]
}

// classRows returns each class's training rows, where the model records them.
func classRows(summary *modelv1.Summary) map[string]int64 {
	rows := map[string]int64{}
	for class, count := range summary.GetTraining().GetClassRows() {
		rows[summary.GetClasses()[class]] = count
	}
	return rows
}

func trainingClasses(summary *modelv1.Summary) grid {
	rows := classRows(summary)
	g := grid{Columns: textColumns("class")}
	if len(rows) > 0 {
		g.Columns = append(g.Columns, numberColumns("rows")...)
	}
	for _, label := range summary.GetClasses() {
		g.add([]string{shortLabel(label), humanize.Comma(rows[label])}[:len(g.Columns)]...)
	}
	return g
}

// noTree says what a baseline has in place of a tree.
func noTree(summary *modelv1.Summary) string {
	return fmt.Sprintf("No tree: %s, with %s for %d classes.", summary.GetTraining().GetOptions().GetStructure(),
		counted(int64(summary.GetMachines()), "machine"), len(summary.GetClasses()))
}
