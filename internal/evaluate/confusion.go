package evaluate

import (
	"slices"
	"strings"

	"github.com/svmtree/svmtree/internal/model"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// confusion counts rows by their true label and then their answer. The answers
// are the model's classes, which are also the first of the labels.
type confusion struct {
	classes int
	counts  [][]int64
}

func (c *confusion) grow(labels int) {
	for len(c.counts) < labels {
		c.counts = append(c.counts, make([]int64, c.classes))
	}
}

func (c *confusion) right() (rows int64) {
	for class := range c.classes {
		rows += c.counts[class][class]
	}
	return rows
}

// across counts the errors that left their true path at a node: those whose
// true class and answer lie on its two sides.
func (c *confusion) across(tree model.Shape, node int) (rows int64) {
	left, right := tree.Classes(tree[node].Left), tree.Classes(tree[node].Right)
	for _, a := range left {
		for _, b := range right {
			rows += c.counts[a][b] + c.counts[b][a]
		}
	}
	return rows
}

// scores lists the model's classes, then the unknown labels in sorted order.
func (c *confusion) scores(labels []string) []*modelv1.ClassScore {
	scores := make([]*modelv1.ClassScore, len(labels))
	answered := make([]int64, c.classes)
	for truth, counts := range c.counts {
		scores[truth] = &modelv1.ClassScore{Label: labels[truth], Predicted: slices.Clone(counts)}
		for answer, rows := range counts {
			scores[truth].Rows += rows
			answered[answer] += rows
		}
	}
	for class, score := range scores[:c.classes] {
		right := c.counts[class][class]
		score.Precision = ratio(right, answered[class])
		score.Recall = ratio(right, score.Rows)
		score.F1 = ratio(2*right, answered[class]+score.Rows)
	}
	slices.SortFunc(scores[c.classes:], func(a, b *modelv1.ClassScore) int { return strings.Compare(a.Label, b.Label) })
	return scores
}

// meanRecall leaves out the classes that have no rows.
func meanRecall(scores []*modelv1.ClassScore) float64 {
	var recalls, present float64
	for _, score := range scores {
		if score.Rows > 0 {
			recalls += score.Recall
			present++
		}
	}
	return recalls / present
}
