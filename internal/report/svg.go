package report

import (
	"fmt"
	"io"
	"math"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// SVG draws a model's tree, with each node's training rows and support vectors.
// For a baseline the picture says that there is no tree.
func SVG(w io.Writer, summary *modelv1.Summary) error {
	return templates().ExecuteTemplate(w, "tree.svg", draw(summary, nil))
}

// The picture's measures, in pixels.
const (
	margin      = 24
	columnWidth = 7.5 // of text, for each terminal column; the viewer picks the font
	thickest    = 14  // the edge that carries every row
)

// picture is a tree that grows from left to right. Leaves and nodes take turns,
// one to a line, in order: the left side, the node, the right side. So nothing
// crosses a node's line to its right, and its caption fits there at any depth.
type picture struct {
	Width, Height int
	LeafX         int
	Note          string // in place of a tree
	Nodes         []drawnNode
	Leaves        []drawnLeaf
	Edges         []drawnEdge
}

type drawnNode struct {
	Index, X, Y          int
	Caption, Alarm, Hint string
}

type drawnLeaf struct {
	Y                    int
	Label, Caption, Hint string
}

type drawnEdge struct {
	Path  string  // up to the child's line
	ToX   int     // 0 for a leaf
	Width float64 // by the rows that it carries
}

// drafter lays a picture out.
type drafter struct {
	picture
	nodes      []*modelv1.NodeSummary
	scores     []*modelv1.NodeScore // none without an evaluation
	leafRows   map[string]int64
	leafNoun   string
	step, line int // across a level, and down a line
}

// draw shows the traffic of the evaluation, or without one the training rows.
func draw(summary *modelv1.Summary, e *modelv1.Evaluation) picture {
	nodes := summary.GetNodes()
	if len(nodes) == 0 {
		note := Printable(noTree(summary))
		return picture{Note: note, Width: 2*margin + pixels(note), Height: 2 * margin}
	}
	d := drafter{
		nodes: nodes, scores: e.GetNodes(), leafRows: classRows(summary), leafNoun: "row",
		step: min(440/depth(nodes), 128), line: min(max(240/len(nodes), 20), 30),
	}
	if e != nil {
		d.leafNoun = "answer"
		for class, given := range answers(e) {
			d.leafRows[summary.GetClasses()[class]] = given
		}
	}
	d.Height = margin
	d.placeNode(0, margin)
	d.Height += margin - d.line
	d.Width += d.LeafX + margin
	return d.picture
}

// nextLine returns the y of the next free line.
func (d *drafter) nextLine() int {
	d.Height += d.line
	return d.Height - d.line
}

// placeNode places a node and all under it, and returns its y.
func (d *drafter) placeNode(index int32, x int) int {
	node := d.nodes[index]
	left, right := node.GetLeft(), node.GetRight()
	childX := x + d.step
	if !isLeaf(left) && !isLeaf(right) {
		childX = x + max(d.step, 2*thickest) // only a chain can be squeezed
	}
	leftY := d.placeSide(left, childX)
	drawn := drawnNode{Index: int(index), X: x, Y: d.nextLine(), Hint: split(node)}
	rightY := d.placeSide(right, childX)

	drawn.Caption, drawn.Alarm = d.caption(index)
	d.Nodes = append(d.Nodes, drawn)
	d.LeafX = max(d.LeafX, x+margin+pixels(drawn.Caption+drawn.Alarm)*9/10)
	d.connect(drawn, left, childX, leftY)
	d.connect(drawn, right, childX, rightY)
	return drawn.Y
}

func (d *drafter) placeSide(side *modelv1.Side, x int) int {
	if !isLeaf(side) {
		return d.placeNode(side.GetNode(), x)
	}
	label := side.GetClasses()[0]
	leaf := drawnLeaf{d.nextLine(), shortLabel(label), counted(d.leafRows[label], d.leafNoun), Printable(label)}
	d.Leaves = append(d.Leaves, leaf)
	d.Width = max(d.Width, margin+pixels(leaf.Label+leaf.Caption))
	return leaf.Y
}

// connect adds an edge that leaves a node upright and turns into its child's line.
func (d *drafter) connect(from drawnNode, side *modelv1.Side, x, y int) {
	var edge drawnEdge
	rows, turn := d.leafRows[side.GetClasses()[0]], d.line
	if !isLeaf(side) {
		edge.ToX, rows, turn = x, d.traffic(side.GetNode()), min(turn, x-from.X)
	}
	turnY := y + turn
	if y > from.Y {
		turnY = y - turn
	}
	edge.Path = fmt.Sprintf("M%d %dV%dQ%d %d %d %d", from.X, from.Y, turnY, from.X, y, from.X+turn, y)
	edge.Width = math.Round(10*(1+(thickest-1)*ratio(rows, d.traffic(0)))) / 10
	d.Edges = append(d.Edges, edge)
}

func (d *drafter) traffic(index int32) int64 {
	if d.scores == nil {
		return d.nodes[index].GetRows()
	}
	return visits(d.scores[index])
}

// caption returns a node's figures, and apart from them what went wrong there.
func (d *drafter) caption(index int32) (caption, alarm string) {
	node := d.nodes[index]
	if d.scores == nil {
		if !node.GetConverged() {
			alarm = "not converged"
		}
		return counted(node.GetRows(), "row") + " · " + counted(node.GetSupportVectors(), "support vector"), alarm
	}
	score := d.scores[index]
	if score.GetErrors() > 0 {
		alarm = counted(score.GetErrors(), "error")
	}
	return fmt.Sprintf("%s · %.1f%% in band · %s",
		counted(visits(score), "visit"), 100*bandShare(score), counted(node.GetSupportVectors(), "SV")), alarm
}

func pixels(text string) int { return int(columnWidth * float64(width(text))) }
