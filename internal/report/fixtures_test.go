package report

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Labels that would be markup, a control code or wider than their length.
const (
	markup  = "<b>&co"
	chinese = "公交车"
	bell    = "van\a"
)

// treeOf returns a model of 10 rows a class, whose nodes put cut(n) of their n
// classes on the left.
func treeOf(classes []string, cut func(n int) int) *modelv1.Summary {
	summary := &modelv1.Summary{Classes: classes, Machines: int32(len(classes) - 1), Training: &modelv1.Training{
		Options: &modelv1.TrainOptions{
			Kernel: modelv1.Kernel_KERNEL_RBF, Cost: proto.Float64(4), Gamma: proto.Float64(0.5), Structure: "confusion",
		},
		Rows:      int64(10 * len(classes)),
		ClassRows: slices.Repeat([]int64{10}, len(classes)),
	}}
	var grow func(classes []string) *modelv1.Side
	grow = func(classes []string) *modelv1.Side {
		side := &modelv1.Side{Classes: classes[:min(len(classes), 50)], ClassCount: int32(len(classes))}
		if n := len(classes); n > 1 {
			node := &modelv1.NodeSummary{Rows: int64(10 * n), SupportVectors: int64(2 * n), Converged: true}
			side.Node = proto.Int32(int32(len(summary.Nodes)))
			summary.Nodes = append(summary.Nodes, node)
			node.Left = grow(classes[:cut(n)])
			node.Right = grow(classes[cut(n):])
		}
		return side
	}
	grow(classes)
	return summary
}

func chain(int) int    { return 1 }
func halves(n int) int { return n / 2 }

func numbered(n int) []string {
	classes := make([]string, n)
	for i := range classes {
		classes[i] = fmt.Sprintf("c%03d", i)
	}
	return classes
}

func threeClasses() *modelv1.Summary { return treeOf([]string{markup, bell, chinese}, chain) }

func baseline() *modelv1.Summary {
	summary := threeClasses()
	summary.Nodes, summary.Machines, summary.Training.Options.Structure = nil, 3, "one-vs-one"
	return summary
}

// tenRows is an evaluation of threeClasses, with one row of an unknown label.
func tenRows() *modelv1.Evaluation {
	return &modelv1.Evaluation{
		Rows: 10, Accuracy: 0.6, BaselineAccuracy: 0.4, BalancedAccuracy: 0.4375, BandShare: 0.3, BandRescued: 2, BandCaused: 1,
		MeanNodesVisited: 1.7, MeanKernelValues: 7.5, UnknownLabels: []string{"tram"},
		Classes: []*modelv1.ClassScore{
			{Label: markup, Rows: 4, Precision: 0.75, Recall: 0.75, F1: 0.75, Predicted: []int64{3, 0, 1}},
			{Label: bell, Rows: 2, Predicted: []int64{0, 0, 2}},
			{Label: chinese, Rows: 3, Precision: 0.5, Recall: 1, F1: 2.0 / 3, Predicted: []int64{0, 0, 3}},
			{Label: "tram", Rows: 1, Predicted: []int64{1, 0, 0}},
		},
		Nodes: []*modelv1.NodeScore{{Left: 3, Right: 5, Both: 2, Errors: 1}, {Right: 6, Both: 1, Errors: 2}},
		Coverage: []*modelv1.Coverage{
			{MinMembership: 0, Coverage: 1, Accuracy: 0.6},
			{MinMembership: 0.5, Coverage: 1, Accuracy: 0.6},
			{MinMembership: 0.9, Coverage: 0.5, Accuracy: 0.8},
			{MinMembership: 1},
		},
	}
}

// oneMistake is an evaluation with a right answer for each class, and a row of
// the first class taken for the last.
func oneMistake(summary *modelv1.Summary) *modelv1.Evaluation {
	e, k := &modelv1.Evaluation{Coverage: []*modelv1.Coverage{{Coverage: 1}}}, len(summary.GetClasses())
	for i, label := range summary.GetClasses() {
		e.Classes = append(e.Classes, &modelv1.ClassScore{Label: label, Rows: 1, Recall: 1, Predicted: make([]int64, k)})
		e.Classes[i].Predicted[i] = 1
	}
	e.Classes[0].Predicted[k-1] = 1
	for range summary.GetNodes() {
		e.Nodes = append(e.Nodes, &modelv1.NodeScore{Left: 1, Right: 1})
	}
	return e
}
